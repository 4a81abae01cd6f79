"""The summary that ends `semix predict`: how many texts each class has."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from semix_jax.classifier.estimates import LEVEL, Evidence
from semix_jax.data.labels import label_name, printable

_FEWEST_TO_CORRECT, _MOST_LISTED, _NAME_WIDTH = 20, 20, 40


class Tally:
    """Counts answers by class. A withheld one counts for the class that it would have had."""

    def __init__(self, evidence: Evidence):
        self._evidence, self.texts, self._withheld_texts = evidence, 0, 0
        self._given, self._withheld = np.zeros((2, len(evidence.target.classes)), int)

    def add(self, answers: Sequence[dict[str, Any]]) -> None:
        target = self._evidence.target
        probabilities = [list(answer["probabilities"].values()) for answer in answers]
        chosen = target.decide(np.reshape(probabilities, (-1, len(target.classes)))).chosen
        is_withheld = np.array([answer[target.key] is None for answer in answers], bool)
        self._given += chosen[~is_withheld].sum(axis=0)
        self._withheld += chosen[is_withheld].sum(axis=0)
        self.texts += len(answers)
        self._withheld_texts += int(is_withheld.sum())

    def render(self) -> str:
        totals, classes = self._given + self._withheld, self._evidence.target.classes
        columns = {
            "class": [printable(label_name(label))[:_NAME_WIDTH] for label in classes],
            "labelled": [f"{count:,}" for count in self._given],
        }
        title = f"Of {self.texts:,} texts, {self._withheld_texts:,} had their label withheld."
        if self._withheld_texts:
            columns["withheld"] = [f"{count:,}" for count in self._withheld]
        if self.texts >= _FEWEST_TO_CORRECT and len(self._evidence.held_out.truth):
            columns[f"allowing for mistakes ({LEVEL:.0%} interval)"] = [
                "{:,} ({:,} to {:,})".format(*each)
                for each in self._evidence.counts(totals, self.texts)
            ]
        # Classes that were withheld come first, since they are what a reader could miss.
        listed = np.lexsort((-totals, -self._withheld))[:_MOST_LISTED]
        rows = [list(columns), *([cells[at] for cells in columns.values()] for at in listed)]
        first, *widths = (max(map(len, cells)) for cells in zip(*rows, strict=True))
        lines = ["  ".join([row[0].ljust(first), *map(str.rjust, row[1:], widths)]) for row in rows]
        more = [f"and {len(classes) - len(listed):,} more classes"] * (len(listed) < len(classes))
        return "\n".join([title] * bool(self._withheld_texts) + lines + more)
