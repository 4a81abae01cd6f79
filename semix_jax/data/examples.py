"""Texts with their labels as numbers."""

import dataclasses
from collections.abc import Sequence
from typing import Self

import numpy as np

from semix_jax.data.labels import Row, Text, class_finder, find_classes, label_name, labels_of
from semix_jax.errors import UsageError
from semix_jax.targets import Target, strata

MOST_UNSEEN = 1000  # Classes. A confusion matrix grows with their square.


@dataclasses.dataclass(frozen=True)
class Examples:
    texts: Sequence[Text]
    target: Target
    targets: np.ndarray  # [rows, classes]: booleans for true labels, and shares for soft ones.
    weights: np.ndarray  # [rows] in the loss.

    @classmethod
    def of(
        cls, rows: Sequence[Row], target: Target, origin: str, weights: np.ndarray | None = None
    ) -> Self:
        column_of = class_finder(target.classes)
        targets = np.zeros((len(rows), len(target.classes)), bool)
        for own, row in zip(targets, rows, strict=True):
            for label in labels_of(row.label):
                if (column := column_of(label)) is None:
                    known = ", ".join(map(label_name, target.classes[:20]))
                    raise UsageError(
                        f"{origin}: row {row.number} has the label {label!r}, which is not a "
                        f"training class ({known}). Correct or remove the row."
                    )
                own[column] = True
        return cls(
            [row.text for row in rows],
            target,
            targets,
            np.ones(len(rows)) if weights is None else weights,
        )

    def __len__(self) -> int:
        return len(self.texts)

    @property
    def has_pairs(self) -> bool:
        return len(self.texts[0]) == 2

    @property
    def strata(self) -> np.ndarray:
        return strata(self.targets)

    def take(self, rows: np.ndarray) -> "Examples":
        texts = [self.texts[row] for row in rows]
        return Examples(texts, self.target, self.targets[rows], self.weights[rows])


def with_unseen_classes(target: Target, rows: Sequence[Row], origin: str) -> Target:
    """Appends the rows' classes that a model's target lacks."""
    column_of = class_finder(target.classes)
    unseen = [label for label in find_classes(r.label for r in rows) if column_of(label) is None]
    if len(unseen) > MOST_UNSEEN:
        raise UsageError(
            f"There are {len(unseen):,} classes in {origin} that the model never saw. Check which "
            "column holds the labels, and name it with --label_column."
        )
    return dataclasses.replace(target, classes=(*target.classes, *unseen))


def distinct_sentences(parts: Sequence[Examples]) -> list[str]:
    """Keeps the order in which they first appear."""
    return list(dict.fromkeys(s for part in parts for text in part.texts for s in text))
