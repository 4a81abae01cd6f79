"""Copies a workbook, with some columns of one sheet filled in.

A workbook is a zip file of XML parts. openpyxl would write them all anew, without the values of
formulas, the shapes, and whatever else it does not know. So the few parts that must change are
edited here, and the others are copied byte for byte.
"""

import re
import shutil
import tempfile
import zipfile
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import IO, Any, NamedTuple
from xml.etree.ElementTree import Element

from semix_jax.data.tables import workbook_parts as parts
from semix_jax.data.tables import writer
from semix_jax.errors import UsageError
from semix_jax.runtime import atomic

Values = Mapping[int, Any]
"""By column, counted from 0. None empties a cell."""

_DECLARATION = b'<?xml version="1.0" encoding="UTF-8" standalone="yes"?>\n'
_ROWS_GO_HERE = "\0"  # No XML holds it.


class Addition(NamedTuple):
    """The headers to add in the row of this number, after so many columns."""

    header_row: int
    width: int
    names: list[str]

    def widened(self, area: str) -> str:
        """Takes a range such as A1:C9. One that ends where the new columns start gains them."""
        match = re.fullmatch(r"(.*\$?[A-Z]+\$?(\d+):\$?)([A-Z]+)(\$?\d+)", area)
        if not match or (int(match[2]), match[3]) != (self.header_row, _letters(self.width - 1)):
            return area
        return match[1] + _letters(self.width + len(self.names) - 1) + match[4]


def write(
    path: Path, sheet: tuple[Path, str], addition: Addition, rows: Iterable[tuple[int, Values]]
) -> None:
    """Takes the values to put in the sheet, for rows that are not empty, by rising number."""
    with (
        zipfile.ZipFile(sheet[0]) as source,
        atomic.file(path) as partial,
        zipfile.ZipFile(partial, "w", zipfile.ZIP_DEFLATED) as target,
    ):
        (book_part,) = parts.related(source, "", "officeDocument").values()
        book = parts.parse(source.open(book_part))
        sheets = parts.find(book, "sheet")
        index = [each.get("name") for each in sheets].index(sheet[1])
        (link,) = (value for name, value in sheets[index].items() if name.endswith(":id"))
        sheet_part = parts.related(source, book_part, "worksheet")[link]
        edited = {book_part: _edit_book(book, index, addition)}
        for part in parts.related(source, sheet_part, "table").values():
            edited[part] = _edit_table(parts.parse(source.open(part)), addition)

        for part in source.namelist():
            if part in edited:
                target.writestr(part, _DECLARATION + parts.serialised(edited[part]))
            elif part == sheet_part:
                with tempfile.TemporaryDirectory() as folder:
                    _edit_sheet(source.open(part), copy := Path(folder, "sheet"), addition, rows)
                    target.write(copy, part)
            else:
                target.writestr(part, source.read(part))


def _edit_book(book: Element, sheet: int, addition: Addition) -> Element:
    for name in parts.find(book, "definedName"):  # LibreOffice takes a filter's range from here.
        if (name.get("name"), name.get("localSheetId")) == ("_xlnm._FilterDatabase", str(sheet)):
            name.text = addition.widened(name.text or "")
    for calculation in parts.find(book, "calcPr"):  # The user's formulas may count our columns.
        calculation.set("fullCalcOnLoad", "1")
    return book


def _edit_table(table: Element, addition: Addition) -> Element:
    """Widens what Excel calls a table. Sorting it would otherwise leave the new cells behind."""
    area = addition.widened(table.attrib["ref"])
    if area == table.get("ref") or table.get("tableType", "worksheet") != "worksheet":
        return table  # It lies elsewhere, or a query decides its columns.
    table.set("ref", area)
    _widen_filters(table, addition)
    (columns,) = parts.find(table, "tableColumns")
    last = max(int(column.attrib["id"]) for column in columns)
    for number, name in enumerate(addition.names, last + 1):
        parts.add(columns, "tableColumn", {"id": str(number), "name": writer.sheet_text(name)})
    columns.set("count", str(len(columns)))
    return table


def _edit_sheet(
    source: IO[bytes], path: Path, addition: Addition, rows: Iterable[tuple[int, Values]]
) -> None:
    """Keeps the finished rows on disk, since a large sheet would not fit in memory as a tree."""
    remaining, number = iter(rows), 0
    header = dict(enumerate(addition.names, addition.width))
    due: tuple[int, Values] | None = addition.header_row, header

    def finish(row: Element) -> None:
        nonlocal due, number
        number = int(row.get("r", number + 1))
        if due and due[0] == number:
            _fill(row, *due, is_header=number == addition.header_row)
            due = next(remaining, None)
        finished.write(parts.serialised(row))

    with tempfile.TemporaryFile() as finished, path.open("wb") as file:
        sheet = parts.parse(source, finish)
        if due:
            raise UsageError(f"Row {due[0]} is out of order in the workbook. Save it again.")
        _widen_filters(sheet, addition)
        for dimension in parts.find(sheet, "dimension"):
            dimension.set("ref", f"A1:{_letters(addition.width + len(header) - 1)}{number}")
        parts.find(sheet, "sheetData")[0].text = _ROWS_GO_HERE
        before, after = parts.serialised(sheet).split(_ROWS_GO_HERE.encode())
        file.write(_DECLARATION + before)
        finished.seek(0)
        shutil.copyfileobj(finished, file)
        file.write(after)


def _widen_filters(parent: Element, addition: Addition) -> None:
    for each in parts.find(parent, "autoFilter"):
        if area := each.get("ref"):
            each.set("ref", addition.widened(area))


def _fill(row: Element, number: int, values: Values, is_header: bool) -> None:
    cells = dict(_numbered_cells(row))
    others = [child for child in row if parts.tag(child) != "c"]
    for column, value in values.items():
        old = cells.get(column)
        if old is not None and parts.find(old, "f"):  # A formula is the user's, wherever it stands.
            continue
        like = cells.get(column - 1) if is_header else old
        style = {"s": like.attrib["s"]} if like is not None and "s" in like.attrib else {}
        cells[column] = parts.add(row, "c", {"r": f"{_letters(column)}{number}", **style})
        _set_value(cells[column], writer.scalar(value))
    row[:] = [*(cells[column] for column in sorted(cells)), *others]
    row.attrib.pop("spans", None)  # A hint at the row's width.


def _numbered_cells(row: Element) -> Iterator[tuple[int, Element]]:
    from openpyxl.utils.cell import coordinate_to_tuple

    column = -1
    for cell in parts.find(row, "c"):
        column = coordinate_to_tuple(cell.attrib["r"])[1] - 1 if "r" in cell.attrib else column + 1
        yield column, cell


def _set_value(cell: Element, value: Any) -> None:
    if isinstance(value, bool):
        cell.set("t", "b")
        parts.add(cell, "v").text = str(int(value))
    elif isinstance(value, int | float) and abs(value) < 1e15:  # A sheet's numbers have 15 digits.
        parts.add(cell, "v").text = str(value)
    elif value is not None:
        cell.set("t", "inlineStr")
        parts.add(parts.add(cell, "is"), "t", {"xml:space": "preserve"}).text = writer.sheet_text(
            value
        )


def _letters(column: int) -> str:
    from openpyxl.utils.cell import get_column_letter

    return get_column_letter(column + 1)
