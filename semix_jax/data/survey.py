"""A summary of labelled rows: their classes, repeated texts and conflicting labels."""

import collections
import dataclasses
from collections.abc import Iterable, Sequence
from typing import Self

import numpy as np

from semix_jax.data.labels import (
    Label,
    Row,
    Text,
    find_classes,
    label_key,
    label_name,
    labels_of,
    printable,
    text_key,
)


@dataclasses.dataclass(frozen=True)
class Survey:
    rows: Sequence[Row]
    classes: tuple[Label, ...]
    counts: list[int]  # The number of rows that have each class.
    repeats: list[int]  # The indices of the rows whose text came before.
    conflicts: set[Text]  # The keys of the texts that are labelled in more than one way.

    @classmethod
    def of(cls, rows: Sequence[Row]) -> Self:
        classes = find_classes(row.label for row in rows)
        counts: collections.Counter[str] = collections.Counter()
        first: dict[Text, set[str]] = {}
        repeats, conflicts = [], set()
        for index, row in enumerate(rows):
            text, labels = text_key(row.text), set(map(label_key, labels_of(row.label)))
            counts.update(labels)
            if text in first:
                repeats.append(index)
            if first.setdefault(text, labels) != labels:
                conflicts.add(text)
        return cls(rows, classes, [counts[label_key(c)] for c in classes], repeats, conflicts)

    @property
    def is_multi_label(self) -> bool:
        return any(isinstance(row.label, tuple) for row in self.rows)

    def distinct(self) -> np.ndarray:
        """Returns the indices of the rows without repeats. Conflicting rows all stay, as votes."""
        agreeing = [index for index in self.repeats if not self._conflicts(self.rows[index])]
        return np.delete(np.arange(len(self.rows)), agreeing)

    def warnings(self) -> list[str]:
        conflicting = [row.number for row in self.rows if self._conflicts(row)]
        empty = [row.number for row in self.rows if not any(row.text)]
        lone = [label for label, n in zip(self.classes, self.counts, strict=True) if n == 1]
        respelt = {label for row in self.rows for label in labels_of(row.label)} - {*self.classes}
        findings = [
            (self.conflicts, f"text(s) have conflicting labels, in rows {_some(conflicting)}"),
            (empty, f"row(s) have a label but no text: {_some(empty)}"),
            (lone, f"class(es) have only one example: {_some(lone)}"),
            (respelt, f"spelling(s) joined another class: {_some(sorted(respelt, key=str))}"),
        ]
        return [f"Warning: {len(found)} {finding}." for found, finding in findings if found]

    def _conflicts(self, row: Row) -> bool:
        return bool(self.conflicts) and text_key(row.text) in self.conflicts


def _some(values: Iterable[Label]) -> str:
    names = [printable(label_name(value)[:40]) for value in values]
    return ", ".join(names[:8]) + (", ..." if names[8:] else "")
