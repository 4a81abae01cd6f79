"""Excel workbooks, read as their cells are shown.

calamine is much faster than openpyxl, but gives no number formats, so the label 001 would be 1.
"""

import contextlib
import datetime
import decimal
import functools
import io
import re
import warnings
import zipfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import IO, Any

import openpyxl
import openpyxl.utils.escape

from semix_jax.data.tables.columns import Hints, find_header, header_score
from semix_jax.data.tables.rows import Doubtful, Shown
from semix_jax.data.tables.table import EMPTY, Grid, top_rows
from semix_jax.errors import UsageError, first_line

_NUMBER_FORMAT = re.compile(r"(?P<grouped>#,##)?(?P<whole>0+)(\.(?P<places>0+))?(?P<percent>%)?")
_EMPTY_ROW = re.compile(
    rb'<(\w+:|)row r="\d+"[^<>]*+(?:(?<=/)>|>(?:\s*+<\1c[^<>]*+(?:(?<=/)>|></\1c>))*+\s*</\1row>)'
)
_BYTES_AT_ONCE = 2**22


def grid(path: Path, hints: Hints) -> Grid:
    """Returns the one visible sheet that holds a table."""
    content = _without_empty_rows(path)
    with _workbooks(content) as (values, _):
        titles = [sheet.title for sheet in values.worksheets if sheet.sheet_state == "visible"]
    sheets = {title: functools.partial(_sheet_rows, content, title) for title in titles}
    tops = {title: top_rows(sheet) for title, sheet in sheets.items()}
    scores = {
        title: min(header_score(top[find_header(top, hints)], hints), 2 + hints.labelled)
        for title, top in tops.items()
        if top
    }
    best = [title for title, score in scores.items() if score == max(scores.values())]
    if not best:
        raise UsageError(EMPTY)
    if len(best) > 1 and scores[best[0]] >= 2:
        raise UsageError(
            f"the sheets {', '.join(map(repr, best))} each hold a table. "
            "Save the one you mean as a file of its own."
        )
    sheet = sheets[max(best, key=lambda title: len(tops[title]))]
    width = max(map(len, sheet()))
    # In a sheet of one column an empty row has no cells, as in a CSV file of it.
    return lambda: ([*row, *[""] * (width - len(row))] if width > 1 else row for row in sheet())


def _without_empty_rows(path: Path) -> bytes:
    """Copies a workbook without its rows that have a style and no value.

    There can be a million of those, and openpyxl takes many seconds for each pass over them.
    """
    copy = io.BytesIO()
    with (
        path.open("rb") as file,
        _readable(),
        zipfile.ZipFile(file) as source,
        zipfile.ZipFile(copy, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as target,
    ):
        for name in source.namelist():
            with source.open(name) as part, target.open(name, "w", force_zip64=True) as kept:
                _copy_part(part, kept, is_sheet=name.endswith(".xml") and "worksheets/" in name)
    return copy.getvalue()


def _copy_part(part: IO[bytes], kept: IO[bytes], is_sheet: bool) -> None:
    while block := part.read(_BYTES_AT_ONCE):  # A row across two blocks stays, which is harmless.
        kept.write(_EMPTY_ROW.sub(b"", block) if is_sheet else block)


@contextlib.contextmanager
def _workbooks(content: bytes) -> Iterator[list[Any]]:
    """Opens a workbook twice: for its values, and for the formulas that gave them."""
    # openpyxl warns of styles and extensions that have no bearing on the values.
    warnings.filterwarnings("ignore", module="openpyxl")
    with _readable():
        yield [
            openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=computed)
            for computed in (True, False)
        ]


@contextlib.contextmanager
def _readable() -> Iterator[None]:
    try:
        yield
    except Exception as error:  # A damaged workbook fails in zip, XML or openpyxl's own code.
        raise UsageError(
            f"not a readable workbook ({first_line(error)}). Save it again."
        ) from error


def _sheet_rows(content: bytes, title: str) -> Iterator[list[str]]:
    with _workbooks(content) as (values, sources):
        yield from map(_shown_row, _rows(values[title]), _rows(sources[title]))


def _rows(sheet: Any) -> Iterator[Sequence[Any]]:
    sheet.reset_dimensions()  # Some programs record a wrong size.
    return sheet.iter_rows()


def _shown_row(cells: Sequence[Any], sources: Sequence[Any]) -> list[str]:
    row = list(map(_shown, cells, sources))
    while row and not row[-1]:  # Formatting can reach the sheet's last column.
        row.pop()
    return row


def _shown(cell: Any, source: Any) -> str:
    shown = _spelt(cell, source)
    if not isinstance(cell.value, str | None):
        shown = shown if isinstance(shown, Shown) else Shown(shown)
        shown.stored = cell.value, cell.number_format
    return shown


def _spelt(cell: Any, source: Any) -> str:
    match value := cell.value:
        case None:
            # Programs other than spreadsheets save "=) thanks" as a formula with no result.
            is_uncalculated = source.data_type == "f" and cell.data_type == "n"
            return Doubtful(source.value) if is_uncalculated else ""
        case _ if cell.data_type == "e":  # Such as #N/A.
            return Doubtful(value)
        case bool():
            return str(value).upper()
        case int() | float():
            return _shown_number(value, cell.number_format)
        case datetime.datetime():
            return str(value).removesuffix(" 00:00:00")
        case _:
            return openpyxl.utils.escape.unescape(str(value)).replace("\r\n", "\n")


def _shown_number(value: float, number_format: str) -> str:
    if not (form := _NUMBER_FORMAT.fullmatch(re.sub("_.", "", number_format))):  # "_x" is a space.
        return (str if number_format.lower() in ("general", "@") else Doubtful)(f"{value:.15g}")
    places = len(form["places"] or "")
    width = (value < 0) + len(form["whole"]) + (places and places + 1)
    number = decimal.Decimal(str(value)) * (100 if form["percent"] else 1)
    with decimal.localcontext(rounding=decimal.ROUND_HALF_UP):
        digits = format(number, f"0{width}{',' if form['grouped'] else ''}.{places}f")
    return digits + (form["percent"] or "")
