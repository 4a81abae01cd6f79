"""Rows of texts and labels, and the rules that say when two labels or two texts are the same."""

import collections
import functools
import hashlib
import json
import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

Text = tuple[str, ...]
"""One text, or the two of a pair."""

Label = str | int | float | bool

Labelling = Label | tuple[Label, ...]
"""A row's label. In multi-label data every row has a tuple, which may be empty."""

_OTHER_WIDTH = re.compile("[\uff00-\uffef]+")
_FULL_STOP = re.compile(r"(?<=[^.。 ]) ?[.。]\Z")  # An ellipsis is not one.


class Row(NamedTuple):
    number: int  # As in a spreadsheet: the file's first row is 1.
    text: Text
    label: Labelling
    is_picked: bool = False  # A model's answer was in view, or led to the row. Never a check.
    is_check: bool = False  # The row was drawn at random.


def labels_of(labelling: Labelling) -> tuple[Label, ...]:
    return labelling if isinstance(labelling, tuple) else (labelling,)


def text_fields(text: Sequence[str | None]) -> dict[str, str | None]:
    """Names the sides of a text, as every file that we write does."""
    return dict(zip(("text", "text_pair"), text, strict=False))


def label_name(label: Label) -> str:
    """Spells a label as JSON spells a key."""
    return label if isinstance(label, str) else json.dumps(label)


def printable(text: str) -> str:
    """Returns one line without control characters, which a terminal would obey."""
    return "".join(character if character.isprintable() else " " for character in text)


def text_key(text: Text) -> Text:
    """Is equal for texts that differ only by case, spacing or character width."""
    return tuple("".join(_folded(side).split()) for side in text)


def text_hash(text: Text) -> int:
    """Is equal where `text_key` is, in every process and release. Model folders hold it."""
    return int.from_bytes(
        hashlib.sha256(json.dumps(text_key(text)).encode()).digest()[:8], signed=True
    )


@functools.lru_cache(maxsize=2**14, typed=True)
def label_key(label: Label) -> str:
    """Is equal for labels that differ only by case, spaces, character width or a final full stop.

    Unlike `==`, it keeps 1, 1.0 and true apart.
    """
    return _FULL_STOP.sub("", " ".join(_folded(label_name(label)).split()))


def find_classes(labels: Iterable[Labelling]) -> tuple[Label, ...]:
    """Lists the classes, each in its commonest spelling, sorted as scikit-learn sorts them."""
    spellings = collections.Counter(
        (label_key(label), label) for labelling in labels for label in labels_of(labelling)
    )
    classes: dict[str, Label] = {}
    for (key, label), _ in spellings.most_common():
        classes.setdefault(key, label)
    return tuple(sorted(classes.values(), key=lambda label: (isinstance(label, str), label)))


def class_finder(classes: Sequence[Label]) -> Callable[[Label], int | None]:
    """Returns a function from a label to the index of its class, or to None if it has none.

    A stored model can have classes with one key, such as `No` and `No.`. A label must then
    match one of them in all but case.
    """
    spelt = {label_name(label).strip().casefold(): index for index, label in enumerate(classes)}
    keyed: dict[str, int | None] = {}
    for index, key in enumerate(map(label_key, classes)):
        keyed[key] = None if key in keyed else index
    return lambda label: spelt.get(
        label_name(label).strip().casefold(), keyed.get(label_key(label))
    )


def _folded(text: str) -> str:
    # NFKC on the whole text would also turn x² into x2.
    narrow = _OTHER_WIDTH.sub(lambda run: unicodedata.normalize("NFKC", run[0]), text)
    return unicodedata.normalize("NFC", narrow.casefold())
