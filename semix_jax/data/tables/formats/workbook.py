"""Excel workbooks, read as their cells are shown.

calamine is much faster than openpyxl, but gives no number formats, so the label 001 would be 1.
"""

import contextlib
import datetime
import decimal
import functools
import io
import itertools
import re
import warnings
import zipfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from semix_jax.data.tables.cells import Doubtful, Shown, Uncalculated
from semix_jax.data.tables.formats import files
from semix_jax.data.tables.formats import workbook_parts as parts
from semix_jax.data.tables.formats.workbook_parts import Area
from semix_jax.data.tables.hints import Hints
from semix_jax.data.tables.layout.worksheets import Page, table_among
from semix_jax.data.tables.table import Table
from semix_jax.errors import UsageError, first_line

_NUMBER_FORMAT = re.compile(r"(?P<grouped>#,##)?(?P<whole>0+)(\.(?P<places>0+))?(?P<percent>%)?")
_EMPTY_ROW = re.compile(
    rb'<(\w+:|)row r="\d+"[^<>]*+(?:(?<=/)>|>(?:\s*+<\1c[^<>]*+(?:(?<=/)>|></\1c>))*+\s*</\1row>)'
)
_FORMULA = re.compile(rb"<(\w+:)?f[ >/]")
# Strict Open XML differs from the usual kind in little but the names of its namespaces.
_STRICT = re.compile(rb'"http://purl\.oclc\.org/ooxml/(\w+)/')
# Programs other than spreadsheets save a text such as "=) thanks" as a formula.
_NO_FORMULA = re.compile(r"=\s*([)=<>/*:;]|[DP]?$)|=[^\"'(!\[&]*[^\W\d] +[^\W\d]")


def read(path: Path, hints: Hints) -> Table:
    import openpyxl

    # openpyxl warns of styles and extensions that have no bearing on the values.
    warnings.filterwarnings("ignore", module="openpyxl")
    with path.open("rb") as file, readable(), zipfile.ZipFile(file) as source:
        content, has_formulas = _simplified(source)
        values = openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True)
        # It gives either the formulas or their values.
        sources = has_formulas and openpyxl.load_workbook(io.BytesIO(content), read_only=True)
    pages = {
        sheet.title: Page(
            sheet.sheet_state == "visible",
            functools.partial(_shown_rows, sheet, sources and sources[sheet.title]),
            functools.partial(_areas, content, sheet.title),
        )
        for sheet in values.worksheets
    }
    return table_among(path, pages, hints)


@contextlib.contextmanager
def readable() -> Iterator[None]:
    try:
        yield
    except UsageError:
        raise
    except Exception as error:  # A damaged workbook fails in zip, XML or the library's own code.
        raise UsageError(
            f"not a readable workbook ({first_line(error)}). Save it as XLSX, with no password."
        ) from error


def _simplified(source: zipfile.ZipFile) -> tuple[bytes, bool]:
    """Copies a workbook in the form that openpyxl reads best, and says whether it has formulas.

    There can be a million rows that have a style and no value, which would take it many seconds.
    """
    copy, has_formulas = io.BytesIO(), False
    with zipfile.ZipFile(copy, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as target:
        for entry in source.infolist():
            files.check_size(entry.file_size)
            part = source.read(entry)
            if entry.filename.endswith((".xml", ".rels")):
                part = _STRICT.sub(rb'"http://schemas.openxmlformats.org/\1/2006/', part)
            if entry.filename.endswith(".xml") and "worksheets/" in entry.filename:
                part = _EMPTY_ROW.sub(b"", part)
                has_formulas |= bool(_FORMULA.search(part))
            target.writestr(entry.filename, part)
    return copy.getvalue(), has_formulas


def _areas(content: bytes, title: str) -> tuple[list[Area], list[Area]]:
    with readable(), zipfile.ZipFile(io.BytesIO(content)) as archive:
        *_, part = parts.sheet_named(archive, title)
        tables = parts.tables(archive, part).values()
        totalled = [Area.of(t.attrib["ref"]) for t in tables if t.get("totalsRowCount", "0") != "0"]
        return parts.merged(archive.read(part)), [a._replace(top=a.bottom) for a in totalled]


def _shown_rows(values: Any, sources: Any) -> Iterator[list[str]]:
    with readable():
        rows = _rows(values)
        pairs = zip(rows, _rows(sources), strict=True) if sources else ((r, r) for r in rows)
        yield from itertools.starmap(_shown_row, pairs)


def _rows(sheet: Any) -> Iterator[Sequence[Any]]:
    sheet.reset_dimensions()  # Some programs record a wrong size.
    return sheet.iter_rows()


def _shown_row(cells: Sequence[Any], sources: Sequence[Any]) -> list[str]:
    row = list(map(_shown, cells, sources))
    # Formatting can reach the sheet's last column. A formula that shows nothing still needs room.
    while row and not row[-1] and sources[len(row) - 1].data_type != "f":
        row.pop()
    return row


def _shown(cell: Any, source: Any) -> str:
    shown = _spelt(cell, source)
    is_text, is_formula = isinstance(cell.value, str | None), source.data_type == "f"
    if is_formula or not is_text:
        shown = shown if isinstance(shown, Shown) else Shown(shown)
        shown.stored = None if is_text else (cell.value, cell.number_format)
        shown.is_formula = is_formula
    return shown


def _spelt(cell: Any, source: Any) -> str:
    match value := cell.value:
        case None if source.data_type == "f" and cell.data_type == "n":
            text = str(getattr(source.value, "text", source.value))  # An array formula has one.
            return text if text != "=" and _NO_FORMULA.match(text) else Uncalculated(text)
        case None:
            return ""
        case _ if cell.data_type == "e":  # Such as #N/A.
            return Doubtful(value)
        case bool():
            return str(value).upper()
        case int() | float():
            return _shown_number(value, cell.number_format)
        case datetime.datetime():
            return str(value).removesuffix(" 00:00:00")
        case _:
            from openpyxl.utils.escape import unescape

            return unescape(str(value)).replace("\r\n", "\n")


def _shown_number(value: float, number_format: str) -> str:
    if not (form := _NUMBER_FORMAT.fullmatch(re.sub("_.", "", number_format))):  # "_x" is a space.
        return (str if number_format.lower() in ("general", "@") else Doubtful)(f"{value:.15g}")
    places = len(form["places"] or "")
    width = (value < 0) + len(form["whole"]) + (places and places + 1)
    number = decimal.Decimal(str(value)) * (100 if form["percent"] else 1)
    with decimal.localcontext(rounding=decimal.ROUND_HALF_UP):
        digits = format(number, f"0{width}{',' if form['grouped'] else ''}.{places}f")
    return digits + (form["percent"] or "")
