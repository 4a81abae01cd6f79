"""Text files whose cells are separated by commas, semicolons or tabs."""

import collections
import csv
import functools
import re
from collections.abc import Callable, Iterator

from semix_jax.data.tables import own_output, table
from semix_jax.data.tables.columns import (
    Cells,
    Hints,
    find_header,
    header_key,
    header_score,
    is_blank,
)
from semix_jax.data.tables.table import Grid
from semix_jax.errors import UsageError

Lines = Callable[[], Iterator[str]]
"""Reads a text file's lines, each with its end."""

_LONGEST_CELL = 2**24
_NO_SEPARATOR = "\0"


def read(lines: Lines, hints: Hints, suffix: str) -> table.Table:
    grid = _grid(lines, hints, suffix)
    found = table.of_grid(grid, hints)
    if own_output.is_ours(list(map(header_key, found.header))):
        return table.of_grid(lambda: (list(map(own_output.unguard, row)) for row in grid()), hints)
    return found


def _grid(lines: Lines, hints: Hints, suffix: str) -> Grid:
    separator, header = find_separator(lines, hints)
    if len(header) == 1:  # A spreadsheet quotes only its own separator, which does not show.
        quoted = functools.partial(_quoted, lines, _NO_SEPARATOR)
        if suffix == ".tsv" and _widths_if_paired(quoted, hints) is None:
            return functools.partial(_plain, lines)
        return quoted
    if separator == "\t":
        return _tabbed(lines, hints)
    return functools.partial(_quoted, lines, separator)


def find_separator(lines: Lines, hints: Hints) -> tuple[str, Cells]:
    """Judges a separator by the header that it reveals, since texts are full of commas."""
    headers = {
        separator: table.header_of(functools.partial(_quoted, lines, separator, False), hints)
        for separator in ",;\t"
    }
    return max(headers.items(), key=lambda item: (header_score(item[1], hints), len(item[1])))


def _quoted(lines: Lines, separator: str, strict: bool = True) -> Iterator[Cells]:
    csv.field_size_limit(max(_LONGEST_CELL, csv.field_size_limit()))
    number = 1
    try:
        for cells in csv.reader(
            lines(), delimiter=separator, skipinitialspace=separator != "\t", strict=strict
        ):
            yield cells
            number += 1
    except csv.Error as error:
        if strict:
            raise UsageError(
                f"the quotes in row {number} do not pair up. Put quotes around the whole "
                'cell and double those inside it ("").'
            ) from error


def _plain(lines: Lines) -> Iterator[Cells]:
    return (line.removesuffix("\n").split("\t") for line in lines())


def _tabbed(lines: Lines, hints: Hints) -> Grid:
    """Spreadsheets quote cells in these files; corpora such as GLUE leave quotes as text."""
    plain, quoted = functools.partial(_plain, lines), functools.partial(_quoted, lines, "\t")
    # Two stray quotes can pair up by chance and swallow the cells between them.
    plain_widths = _widths(plain, hints)
    if (quoted_widths := _widths_if_paired(quoted, hints)) is None:
        return plain
    if len(plain_widths) > 1 or plain_widths == quoted_widths:
        return quoted
    if len(quoted_widths) > 1:
        return plain
    number = next(n for n, row in enumerate(quoted(), 1) if re.search("[\t\n]", "".join(row)))
    raise UsageError(
        f"the quote in row {number} may be part of the text, or may open a cell of several "
        "lines. Save the table as CSV, XLSX or JSON Lines."
    )


def _widths_if_paired(quoted: Grid, hints: Hints) -> collections.Counter[int] | None:
    try:
        return _widths(quoted, hints)
    except UsageError:
        return None


def _widths(grid: Grid, hints: Hints) -> collections.Counter[int]:
    header = find_header(table.top_rows(grid), hints)
    return collections.Counter(
        len(cells)
        for index, cells in enumerate(grid())
        if index >= header and not all(map(is_blank, cells))
    )
