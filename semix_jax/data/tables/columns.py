"""Which row is the header, and which columns hold the text and the label."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from semix_jax.errors import UsageError

_PAIRS = (("text", "text_pair"), ("sentence1", "sentence2"), ("premise", "hypothesis"))
_TEXTS = ("text", "sentence", "review")
_LABELS = ("label", "sentiment", "category", "intent")
_KNOWN = {*_TEXTS, *_LABELS, *(name for pair in _PAIRS for name in pair)}
HEADER_SEARCH_ROWS = 100

Grid = Sequence[Sequence[Any]]
"""A file's cells, row by row, with its titles and empty rows."""


class ColumnNames(NamedTuple):
    """Columns that the user has named. The others are recognised by their headers."""

    text: str | None = None
    pair: str | None = None
    label: str | None = None


def is_blank(cell: Any) -> bool:
    return cell is None or (isinstance(cell, str) and not cell.strip())


def header_score(cells: Sequence[Any], names: ColumnNames) -> int:
    """2 for a row that names both a text and a label column, 1 for either, else 0."""
    found = {header_key(cell) for cell in cells}
    texts = {header_key(names.text)} if names.text else _KNOWN.difference(_LABELS)
    labels = {header_key(names.label)} if names.label else set(_LABELS)
    return bool(found & texts) + bool(found & labels)


def find_header(grid: Grid, names: ColumnNames) -> int:
    """Returns the index of the first row that is most like a header."""

    def likeness(index: int) -> tuple[int, int]:
        score = header_score(grid[index], names)
        # Without known names, a header is told from a title by its width.
        return score, 0 if score == 2 else sum(not is_blank(cell) for cell in grid[index])

    return max(range(min(len(grid), HEADER_SEARCH_ROWS)), key=likeness)


def find_columns(header: Sequence[Any], names: ColumnNames) -> tuple[list[int], int]:
    """Returns the indices of the one or two text columns, and that of the label column."""
    keys = [header_key(cell) for cell in header]
    listing = ", ".join(repr(str(cell)[:40]) for cell in header[:30] if not is_blank(cell))

    def only(candidates: Sequence[tuple[str, ...]], role: str) -> tuple[str, ...]:
        if len(candidates) != 1:
            cause = "more than one column could be" if candidates else "no column is known as"
            raise UsageError(
                f"{cause} the {role}. The columns are {listing}; "
                f"name one with --config.data.{role}_column."
            )
        return candidates[0]

    def index(name: str) -> int:
        if (count := keys.count(header_key(name))) != 1:
            raise UsageError(
                f"{count or 'no'} columns are called {name!r}. The columns are {listing}; "
                "rename one, or name another."
            )
        return keys.index(header_key(name))

    taken = {header_key(name) for name in names if name}
    free = set(keys) - taken
    labels = [(name,) for name in _LABELS if name in free]
    singles = [(name,) for name in _TEXTS if name in free]
    pairs = [pair for pair in _PAIRS if free.issuperset(pair)]
    # The plainest name wins over its synonyms, as `label` does over `category`.
    (label,) = (names.label,) if names.label else only(_plainest(labels, "label"), "label")
    if names.text:
        texts: tuple[str, ...] = (names.text,)
    elif names.pair:
        firsts = [pair[:1] for pair in _PAIRS[1:] if pair[0] in free]
        texts = only(_plainest(singles, "text") + firsts, "text")
    else:
        others = [one for one in _plainest(singles, "text") if (*one, "text_pair") not in pairs]
        texts = only(pairs + others, "text")
    chosen = [index(name) for name in (*texts, names.pair, label) if name]
    if len(set(chosen)) < len(chosen):
        raise UsageError("one column is named for two roles. Name a different one for each.")
    return chosen[:-1], chosen[-1]


def _plainest(candidates: Sequence[tuple[str, ...]], name: str) -> list[tuple[str, ...]]:
    return [(name,)] if (name,) in candidates else list(candidates)


def header_key(cell: Any) -> str:
    return str(cell).removeprefix("\ufeff").strip().casefold()
