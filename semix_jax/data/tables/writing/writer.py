"""Writes a table row by row. It reads back as it was, and none of its texts is a formula."""

import contextlib
import csv
import itertools
import json
import math
import re
import zipfile
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

from semix_jax.data.tables.cells import Shown
from semix_jax.data.tables.layout.header import Cells
from semix_jax.data.tables.meaning.formulas import guard
from semix_jax.errors import UsageError
from semix_jax.runtime import atomic

_SHEET_ROWS, _SHEET_COLUMNS, _CELL_CHARACTERS = 1_048_576, 16_384, 32_767
_NOT_XML = re.compile("[\0-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")


def is_flat(path: Path) -> bool:
    """Says whether a cell can hold only one plain value."""
    return path.suffix.lower() != ".jsonl"


def check_format(path: Path) -> None:
    if path.suffix.lower() not in _WRITERS:
        raise UsageError(f"{path} names no format. End it with {', '.join(_WRITERS)}.")


def check_room(path: Path, header: Cells, rows: Iterable[Cells]) -> None:
    """Refuses what a workbook would cut, before the long work that `write` would wait for."""
    if path.suffix.lower() == ".xlsx":
        for number, cells in enumerate(itertools.chain([header], rows), 1):
            check_sheet_row(number, cells)


def write(path: Path, header: Sequence[str], rows: Iterable[Cells]) -> None:
    with atomic.file(path) as partial:
        _WRITERS[path.suffix.lower()](partial, header, rows)


def _write_csv(path: Path, header: Sequence[str], rows: Iterable[Cells]) -> None:
    # Without the byte-order mark, Excel misreads every accent.
    with path.open("w", encoding="utf-8-sig", errors="backslashreplace", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(map(guard, header))
        for cells in rows:
            spelt = [json.dumps(c) if isinstance(c, bool) else scalar(c) for c in cells]
            writer.writerow(map(guard, spelt))


def _write_workbook(path: Path, header: Sequence[str], rows: Iterable[Cells]) -> None:
    import openpyxl.writer.excel

    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet("predictions")
    # What openpyxl still has open after a failure prints a traceback when it is collected.
    try:
        for number, cells in enumerate(itertools.chain([header], rows), 1):
            check_sheet_row(number, cells)
            sheet.append([_sheet_cell(sheet, scalar(cell)) for cell in cells])
        with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
            openpyxl.writer.excel.ExcelWriter(book, archive).save()
    except BaseException:
        with contextlib.suppress(Exception):
            sheet.close()
        raise


def check_sheet_row(number: int, cells: Cells) -> None:
    # Excel counts UTF-16 units, so an emoji is two characters.
    longest = max(len(sheet_text(cell).encode("utf-16-le")) // 2 for cell in cells)
    if number > _SHEET_ROWS or len(cells) > _SHEET_COLUMNS or longest > _CELL_CHARACTERS:
        raise UsageError(
            f"Row {number} will not fit in a sheet ({_SHEET_ROWS:,} rows, {_SHEET_COLUMNS:,} "
            f"columns, {_CELL_CHARACTERS:,} characters a cell). Write .csv or .jsonl."
        )


def _sheet_cell(sheet: Any, value: Any) -> Any:
    from openpyxl.cell import WriteOnlyCell

    if isinstance(value, float) and value.is_integer() and abs(value) < 1e15:
        stored = value, "0.0"  # The class 1.0 must not come back as 1.
    elif isinstance(value, Shown) and value.stored:
        stored = value.stored
    elif isinstance(value, float | None) or (isinstance(value, int) and abs(value) < 1e15):
        return value
    else:  # This includes long ids, since a sheet's numbers have 15 digits.
        cell = WriteOnlyCell(sheet, sheet_text(value))
        cell.data_type = "s"
        return cell
    cell = WriteOnlyCell(sheet, stored[0])
    cell.number_format = stored[1]
    return cell


def _write_json_lines(path: Path, header: Sequence[str], rows: Iterable[Cells]) -> None:
    with path.open("w", encoding="utf-8", errors="backslashreplace", newline="\n") as file:
        for cells in rows:
            values = [
                cell if isinstance(cell, list | tuple | dict) else scalar(cell) for cell in cells
            ]
            file.write(_json(dict(zip(header, values, strict=True))) + "\n")


def scalar(cell: Any) -> Any:
    """Returns a plain value, with a list or an object spelt as JSON."""
    if isinstance(cell, float) and not math.isfinite(cell):
        return None
    if isinstance(cell, list | tuple | dict):
        return _json(cell)
    return cell if isinstance(cell, str | int | float | None) else str(cell)


def sheet_text(cell: Any) -> str:
    """Escapes what XML cannot hold, as Excel does."""
    return _NOT_XML.sub(lambda match: f"_x{ord(match[0]):04X}_", str(scalar(cell)))


def _json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, default=str)


_WRITERS: dict[str, Callable[[Path, Sequence[str], Iterable[Cells]], None]] = {
    ".csv": _write_csv,
    ".xlsx": _write_workbook,
    ".jsonl": _write_json_lines,
}
