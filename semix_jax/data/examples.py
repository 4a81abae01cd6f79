"""Labelled texts, and the rule that says when two labels are one class."""

import collections
import dataclasses
import json
import unicodedata
from collections.abc import Iterable, Sequence
from typing import Self

import numpy as np

Text = tuple[str, ...]
"""One sentence, or the two of a pair."""

Label = str | int | float | bool


@dataclasses.dataclass(frozen=True)
class Examples:
    texts: Sequence[Text]
    labels: np.ndarray  # Class ids.

    def __len__(self) -> int:
        return len(self.texts)

    def take(self, rows: np.ndarray) -> Self:
        return type(self)([self.texts[row] for row in rows], self.labels[rows])


def label_name(label: Label) -> str:
    """Spells a label as JSON spells a key."""
    return label if isinstance(label, str) else json.dumps(label)


def label_key(label: Label) -> str:
    """Is equal for labels of one class. Unlike `==`, it keeps 1, 1.0 and true apart."""
    return unicodedata.normalize("NFC", label_name(label).strip().casefold())


def find_classes(labels: Iterable[Label]) -> tuple[Label, ...]:
    """Lists the classes by name, each in its commonest spelling."""
    spellings = collections.Counter((label_key(label), label) for label in labels)
    classes: dict[str, Label] = {}
    for (key, label), _ in spellings.most_common():
        classes.setdefault(key, label)
    return tuple(classes[key] for key in sorted(classes))
