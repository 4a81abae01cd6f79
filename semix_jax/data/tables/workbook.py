"""Excel workbooks, read as their cells are shown."""

import datetime
import decimal
import re
import warnings
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import openpyxl
import openpyxl.utils.escape

from semix_jax.data.tables.columns import ColumnNames, Grid, find_header, header_score
from semix_jax.data.tables.rows import Doubtful
from semix_jax.errors import UsageError, first_line

_NUMBER_FORMAT = re.compile(r"(?P<grouped>#,##)?(?P<whole>0+)(\.(?P<places>0+))?(?P<percent>%)?")


def grid(path: Path, names: ColumnNames) -> Grid:
    """Returns the one visible sheet that holds a table."""
    try:
        sheets = {title: rows for title, rows in _visible_sheets(path).items() if rows}
    except Exception as error:  # A damaged workbook fails in zip, XML or openpyxl's own code.
        raise UsageError(
            f"not a readable workbook ({first_line(error)}). Save it again."
        ) from error
    tables = [
        title
        for title, rows in sheets.items()
        if header_score(rows[find_header(rows, names)], names) == 2
    ]
    if len(tables) > 1:
        raise UsageError(
            f"the sheets {', '.join(map(repr, tables))} each hold a table. "
            "Save the one you mean as a file of its own."
        )
    return sheets[tables[0]] if tables else max(sheets.values(), key=len, default=[])


def _visible_sheets(path: Path) -> dict[str, Grid]:
    sheets: dict[str, Grid] = {}
    # openpyxl warns of styles and extensions that have no bearing on the values.
    with path.open("rb") as file, warnings.catch_warnings(action="ignore"):
        values, sources = (
            openpyxl.load_workbook(file, read_only=True, data_only=computed).worksheets
            for computed in (True, False)
        )
        for sheet, source in zip(values, sources, strict=True):
            if sheet.sheet_state == "visible":
                rows = list(map(_shown_row, _rows(sheet), _rows(source)))
                width = max(map(len, rows), default=0)
                sheets[sheet.title] = [row and row + [""] * (width - len(row)) for row in rows]
    return sheets


def _rows(sheet: Any) -> Iterator[Sequence[Any]]:
    sheet.reset_dimensions()  # Some programs record a wrong size.
    return sheet.iter_rows()


def _shown_row(cells: Sequence[Any], sources: Sequence[Any]) -> list[str]:
    row = list(map(_shown, cells, sources))
    while row and not row[-1]:  # Formatting can reach the sheet's last column.
        row.pop()
    return row


def _shown(cell: Any, source: Any) -> str:
    match value := cell.value:
        case None:
            # Programs other than spreadsheets save "=) thanks" as a formula with no result.
            is_uncalculated = source.data_type == "f" and cell.data_type == "n"
            return Doubtful(source.value) if is_uncalculated else ""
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
