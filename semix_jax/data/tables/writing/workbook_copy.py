"""Copies a workbook, with some columns of one sheet filled in.

A workbook is a zip file of XML parts. openpyxl would write them all anew, without the values of
formulas, the shapes, and whatever else it does not know. So the few parts that must change are
edited here, and the others are copied byte for byte.
"""

import itertools
import logging
import re
import shutil
import tempfile
import zipfile
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import IO, Any
from xml.etree.ElementTree import Element
from xml.sax.saxutils import escape

from semix_jax.data.tables.cells import Shown
from semix_jax.data.tables.formats import workbook_parts as parts
from semix_jax.data.tables.formats.workbook_parts import Area, letters
from semix_jax.data.tables.layout.header import header_key, is_blank
from semix_jax.data.tables.table import Table
from semix_jax.data.tables.writing import writer
from semix_jax.errors import UsageError
from semix_jax.runtime import atomic

_log = logging.getLogger(__name__)
Values = Mapping[int, Any]
"""By column, counted from 0. None empties a cell."""

SUFFIXES = (".xlsx", ".xlsm")
_DECLARATION = b'<?xml version="1.0" encoding="UTF-8" standalone="yes"?>\n'
_ROWS_GO_HERE = "\0"  # No XML holds it.
_WIDTH = "16"  # Of a column that was hidden, in characters.


class Impossible(Exception):
    """Says why the workbook cannot be copied, and what to do about it."""


class Copy:
    """Keeps the new columns in one range with the texts, so that sorting moves whole rows.

    Takes the column of the texts, and the headers to write. None removes a column.
    """

    def __init__(self, path: Path, table: Table, text: int, headers: Mapping[int, str | None]):
        assert table.sheet
        self._path, self._source, self._text = path, table.sheet.path, text
        if (suffix := self._source.suffix.lower()) != path.suffix.lower():
            other = "save the workbook as XLSX" if suffix not in SUFFIXES else None
            raise Impossible(f"to keep the rest, {other or f'end --out with {suffix}'}")
        if not table.header_row:
            raise Impossible("to keep the rest, give the table a header")
        self._header_row, self._width = table.header_row, len(table.header)
        self._stale = dict.fromkeys(index for index, name in headers.items() if name is None)
        names = dict(enumerate(table.header)) | dict(headers)
        self._last = max(index for index in names if index not in self._stale)
        self._headers = {i: n for i, n in headers.items() if (n,) != (*table.header[i : i + 1],)}
        writer.check_sheet_row(self._header_row, list(names.values()))

        with zipfile.ZipFile(self._source) as source:
            book_part, book, self._part = parts.sheet_named(source, table.sheet.title)
            tables, merged = parts.tables(source, self._part), parts.merged(source.read(self._part))
            _check_not_named(source, [table.header[i] for i in self._headers if i < self._width])
        self._edited = {book_part: self._edit_book(book, table.sheet.title)}
        area = Area(self._header_row, text, self._header_row, self._last)
        ours = next((p for p, t in tables.items() if self._is_ours(Area.of(t.attrib["ref"]))), None)
        if any(Area.of(t.attrib["ref"]).meets(area) for p, t in tables.items() if p != ours):
            raise Impossible("another table stands beside it, so move that to another sheet")
        # A spreadsheet takes a column without a header for the table's end.
        taken = set(map(header_key, names.values()))
        spare = (name for n in itertools.count(1) if header_key(name := f"Column{n}") not in taken)
        for index in range(text, self._last):
            cell = area._replace(left=index, right=index)
            if is_blank(names[index]) and not any(each.meets(cell) for each in merged):
                self._headers[index] = names[index] = next(spare)
        if ours:
            self._edited[ours] = self._edit_table(tables[ours], names, merged)

    def write(self, rows: Iterable[tuple[int, Values]]) -> None:
        """Takes the values to put in the sheet, for rows that are not empty, by rising number."""
        with (
            zipfile.ZipFile(self._source) as source,
            atomic.file(self._path) as partial,
            zipfile.ZipFile(partial, "w", zipfile.ZIP_DEFLATED) as target,
        ):
            for part in source.namelist():
                if part in self._edited:
                    target.writestr(part, _DECLARATION + parts.serialised(self._edited[part]))
                elif part == self._part:
                    with tempfile.TemporaryDirectory() as folder:
                        self._edit_sheet(source.open(part), copy := Path(folder, "sheet"), rows)
                        target.write(copy, part)
                else:
                    target.writestr(part, source.read(part))

    def _is_ours(self, area: Area) -> bool:
        return area.meets(Area(self._header_row, self._text, self._header_row, self._text))

    def _resized(self, reference: str) -> str:
        """Takes a range such as A1:C9. One that holds the texts comes to end with our columns."""
        match = re.fullmatch(r"(.*?)(\$?[A-Z]+\$?\d+:\$?)([A-Z]+)(\$?\d+)", reference)
        if not match or not self._is_ours(Area.of("".join(match.groups()[1:]))):
            return reference
        return match[1] + match[2] + letters(self._last) + match[4]

    def _edit_book(self, book: Element, title: str) -> Element:
        index = [each.get("name") for each in parts.find(book, "sheet")].index(title)
        for name in parts.find(
            book, "definedName"
        ):  # LibreOffice takes a filter's range from here.
            if (name.get("name"), name.get("localSheetId")) == (
                "_xlnm._FilterDatabase",
                str(index),
            ):
                name.text = self._resized(name.text or "")
        for calculation in parts.find(book, "calcPr"):  # The user's formulas may count our columns.
            calculation.set("fullCalcOnLoad", "1")
        return book

    def _edit_table(self, table: Element, names: Mapping[int, Any], merged: list[Area]) -> Element:
        """Resizes what Excel calls a table. Its columns' names must be its header's cells."""
        old, area = Area.of(table.attrib["ref"]), Area.of(self._resized(table.attrib["ref"]))
        own = [names[index] for index in range(area.left, area.right + 1)]
        joining = own[old.right + 1 - area.left :]
        if table.get("tableType", "worksheet") != "worksheet" or old.top != self._header_row:
            raise Impossible("its Excel table cannot grow, so convert that to a range")
        if (
            any(each.meets(area) for each in merged)
            or any(isinstance(name, Shown) for name in joining)
            or len(set(map(header_key, own))) < len(own)
        ):
            raise Impossible("the cells beside it are in the way, so move them to another sheet")
        if old.right < self._width - 1:
            _log.info("The Excel table now takes in the cells beside it, and sorts them too.")
        table.set("ref", self._resized(table.attrib["ref"]))
        self._resize_filters(table)
        (columns,) = parts.find(table, "tableColumns")
        last = max(int(column.attrib["id"]) for column in columns)
        for number, name in enumerate(joining, last + 1):
            parts.add(columns, "tableColumn", {"id": str(number), "name": _column_name(name)})
        del columns[len(own) :]
        for index, column in enumerate(columns, area.left):
            if index in self._headers:
                column.set("name", _column_name(names[index]))
        columns.set("count", str(len(columns)))
        return table

    def _resize_filters(self, parent: Element) -> None:
        for each in parts.find(parent, "autoFilter"):
            if (reference := each.get("ref", "")) == self._resized(reference):
                continue
            each.set("ref", self._resized(reference))
            if self._stale:  # They may sort or filter by a column that is gone.
                width = self._last + 1 - Area.of(reference).left
                each[:] = [rule for rule in each if int(rule.get("colId", width)) < width]
                parent[:] = [child for child in parent if parts.tag(child) != "sortState"]

    def _edit_sheet(
        self, source: IO[bytes], path: Path, rows: Iterable[tuple[int, Values]]
    ) -> None:
        """Keeps the finished rows on disk, since a large sheet's tree would not fit in memory."""
        remaining, number = iter(rows), 0
        due: tuple[int, Values] | None = self._header_row, self._headers

        def finish(row: Element) -> None:
            nonlocal due, number
            number = int(row.get("r", number + 1))
            if due and due[0] == number:
                self._fill(row, *due)
                due = next(remaining, None)
            finished.write(parts.serialised(row))

        with tempfile.TemporaryFile() as finished, path.open("wb") as file:
            sheet = parts.parse(source, finish)
            if due:
                raise UsageError(f"Row {due[0]} is out of order in the workbook. Save it again.")
            self._resize_filters(sheet)
            _show(sheet, self._width, self._last)
            for dimension in parts.find(sheet, "dimension"):
                right = max(Area.of(dimension.get("ref", "A1")).right, self._last)
                dimension.set("ref", f"A1:{letters(right)}{number}")
            parts.find(sheet, "sheetData")[0].text = _ROWS_GO_HERE
            before, after = parts.serialised(sheet).split(_ROWS_GO_HERE.encode())
            file.write(_DECLARATION + before)
            finished.seek(0)
            shutil.copyfileobj(finished, file)
            file.write(after)

    def _fill(self, row: Element, number: int, values: Values) -> None:
        writer.check_sheet_row(number, [None, *values.values()])
        cells = dict(_numbered_cells(row))
        others = [child for child in row if parts.tag(child) != "c"]
        for column, value in sorted({**self._stale, **values}.items()):
            old, address = cells.get(column), f"{letters(column)}{number}"
            if column >= self._width and old is not None and "".join(old.itertext()).strip():
                raise UsageError(f"Cell {address} is where a new column would go. Move it.")
            like = cells.get(column - 1) if number == self._header_row else old
            style = {"s": like.attrib["s"]} if like is not None and "s" in like.attrib else {}
            cells[column] = parts.add(row, "c", {"r": address, **style})
            _set_value(cells[column], writer.scalar(value))
        row[:] = [*(cells[column] for column in sorted(cells)), *others]
        row.attrib.pop("spans", None)  # A hint at the row's width.


def _check_not_named(source: zipfile.ZipFile, headers: list[str]) -> None:
    """Excel calls a workbook damaged if a formula names a table's column that is not there."""
    for part in filter(lambda name: headers and name.endswith(".xml"), source.namelist()):
        content = b"" if "sharedStrings" in part else source.read(part)
        for header in headers:
            if f"[{escape(header)}]".encode() in content:
                raise Impossible(f"a formula uses {header!r}, which must go, so change it")


def _column_name(header: str) -> str:
    return writer.sheet_text(header).replace("\n", "_x000a_")


def _show(sheet: Element, first: int, last: int) -> None:
    """Unhides these columns. People hide all those to the right of a table."""
    for group in parts.find(sheet, "cols"):
        for span in list(group):
            low, high = int(span.attrib["min"]), int(span.attrib["max"])
            start, end = max(low, first + 1), min(high, last + 1)
            is_hidden = span.get("hidden") in ("1", "true") or float(span.get("width", 1)) < 1
            if start > end or not is_hidden:
                continue
            shown = {"hidden": "0", "width": _WIDTH, "customWidth": "1"}
            pieces = [
                (low, start - 1, span.attrib),
                (start, end, shown),
                (end + 1, high, span.attrib),
            ]
            at = list(group).index(span)
            group[at : at + 1] = [
                Element(span.tag, {**span.attrib, **changes, "min": str(left), "max": str(right)})
                for left, right, changes in pieces
                if left <= right
            ]


def _numbered_cells(row: Element) -> Iterator[tuple[int, Element]]:
    from openpyxl.utils.cell import coordinate_to_tuple

    column = -1
    for cell in row:
        if parts.tag(cell) == "c":
            address = cell.get("r")
            column = coordinate_to_tuple(address)[1] - 1 if address else column + 1
            yield column, cell


def _set_value(cell: Element, value: Any) -> None:
    if isinstance(value, bool):
        cell.set("t", "b")
        parts.add(cell, "v").text = str(int(value))
    elif isinstance(value, int | float) and abs(value) < 1e15:  # A sheet's numbers have 15 digits.
        parts.add(cell, "v").text = str(value)
    elif value is not None:
        cell.set("t", "inlineStr")
        text = parts.add(parts.add(cell, "is"), "t", {"xml:space": "preserve"})
        text.text = writer.sheet_text(value)
