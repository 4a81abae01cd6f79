"""Finds the table in a grid of cells, below any titles and above any footer."""

import itertools
from collections.abc import Callable, Iterator

from semix_jax.data.tables.hints import Hints
from semix_jax.data.tables.layout import footers, surveys
from semix_jax.data.tables.layout.header import (
    RARER_TEXT,
    Cells,
    find_header,
    header_key,
    header_score,
    is_blank,
    recurring,
)
from semix_jax.data.tables.table import EMPTY, TOP_ROWS, Table
from semix_jax.errors import UsageError

Grid = Callable[[], Iterator[Cells]]
"""Reads a file's cells row by row, with its titles and empty rows. A blank line has no cells."""

_ROWS_COMPARED = 5000  # With the first, to see whether it is data.


def top_rows(grid: Grid) -> list[Cells]:
    return list(itertools.islice(grid(), TOP_ROWS))


def table_in(grid: Grid, hints: Hints) -> Table:
    top = top_rows(grid)
    if all(is_blank(cell) for cells in top for cell in cells):
        raise UsageError(EMPTY)
    if spanned := surveys.header_rows(top):
        header = surveys.joined(top[spanned.start : spanned.stop])
        return _below(grid, spanned.stop, header)._replace(header_row=spanned.start + 1)
    start = find_header(top, hints) + 1
    header = top[start - 1]
    score = header_score(header, hints)
    if score < 3:
        repeated = recurring(header, itertools.islice(grid(), start, _ROWS_COMPARED))
        if _is_data(header, repeated, hints):
            return _without_header(grid, len(header), repeated)
    found = _below(grid, start, header)
    return found._replace(header_kind="names" if score else "unsure", header_row=start)


def _below(grid: Grid, start: int, header: Cells) -> Table:
    """Takes the number of rows above the first."""
    footer = footers.find(itertools.islice(enumerate(grid(), 1), start, None), len(header))
    end = footer[0] - 1 if footer else None

    def rows() -> Iterator[tuple[int, Cells]]:
        return itertools.islice(enumerate(grid(), 1), start, end)

    if any(header):
        header = _fitted(header, [cells for _, cells in itertools.islice(rows(), TOP_ROWS)])
    return Table(header, lambda: _body(rows(), header), left_out=[f"row {n}" for n in footer])


def _fitted(header: Cells, top: list[Cells]) -> Cells:
    """Allows for a separator that ends only the header, or every row but the header."""
    filled = [cells for cells in top if not all(map(is_blank, cells))]
    widths = {len(cells) for cells in filled if cells != header}
    if len(widths) == 1 and all(map(is_blank, header[(width := min(widths)) :])):
        is_ended = width == len(header) + 1 and all(is_blank(cells[-1]) for cells in filled)
        return [*header, ""][:width] if width < len(header) or (is_ended and filled[1:]) else header
    return header


def _is_data(first: Cells, repeated: set[int], hints: Hints) -> bool:
    """Says whether the row that is most like a header is a row of data."""
    keys = list(map(header_key, first))
    others = [key for index, key in enumerate(keys) if index not in repeated]
    counting = [key for key in keys if key] == [str(n) for n in range(sum(map(bool, keys)))]
    if counting or header_score(others, Hints()) or any(map(RARER_TEXT.fullmatch, others)):
        return False  # pandas calls unnamed columns 0, 1 and so on.
    if hints.names:
        is_by_number = all(name.replace(",", "").isdecimal() for name in hints.names)
        return is_by_number and not set(others).issuperset(hints.names)
    return len(first) > 1 and bool(repeated)


def _without_header(grid: Grid, width: int, repeated: set[int]) -> Table:
    def is_title(cells: Cells) -> bool:
        filled = {index for index, cell in enumerate(cells) if not is_blank(cell)}
        return len(cells) != width or (width > 1 and len(filled) == 1 and filled <= repeated)

    start = len(list(itertools.takewhile(is_title, top_rows(grid))))
    header = [str(number) for number in range(1, width + 1)]
    found = _below(grid, start, [""] * width)
    return found._replace(header=header, header_kind="numbers", labels=sorted(repeated))


def _body(rows: Iterator[tuple[int, Cells]], header: Cells) -> Iterator[tuple[int, Cells]]:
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
                f"row {number} has {len(cells)} cell(s), but the table has {width} columns. "
                "Put quotes around a text that holds the separator."
            )
        found = [header_key(cell) for cell in cells]
        if width > 1 and _repeats(found, keys):
            continue
        if width > 1 and sorted(found) == sorted(keys):
            raise UsageError(f"row {number} is the header in another order. Reorder what follows.")
        yield from ((gap, [""] * width) for gap in empty)
        empty.clear()
        yield number, cells


def _repeats(row: list[str], header: list[str]) -> bool:
    """The header comes again where two files were joined. It may lack the columns added since."""
    filled = [cell == name for cell, name in zip(row, header, strict=True) if cell]
    return row == header or (len(filled) > 1 and all(filled))
