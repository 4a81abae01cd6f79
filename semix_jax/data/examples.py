"""Texts with their labels as numbers."""

import dataclasses
from collections.abc import Sequence
from typing import Self

import numpy as np

from semix_jax.data.labels import Label, Row, Text, class_finder, label_name
from semix_jax.errors import UsageError


@dataclasses.dataclass(frozen=True)
class Examples:
    texts: Sequence[Text]
    labels: np.ndarray  # Class ids.

    @classmethod
    def of(cls, rows: Sequence[Row], classes: Sequence[Label], origin: str) -> Self:
        find = class_finder(classes)
        labels = [find(row.label) for row in rows]
        if None in labels:
            row = rows[labels.index(None)]
            raise UsageError(
                f"{origin}: row {row.number} has the label {row.label!r}, which is not a training "
                f"class ({', '.join(map(label_name, classes[:20]))}). Correct or remove the row."
            )
        return cls([row.text for row in rows], np.array(labels, np.int32))

    def __len__(self) -> int:
        return len(self.texts)

    def take(self, rows: np.ndarray) -> Self:
        return type(self)([self.texts[row] for row in rows], self.labels[rows])


def distinct_sentences(parts: Sequence[Examples]) -> list[str]:
    """Keeps the order in which they first appear."""
    return list(dict.fromkeys(s for part in parts for text in part.texts for s in text))
