"""Writing a table row by row. No spreadsheet will take its text for a formula."""

import csv
import json
import math
import re
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

from semix_jax.data.tables.columns import Cells
from semix_jax.data.tables.rows import Shown
from semix_jax.errors import UsageError
from semix_jax.runtime import atomic

_SHEET_ROWS, _SHEET_COLUMNS, _CELL_CHARACTERS = 1_048_576, 16_384, 32_767
_FORMULA = re.compile(r"(?!-\d+([.,]\d+)?\Z)(\s*[=+\-@]|[\t\r])")  # A negative number is none.
_NOT_XML = re.compile("[\0-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")


def is_flat(path: Path) -> bool:
    """Says whether a cell can hold only one plain value."""
    return path.suffix.lower() != ".jsonl"


def check_destination(path: Path, overwrite: bool) -> None:
    if path.suffix.lower() not in _WRITERS:
        raise UsageError(f"{path} names no format. End it with {', '.join(_WRITERS)}.")
    atomic.check_free(path, overwrite)


def check_room(path: Path, header: Cells, rows: Iterable[Cells]) -> None:
    """Refuses what a workbook would cut."""
    if path.suffix.lower() != ".xlsx":
        return
    for number, cells in enumerate(rows, 2):
        longest = max(len(_sheet_text(cell)) for cell in cells)
        if number > _SHEET_ROWS or len(header) > _SHEET_COLUMNS or longest > _CELL_CHARACTERS:
            raise UsageError(
                f"Row {number} will not fit in a sheet ({_SHEET_ROWS:,} rows, {_SHEET_COLUMNS:,} "
                f"columns, {_CELL_CHARACTERS:,} characters a cell). Write .csv or .jsonl."
            )


def alters(path: Path, text: str) -> bool:
    """Says whether the text would read back with the mark that keeps it from being a formula."""
    return path.suffix.lower() == ".csv" and bool(_FORMULA.match(text))


def write(path: Path, header: Sequence[str], rows: Iterable[Cells]) -> None:
    with atomic.file(path) as partial:
        _WRITERS[path.suffix.lower()](partial, header, rows)


def _write_csv(path: Path, header: Sequence[str], rows: Iterable[Cells]) -> None:
    def guarded(cells: Cells) -> Cells:
        return [f"'{c}" if isinstance(c, str) and _FORMULA.match(c) else c for c in cells]

    # Without the byte-order mark, Excel misreads every accent.
    with path.open("w", encoding="utf-8-sig", errors="backslashreplace", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(guarded(header))
        for cells in rows:
            spelt = [json.dumps(c) if isinstance(c, bool) else _scalar(c) for c in cells]
            writer.writerow(guarded(spelt))


def _write_workbook(path: Path, header: Sequence[str], rows: Iterable[Cells]) -> None:
    import openpyxl.cell

    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet("predictions")

    def typed(value: Any) -> Any:
        if isinstance(value, Shown) and value.stored:
            cell = openpyxl.cell.WriteOnlyCell(sheet, value.stored[0])
            cell.number_format = value.stored[1]
            return cell
        # A sheet's numbers have 15 digits, and ids often have more.
        if (
            value is None
            or isinstance(value, float)
            or (isinstance(value, int) and abs(value) < 1e15)
        ):
            return value
        cell = openpyxl.cell.WriteOnlyCell(sheet, _sheet_text(value))
        cell.data_type = "s"
        return cell

    sheet.append(list(map(typed, header)))
    for cells in rows:
        sheet.append([typed(_scalar(cell)) for cell in cells])
    book.save(path)


def _write_json_lines(path: Path, header: Sequence[str], rows: Iterable[Cells]) -> None:
    with path.open("w", encoding="utf-8", errors="backslashreplace", newline="\n") as file:
        for cells in rows:
            values = [cell if isinstance(cell, list | dict) else _scalar(cell) for cell in cells]
            file.write(_json(dict(zip(header, values, strict=True))) + "\n")


def _scalar(cell: Any) -> Any:
    if isinstance(cell, float) and not math.isfinite(cell):
        return None
    if isinstance(cell, list | dict):
        return _json(cell)
    return cell if isinstance(cell, str | int | float | None) else str(cell)


def _sheet_text(cell: Any) -> str:
    return _NOT_XML.sub(lambda match: f"_x{ord(match[0]):04X}_", str(_scalar(cell)))


def _json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, default=str)


_WRITERS: dict[str, Callable[[Path, Sequence[str], Iterable[Cells]], None]] = {
    ".csv": _write_csv,
    ".xlsx": _write_workbook,
    ".jsonl": _write_json_lines,
}
