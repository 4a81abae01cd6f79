"""Rows of a text and its label, and the rule that says when two labels are one class."""

import collections
import json
import unicodedata
from collections.abc import Iterable, Sequence
from typing import NamedTuple

Text = tuple[str, ...]
"""One sentence, or the two of a pair."""

Label = str | int | float | bool


class Row(NamedTuple):
    number: int  # As in a spreadsheet: the file's first row is 1.
    text: Text
    label: Label


def text_fields(text: Sequence[str | None]) -> dict[str, str | None]:
    """Names the sides of a text, as every file that we write does."""
    return dict(zip(("text", "text_pair"), text, strict=False))


def label_name(label: Label) -> str:
    """Spells a label as JSON spells a key."""
    return label if isinstance(label, str) else json.dumps(label)


def printable(text: str) -> str:
    """One line, with nothing that a terminal would obey."""
    return "".join(character if character.isprintable() else " " for character in text)


def label_key(label: Label) -> str:
    """Is equal for labels of one class. Unlike `==`, it keeps 1, 1.0 and true apart."""
    return unicodedata.normalize("NFC", label_name(label).strip().casefold())


def find_classes(labels: Iterable[Label]) -> tuple[Label, ...]:
    """Lists the classes, each in its commonest spelling, sorted as scikit-learn sorts them."""
    spellings = collections.Counter((label_key(label), label) for label in labels)
    classes: dict[str, Label] = {}
    for (key, label), _ in spellings.most_common():
        classes.setdefault(key, label)
    return tuple(sorted(classes.values(), key=lambda label: (isinstance(label, str), label)))
