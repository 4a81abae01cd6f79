"""Text files whose cells are separated by commas, semicolons or tabs."""

import csv
import io
import itertools
import re

from semix_jax.data.tables.columns import (
    HEADER_SEARCH_ROWS,
    ColumnNames,
    Grid,
    find_header,
    header_score,
    is_blank,
)
from semix_jax.errors import UsageError


def grid(content: str, names: ColumnNames) -> Grid:
    csv.field_size_limit(max(len(content), csv.field_size_limit()))
    separator = max(",;\t", key=lambda separator: _fitness(content, separator, names))
    if separator == "\t":
        return _tabbed(content, names)
    return _quoted(content, separator)


def _fitness(content: str, separator: str, names: ColumnNames) -> tuple[int, int]:
    """Judges a separator by the header that it reveals, since texts are full of commas."""
    reader = csv.reader(io.StringIO(content), delimiter=separator, skipinitialspace=True)
    top = list(itertools.islice(reader, HEADER_SEARCH_ROWS))
    header = top[find_header(top, names)]
    return header_score(header, names), len(header)


def _quoted(content: str, separator: str) -> Grid:
    rows: list[list[str]] = []
    reader = csv.reader(
        io.StringIO(content), delimiter=separator, skipinitialspace=separator != "\t", strict=True
    )
    try:
        for row in reader:
            rows.append(row)
    except csv.Error as error:
        raise UsageError(
            f"the quotes in row {len(rows) + 1} do not pair up. Put quotes around the whole "
            'cell and double those inside it ("").'
        ) from error
    return rows


def _tabbed(content: str, names: ColumnNames) -> Grid:
    """Spreadsheets quote cells in these files; corpora such as GLUE leave quotes as text."""
    plain = [line.split("\t") for line in content.split("\n")]
    try:
        quoted = _quoted(content, "\t")
    except UsageError:
        return plain
    # Two stray quotes can pair up by chance and swallow the cells between them.
    plain_widths, quoted_widths = _widths(plain, names), _widths(quoted, names)
    if len(set(plain_widths)) > 1 or plain_widths == quoted_widths:
        return quoted
    if len(set(quoted_widths)) > 1:
        return plain
    number = next(n for n, row in enumerate(quoted, 1) if re.search("[\t\n]", "".join(row)))
    raise UsageError(
        f"the quote in row {number} may be part of the text, or may open a cell of several "
        "lines. Save the table as CSV, XLSX or JSON Lines."
    )


def _widths(rows: Grid, names: ColumnNames) -> list[int]:
    return [len(row) for row in rows[find_header(rows, names) :] if not all(map(is_blank, row))]
