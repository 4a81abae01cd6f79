"""Which row is the header, and which columns hold the text and the label."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from semix_jax.data.tables import own_output
from semix_jax.errors import UsageError

_PAIRS = (("text", "text_pair"), ("sentence1", "sentence2"), ("premise", "hypothesis"))
_TEXTS = ("text", "sentence", "review")
_LABELS = ("label", "sentiment", "category", "intent")
_MOST_TITLES = 5  # Above a header that names no label column.

Cells = Sequence[Any]


class Hints(NamedTuple):
    """What the user has said of a file. Columns that go unnamed are known by their headers."""

    text: str | None = None
    pair: str | None = None
    label: str | None = None
    encoding: str = "utf-8"
    flag: str = "--"  # How the flags that say these things start, for messages.
    labelled: bool = True  # Whether labels are wanted.


def is_blank(cell: Any) -> bool:
    return cell is None or (isinstance(cell, str) and not cell.strip())


def header_key(cell: Any) -> str:
    return str(cell).removeprefix("\ufeff").strip().casefold()


def header_score(cells: Cells, hints: Hints) -> int:
    """Counts 2 for naming a text column and 1 for naming a label column."""
    found = {header_key(cell) for cell in cells}
    texts = {header_key(hints.text)} if hints.text else set(_TEXTS).union(*_PAIRS)
    labels = {header_key(hints.label)} if hints.label else set(_LABELS)
    return 2 * bool(found & texts) + bool(found & labels)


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


def text_columns(header: Cells, hints: Hints) -> list[int]:
    """Returns the index of the text column, or those of a pair's two."""
    free = _unnamed(header, hints)
    singles = _plainest([(name,) for name in _TEXTS if name in free], "text")
    pairs = [pair for pair in _PAIRS if free.issuperset(pair)]
    candidates: list[tuple[str, ...]]
    if hints.text:
        candidates = [(hints.text,)]
    elif hints.pair:
        candidates = singles + [pair[:1] for pair in _PAIRS[1:] if pair[0] in free]
    else:
        candidates = [*pairs, *(one for one in singles if (*one, "text_pair") not in pairs)]
    names = (*_only(candidates, "text", header, hints), hints.pair)
    return [_index(name, header) for name in names if name]


def names_labels(header: Cells, hints: Hints) -> bool:
    return bool(hints.label) or not set(_LABELS).isdisjoint(map(header_key, header))


def label_column(header: Cells, hints: Hints) -> int:
    keys = list(map(header_key, header))
    free = _unnamed(header, hints) - {keys[index] for index in own_output.predictions(keys)}
    known = _plainest([(name,) for name in _LABELS if name in free], "label")
    if not known and not hints.label and "label" in keys:
        raise UsageError(
            f"the labels are predictions. Name true ones with {hints.flag}label_column."
        )
    (name,) = _only([(hints.label,)] if hints.label else known, "label", header, hints)
    return _index(name, header)


def _unnamed(header: Cells, hints: Hints) -> set[str]:
    named = [header_key(name) for name in (hints.text, hints.pair, hints.label) if name]
    if len(set(named)) < len(named):
        raise UsageError("one column is named for two roles. Name a different one for each.")
    return {header_key(cell) for cell in header}.difference(named)


def _plainest(candidates: Sequence[tuple[str, ...]], name: str) -> list[tuple[str, ...]]:
    """The plainest name wins over its synonyms, as `label` does over `category`."""
    return [(name,)] if (name,) in candidates else list(candidates)


def _only(
    candidates: Sequence[tuple[str, ...]], role: str, header: Cells, hints: Hints
) -> tuple[str, ...]:
    if len(candidates) != 1:
        cause = "more than one column could be" if candidates else "no column is known as"
        raise UsageError(
            f"{cause} the {role}. The columns are {_listing(header)}; "
            f"name one with {hints.flag}{role}_column."
        )
    return candidates[0]


def _index(name: str, header: Cells) -> int:
    keys = [header_key(cell) for cell in header]
    if (count := keys.count(header_key(name))) != 1:
        raise UsageError(
            f"{count or 'no'} columns are called {name!r}. The columns are {_listing(header)}; "
            "rename one, or name another."
        )
    return keys.index(header_key(name))


def _listing(header: Cells) -> str:
    return ", ".join(repr(str(cell)[:40]) for cell in header[:30] if not is_blank(cell))
