"""A header and the rows under it, read anew on each pass so that no file need fit in memory."""

import itertools
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, Literal, NamedTuple

from semix_jax.data.tables.layout.header import (
    Cells,
    header_key,
    is_blank,
)
from semix_jax.errors import UsageError

EMPTY = "the file is empty. Add a header and rows."
TOP_ROWS = 100  # Searched for the header.


class Worksheet(NamedTuple):
    """Where in a workbook a table is."""

    path: Path
    title: str


class Table(NamedTuple):
    """What every format is read into.

    Attributes:
        header: a name for each column.
        rows: gives each row's cells and its number, counted from 1 as in a spreadsheet.
        header_kind: an "unsure" header may be a row of data. A file that has none gets "numbers".
        labels: the columns that could hold the labels, where the headers do not tell.
        left_out: the parts of the file that are not in the table, such as "sheet 'Notes'".
        header_row: its number, if the header is a row of the file.
        sheet: where it is, if in a workbook.
        own: the columns that `predict` or `suggest` wrote, by `own_columns.role`.
    """

    header: Cells
    rows: Callable[[], Iterator[tuple[int, Cells]]]
    header_kind: Literal["names", "unsure", "numbers"] = "names"
    labels: Sequence[int] = ()
    left_out: Sequence[str] = ()
    header_row: int | None = None
    sheet: Worksheet | None = None
    own: Mapping[str, int] = {}

    @property
    def keys(self) -> list[str]:
        return list(map(header_key, self.header))

    def top(self, count: int = TOP_ROWS) -> list[Cells]:
        return [cells for _, cells in itertools.islice(self.rows(), count)]

    def headers_of(self, sides: Sequence[Sequence[int]]) -> list[list[str]]:
        """Names groups of columns. Numbers would mean nothing in another file, and give none."""
        names = [[self.header[index].strip() for index in side] for side in sides]
        return [] if self.header_kind == "numbers" else names

    def describe_columns(self) -> str:
        """Starts a sentence that lists the columns, for a message."""
        listing = ", ".join(repr(str(cell)[:40]) for cell in self.header[:30] if not is_blank(cell))
        return {
            "names": f"The columns are {listing};",
            "unsure": f"The first row holds {listing}. If it is data, add a header; if not,",
            "numbers": f"The file has no header, so its columns are numbered {listing};",
        }[self.header_kind]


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
