"""A header and the rows under it, read anew on each pass so that no file need fit in memory."""

import itertools
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

from semix_jax.data.tables.columns import Cells, Hints, find_header, header_key, is_blank
from semix_jax.errors import UsageError

Grid = Callable[[], Iterator[Cells]]
"""Reads a file's cells row by row, with its titles and empty rows. A blank line has no cells."""

EMPTY = "the file is empty. Add a header and rows."
_HEADER_SEARCH_ROWS = 100


class Table(NamedTuple):
    header: Cells
    rows: Callable[[], Iterator[tuple[int, Cells]]]  # Numbered as in a spreadsheet, from 1.


def top_rows(grid: Grid) -> list[Cells]:
    return list(itertools.islice(grid(), _HEADER_SEARCH_ROWS))


def header_of(grid: Grid, hints: Hints) -> Cells:
    top = top_rows(grid)
    return top[find_header(top, hints)] if top else []


def of_grid(grid: Grid, hints: Hints) -> Table:
    top = top_rows(grid)
    if all(is_blank(cell) for cells in top for cell in cells):
        raise UsageError(EMPTY)
    start = find_header(top, hints) + 1
    header = top[start - 1]
    return Table(header, lambda: _body(header, itertools.islice(enumerate(grid(), 1), start, None)))


def of_records(records: Callable[[], Iterable[tuple[int, Any]]]) -> Table:
    """Takes numbered objects. Their keys, in order of appearance, are the header."""
    keys: dict[str, None] = {}
    for number, record in records():
        if not isinstance(record, dict):
            raise UsageError(f'row {number} is not an object like {{"text": ..., "label": ...}}.')
        keys |= dict.fromkeys(record)
    if not keys:
        raise UsageError(EMPTY)
    return Table(list(keys), lambda: ((n, list(map(row.get, keys))) for n, row in records()))


def _body(header: Cells, rows: Iterable[tuple[int, Cells]]) -> Iterator[tuple[int, Cells]]:
    """Keeps the empty rows between others. Those at the end are a spreadsheet's leftovers."""
    width, keys = len(header), [header_key(cell) for cell in header]
    empty: list[int] = []
    for number, cells in rows:
        # In one column, "" is a text that was written out, and a blank line is an empty row.
        if not cells or (width > 1 and all(map(is_blank, cells))):
            empty += [number] if width in (1, len(cells)) else []
            continue
        if len(cells) != width:
            raise UsageError(
                f"row {number} has {len(cells)} cell(s), but the header has {width}. "
                "Put quotes around a text that holds the separator."
            )
        found = [header_key(cell) for cell in cells]
        if width > 1 and found == keys:  # The header comes again where two files were joined.
            continue
        if width > 1 and sorted(found) == sorted(keys):
            raise UsageError(f"row {number} is the header in another order. Reorder what follows.")
        yield from ((gap, [""] * width) for gap in empty)
        empty.clear()
        yield number, cells
