"""The summary that ends `semix predict`: plain counts, and what to look into."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from semix_jax.classifier.stats.estimates import Evidence
from semix_jax.data.labels import Labelling, label_key, label_name, labels_of
from semix_jax.results import counts

_MOST_LISTED, _NOVEL_SHARE = 20, 0.05


class Tally:
    """Counts answers by class. A withheld one counts for the class that it would have had."""

    def __init__(self, evidence: Evidence):
        self._target, self._usual = evidence.target, evidence.usual_novelty
        self._given, self._withheld = np.zeros((2, len(self._target.classes)), int)
        self.texts = self._withheld_texts = self._novel = self._contradicted = 0
        self._limit = np.inf
        if len(self._usual):
            self._limit = float(np.quantile(self._usual, 1 - _NOVEL_SHARE, method="weibull"))

    def add(self, answers: Sequence[dict[str, Any]], labels: Sequence[Labelling | None]) -> None:
        """Takes the person's label for each row too, where there is one."""
        target = self._target
        probabilities = [list(answer["probabilities"].values()) for answer in answers]
        chosen = target.decide(np.reshape(probabilities, (-1, len(target.classes)))).chosen
        is_withheld = np.array([answer[target.key] is None for answer in answers], bool)
        self._given += chosen[~is_withheld].sum(axis=0)
        self._withheld += chosen[is_withheld].sum(axis=0)
        self.texts += len(answers)
        self._withheld_texts += int(is_withheld.sum())
        self._novel += sum((answer["novelty"] or 0) > self._limit for answer in answers)
        for label, own in zip(labels, chosen, strict=True):
            if label is not None:
                ours = {label_key(target.classes[at]) for at in np.flatnonzero(own)}
                self._contradicted += ours != set(map(label_key, labels_of(label)))

    def render(self) -> str:
        totals, classes, lines = self._given + self._withheld, self._target.classes, []
        columns = {"class": list(map(label_name, classes))}
        columns["predicted"] = [f"{count:,}" for count in self._given]
        if withheld := self._withheld_texts:
            lines.append(f"Of {self.texts:,} texts, {withheld:,} had their label withheld.")
            columns["withheld"] = [f"{count:,}" for count in self._withheld]
        # Classes that were withheld come first, since they are what a reader could miss.
        listed = np.lexsort((-totals, -self._withheld))[:_MOST_LISTED]
        lines += counts.aligned([[*columns], *([c[at] for c in columns.values()] for at in listed)])
        if len(listed) < len(classes):
            lines.append(f"and {len(classes) - len(listed):,} more classes")
        return "\n".join([*lines, counts.HOW_TO_CHECK, *self._warnings()])

    def _warnings(self) -> list[str]:
        """Few usual texts fix the limit of novelty only loosely, so far more must then pass it."""
        known, found = len(self._usual) + 1, []
        usual = self.texts * (share := max(_NOVEL_SHARE, 1 / known))
        deviation = np.sqrt(usual + self.texts**2 * share / known)
        if self._novel > max(2 * usual, usual + 3 * deviation):
            found.append(
                f"Warning: {self._novel:,} texts are unlike the training rows, where {usual:,.0f} "
                "is usual. They may be in another language or on a new subject: sort by novelty."
            )
        if self._contradicted:
            found.append(
                f"The model contradicts your label in {self._contradicted:,} row(s). Yours stands; "
                "`semix audit` lists the doubtful ones."
            )
        return found
