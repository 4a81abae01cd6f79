"""OpenDocument, Excel 97 and binary Excel workbooks. Their numbers are read without formats."""

import datetime
import functools
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from semix_jax.data.tables.cells import Doubtful, Shown
from semix_jax.data.tables.formats import workbook_parts as parts
from semix_jax.data.tables.formats.workbook import readable
from semix_jax.data.tables.formats.workbook_parts import Area
from semix_jax.data.tables.hints import Hints
from semix_jax.data.tables.layout.worksheets import Page, table_among
from semix_jax.data.tables.table import Table

_SPANNED = "table:number-rows-spanned"


def read(path: Path, hints: Hints) -> Table:
    from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    is_open_document, pages = path.suffix.lower() == ".ods", {}
    with readable(), CalamineWorkbook.from_path(path) as book:
        for about in book.sheets_metadata:
            if about.typ == SheetTypeEnum.WorkSheet:
                sheet = book.get_sheet_by_name(about.name, load_merged_cells=not is_open_document)
                pages[about.name] = Page(
                    about.visible == SheetVisibleEnum.Visible,
                    functools.partial(_shown_rows, sheet),
                    functools.partial(_areas, path if is_open_document else None, sheet),
                )
    return table_among(path, pages, hints)


def _shown_rows(sheet: Any) -> Iterator[list[str]]:
    for values in sheet.to_python(skip_empty_area=False, preserve_errors=True):
        row = list(map(_shown, values))
        while row and not row[-1]:
            row.pop()
        yield row


def _shown(value: Any) -> str:
    match value:
        case str():
            return value
        case bool():
            shown, number_format = Shown(str(value).upper()), "General"
        case int() | float():
            shown, number_format = Shown(f"{value:.15g}"), "General"
        case datetime.date():
            shown = Shown(str(value).removesuffix(" 00:00:00"))
            number_format = "yyyy-mm-dd" + " hh:mm:ss" * (":" in shown)
        case datetime.time() | datetime.timedelta():
            return str(value)
        case _:  # An error, such as #N/A.
            return Doubtful(value.value)
    shown.stored = value, number_format
    return shown


def _areas(open_document: Path | None, sheet: Any) -> tuple[list[Area], list[Area]]:
    if open_document:
        with readable(), zipfile.ZipFile(open_document) as archive:
            return list(_spanning(archive, sheet.name)), []
    ranges = sheet.merged_cell_ranges
    return [Area(top + 1, left, bottom + 1, right) for (top, left), (bottom, right) in ranges], []


def _spanning(archive: zipfile.ZipFile, title: str) -> Iterator[Area]:
    """Finds the cells of an OpenDocument sheet that span rows, which calamine does not give."""
    if _SPANNED.encode() not in archive.read("content.xml"):
        return
    tables = parts.find(parts.parse(archive.open("content.xml")), "table")
    number = 1
    for row in parts.find(next(t for t in tables if t.get("table:name") == title), "table-row"):
        column = 0
        for cell in row:
            if (height := int(cell.get(_SPANNED, 1))) > 1:
                yield Area(number, column, number + height - 1, column)
            column += int(cell.get("table:number-columns-repeated", 1))
        number += int(row.get("table:number-rows-repeated", 1))
