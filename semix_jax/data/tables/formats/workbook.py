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

from semix_jax.data.tables import table
from semix_jax.data.tables.cells import Doubtful, Shown
from semix_jax.data.tables.header import (
    TEXTS,
    Cells,
    find_header,
    header_key,
    header_score,
    is_blank,
    names_label,
)
from semix_jax.data.tables.hints import Hints
from semix_jax.errors import UsageError, first_line

_NUMBER_FORMAT = re.compile(r"(?P<grouped>#,##)?(?P<whole>0+)(\.(?P<places>0+))?(?P<percent>%)?")
_EMPTY_ROW = re.compile(
    rb'<(\w+:|)row r="\d+"[^<>]*+(?:(?<=/)>|>(?:\s*+<\1c[^<>]*+(?:(?<=/)>|></\1c>))*+\s*</\1row>)'
)
_BYTES_AT_ONCE = 2**22


def read(path: Path, hints: Hints) -> table.Table:
    content = _without_empty_rows(path)
    with _workbooks(content) as (values, _):
        states = {sheet.title: sheet.sheet_state for sheet in values.worksheets}
    sheets = {title: functools.partial(_sheet_rows, content, title) for title in states}
    tops = {title: top for title, sheet in sheets.items() if any(top := table.top_rows(sheet))}
    if hints.sheet:
        chosen = _named_sheet(list(sheets), hints.sheet)
    elif hints.usual.sheet and header_key(hints.usual.sheet) in map(header_key, tops):
        chosen = _named_sheet(list(tops), hints.usual.sheet)
    else:
        chosen = _only_table({t: top for t, top in tops.items() if states[t] == "visible"}, hints)
    width = max(map(len, sheets[chosen]()), default=0)

    def grid() -> Iterator[Cells]:
        # In a sheet of one column an empty row has no cells, as in a CSV file of it.
        return (
            [*row, *[""] * (width - len(row))] if width > 1 else row for row in sheets[chosen]()
        )

    left_out = [f"sheet {title!r}" for title in tops if title != chosen]
    return table.of_grid(grid, hints)._replace(left_out=left_out, sheet=(path, chosen))


def _named_sheet(titles: list[str], name: str) -> str:
    for title in titles:
        if header_key(title) == header_key(name):
            return title
    raise UsageError(f"no sheet is called {name!r}. Choose from {', '.join(map(repr, titles))}.")


def _only_table(tops: dict[str, list[Cells]], hints: Hints) -> str:
    """Takes each sheet's top rows, and returns the title of the one that holds the table."""
    if not tops:
        raise UsageError(table.EMPTY)
    tops = {title: top[find_header(top, hints) :] for title, top in tops.items()}
    tops = {title: top for title, top in tops.items() if not _is_legend(top, hints)} or tops
    scores = {t: min(header_score(top[0], hints), 2 + hints.labelled) for t, top in tops.items()}
    best = max(tops, key=lambda title: (scores[title], len(tops[title])))
    rivals = [
        title
        for title, (header, *_) in tops.items()
        if scores[title] == scores[best] >= 2
        or (hints.labelled and len(header) > 1 and names_label(header, hints))
        or title == best
    ]
    if len(rivals) > 1:
        raise UsageError(
            f"the sheets {', '.join(map(repr, rivals))} each hold a table. Name one with --sheet, "
            "or put the rows that you mean in a workbook of one sheet."
        )
    return best


def _is_legend(top: list[Cells], hints: Hints) -> bool:
    """Recognises a sheet that lists each class once, to describe or count it."""
    header, *rows = top
    firsts = [header_key(row[0]) for row in rows if row and not is_blank(row[0])]
    has_texts = not set(map(header_key, header)).isdisjoint(TEXTS)
    return names_label(header[:1], hints) and len(set(firsts)) == len(firsts) and not has_texts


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
    import openpyxl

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
    # Formatting can reach the sheet's last column. A formula that shows nothing still needs room.
    while row and not row[-1] and sources[len(row) - 1].data_type != "f":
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
