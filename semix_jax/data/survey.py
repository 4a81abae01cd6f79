"""What labelled rows hold: their classes, and whatever is untidy in them."""

import collections
import dataclasses
from collections.abc import Iterable, Sequence
from typing import Self

import numpy as np

from semix_jax.data.examples import Examples
from semix_jax.data.labels import Label, Row, Text, find_classes, label_name, printable


@dataclasses.dataclass(frozen=True)
class Survey:
    rows: Sequence[Row]
    classes: tuple[Label, ...]
    examples: Examples
    counts: list[int]  # Rows a class.
    repeats: list[int]  # Indices of the rows whose text came before.
    conflicts: set[Text]  # Texts with more than one label.

    @classmethod
    def of(cls, rows: Sequence[Row]) -> Self:
        classes = find_classes(row.label for row in rows)
        examples = Examples.of(rows, classes, "the rows")
        labels: dict[Text, set[int]] = collections.defaultdict(set)
        repeats = []
        for index, (text, label) in enumerate(zip(examples.texts, examples.labels, strict=True)):
            repeats += [index] if text in labels else []
            labels[text].add(label)
        conflicts = {text for text in labels if len(labels[text]) > 1}
        counts = np.bincount(examples.labels).tolist()
        return cls(rows, classes, examples, counts, repeats, conflicts)

    def distinct(self) -> np.ndarray:
        """Indexes all but repeats, which would vouch for each other. Conflicts stay, as votes."""
        idle = [index for index in self.repeats if self.rows[index].text not in self.conflicts]
        return np.delete(np.arange(len(self.rows)), idle)

    def warnings(self) -> list[str]:
        conflicting = [row.number for row in self.rows if row.text in self.conflicts]
        empty = [row.number for row in self.rows if not any(row.text)]
        lone = [label for label, n in zip(self.classes, self.counts, strict=True) if n == 1]
        respelt = {row.label for row in self.rows}.difference(self.classes)
        findings = [
            (self.conflicts, f"text(s) have conflicting labels, in rows {_some(conflicting)}"),
            (empty, f"row(s) have a label but no text: {_some(empty)}"),
            (lone, f"class(es) have only one example: {_some(lone)}"),
            (respelt, f"spelling(s) joined another class: {_some(sorted(respelt, key=str))}"),
        ]
        return [f"Warning: {len(found)} {finding}." for found, finding in findings if found]


def _some(values: Iterable[Label]) -> str:
    names = [printable(label_name(value)[:40]) for value in values]
    return ", ".join(names[:8]) + (", ..." if names[8:] else "")
