"""Text files whose cells are separated by commas, semicolons, tabs or bars."""

import collections
import csv
import functools
import re
from collections.abc import Callable, Iterator
from pathlib import Path

from semix_jax.data.tables import table
from semix_jax.data.tables.formats import files
from semix_jax.data.tables.hints import Hints
from semix_jax.data.tables.layout.grid import Grid, table_in, top_rows
from semix_jax.data.tables.layout.header import Cells, find_header, header_score, is_blank
from semix_jax.errors import UsageError

Lines = Callable[[], Iterator[str]]
"""Reads a text file's lines, each with its end."""

_NO_SEPARATOR = "\0"
_DECLARATION = re.compile(r'"?sep=([^\w"])"?[,;\t]*', re.IGNORECASE)  # Excel's convention.


def read(path: Path, hints: Hints) -> table.Table:
    return table_in(_grid(path, hints), hints)


def _grid(path: Path, hints: Hints) -> Grid:
    declared = _DECLARATION.fullmatch(files.opening_line(path, hints))

    def lines() -> Iterator[str]:
        for line in files.lines(path, hints):
            yield "\n" if declared and line.strip(" \n") == declared[0] else line

    # A spreadsheet that saves the file again may keep a declaration that is no longer true.
    separator, header = find_separator(lines, hints, declared[1] if declared else "")
    if not header:
        raise UsageError(table.EMPTY)
    if len(header) == 1:  # A spreadsheet quotes only its own separator, which does not show.
        quoted = functools.partial(_quoted, lines, _NO_SEPARATOR)
        if path.suffix.lower() == ".tsv" and _widths_if_paired(quoted, hints) is None:
            return functools.partial(_plain, lines)
        return quoted
    if separator == "\t":
        return _tabbed(lines, hints)
    return functools.partial(_quoted, lines, separator)


def find_separator(lines: Lines, hints: Hints, declared: str = "") -> tuple[str, Cells]:
    """Judges a separator by the header that it reveals, and then by how even the rows are."""
    found = []
    for separator in declared + "\t,;|":
        top = top_rows(functools.partial(_quoted, lines, separator, False))
        header = top[find_header(top, hints)] if top else []
        widths = [len(cells) for cells in top if cells]
        evenness = widths.count(len(header)) / len(widths) if len(header) > 1 else 0
        found.append((header_score(header, hints), evenness, separator, header))
    return max(found, key=lambda each: each[:2])[2:]


def _quoted(lines: Lines, separator: str, strict: bool = True) -> Iterator[Cells]:
    csv.field_size_limit(max(files.MAX_BYTES, csv.field_size_limit()))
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
    header = find_header(top_rows(grid), hints)
    return collections.Counter(
        len(cells)
        for index, cells in enumerate(grid())
        if index >= header and not all(map(is_blank, cells))
    )
