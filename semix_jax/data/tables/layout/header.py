"""The headers that are known, and the search for the row that holds them."""

import re
from collections.abc import Iterable, Sequence
from typing import Any

from semix_jax.data.tables.hints import Hints

Cells = Sequence[Any]

PAIRS = (("text", "text_pair"), ("sentence1", "sentence2"), ("premise", "hypothesis"))
TEXTS = ("text", "sentence", "review")
LABELS = ("label", "labels", "sentiment", "category", "intent")
# These two count only in a table that has none of the names above.
RARER_TEXT = re.compile(
    r"(comment|message|tweet|body|content|utterance|question|query|document)([ _]?text)?"
    r"|(review|full|raw|input)[ _]?text|texts|data"
)
_RARER_LABELS = "categories|intents|class|classes|topics?|tags?|choices?|target|cats"
_LABEL = re.compile(
    r"((first|second|third|primary|secondary)[ _-]?)?"
    rf"(?P<stem>{'|'.join(LABELS)}|{_RARER_LABELS})([ _.#-]*\d+)?"
)
_MOST_TITLES = 5  # Above a header that names no label column.


def is_blank(cell: Any) -> bool:
    return cell is None or (isinstance(cell, str) and not cell.strip())


def header_key(cell: Any) -> str:
    return str(cell).removeprefix("\ufeff").strip().casefold()


def label_stem(key: str) -> str | None:
    """Returns `label` for `label`, `label2` or `second_label`, and None for an unknown header."""
    return match["stem"] if (match := _LABEL.fullmatch(key)) else None


def names_text(cells: Cells, hints: Hints) -> bool:
    keys = {header_key(cell) for cell in cells if not is_blank(cell)}
    if hints.texts:
        return header_key(hints.texts[0]) in keys
    usual = set(map(header_key, hints.usual.texts))
    if usual <= keys and not all(map(str.isdecimal, usual)):  # A number may be a datum.
        return True
    is_known = not keys.isdisjoint(set(TEXTS).union(*PAIRS))
    return is_known or (len(keys) > 1 and any(map(RARER_TEXT.fullmatch, keys)))


def names_label(cells: Cells, hints: Hints) -> bool:
    keys = set(map(header_key, cells))
    return header_key(hints.label) in keys if hints.label else any(map(label_stem, keys))


def header_score(cells: Cells, hints: Hints) -> int:
    """Counts 2 for naming a text column and 1 for naming a label column."""
    return 2 * names_text(cells, hints) + names_label(cells, hints)


def find_header(top: Sequence[Cells], hints: Hints) -> int:
    """Returns the index of the first of a file's top rows that is most like a header."""
    widths = [sum(not is_blank(cell) for cell in cells) for cells in top]

    def likeness(index: int) -> tuple[int, int]:
        score = header_score(top[index], hints)
        if score == 3 or (score == 2 and hints.text):
            return score, 0
        # One known name may be a datum, such as "review". A header has only titles above it.
        above = [width for width in widths[:index] if width]
        if len(above) > _MOST_TITLES or max(above, default=0) >= max(widths[index], 2):
            score = 0
        # In one column, titles look like texts, unless an empty row sets them apart.
        if widths[index] == 1 and len(above) > 1 and widths[index - 1]:
            score = 0
        return score, widths[index]

    return max(range(len(top)), key=likeness)


def recurring(first: Cells, below: Iterable[Cells]) -> set[int]:
    """Returns the columns in which the first row's cell comes again, as a class name does."""
    keys, found = list(map(header_key, first)), set()
    for cells in below:
        if (others := list(map(header_key, cells))) != keys and len(others) == len(keys):
            found |= {index for index, key in enumerate(keys) if key and key == others[index]}
    return found
