"""One reader for every format, chosen by the file's suffix."""

import contextlib
import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from semix_jax.data.tables import delimited
from semix_jax.data.tables.columns import ColumnNames, Grid, find_header, is_blank
from semix_jax.data.tables.rows import Row, labelled_rows
from semix_jax.errors import UsageError, first_line

MAX_BYTES = 2**30
_EMPTY = "the file is empty. Add a header and labelled rows."


def read(path: Path, names: ColumnNames, encoding: str = "utf-8") -> list[Row]:
    with _naming(str(path)):
        if not path.is_file():
            raise UsageError("no such file. Check the path.")
        if path.stat().st_size > MAX_BYTES:
            raise UsageError("the file is larger than 1 GiB. Give a sample of it.")
        match path.suffix.lower():
            case ".xlsx" | ".xlsm":
                from semix_jax.data.tables import workbook

                return _from_grid(workbook.grid(path, names), names)
            case ".xls" | ".ods" | ".numbers":
                raise UsageError("this format is not read. Save the table as XLSX or CSV.")
            case ".parquet":
                return _from_records(_parquet_records(path), names)
            case ".json" | ".jsonl" | ".ndjson":
                return _from_records(_json_records(_decode(path, encoding)), names)
            case _:
                return _from_grid(delimited.grid(_decode(path, encoding), names), names)


def from_records(records: Sequence[Any], names: ColumnNames, origin: str) -> list[Row]:
    with _naming(origin):
        return _from_records(records, names)


@contextlib.contextmanager
def _naming(origin: str) -> Iterator[None]:
    try:
        yield
    except UsageError as error:
        raise UsageError(f"{origin}: {error}") from error


def _decode(path: Path, encoding: str) -> str:
    try:
        content = path.read_text(encoding).removeprefix("\ufeff")
    except (UnicodeError, LookupError) as error:
        raise UsageError(
            f"cannot be read as {encoding}. Save it as UTF-8, or name its encoding, as in "
            "--config.data.encoding=cp1252."
        ) from error
    if not content.strip():
        raise UsageError(_EMPTY)
    return content


def _from_grid(grid: Grid, names: ColumnNames) -> list[Row]:
    if all(is_blank(cell) for row in grid for cell in row):
        raise UsageError(_EMPTY)
    header = find_header(grid, names)
    return labelled_rows(list(grid[header]), grid[header + 1 :], header + 2, names)


def _from_records(records: Sequence[Any], names: ColumnNames) -> list[Row]:
    for number, record in enumerate(records, 1):
        if not isinstance(record, dict):
            raise UsageError(f'row {number} is not an object like {{"text": ..., "label": ...}}.')
    header = list(dict.fromkeys(key for record in records for key in record))
    if not header:
        raise UsageError(_EMPTY)
    return labelled_rows(header, [[row.get(key) for key in header] for row in records], 1, names)


def _json_records(content: str) -> list[Any]:
    """Reads an array of objects, or one object a line."""
    if content.lstrip().startswith("["):
        return _parse_json(content, first_line_number=1)
    # Not splitlines(), which also breaks at U+2028 inside a text.
    lines = enumerate(content.split("\n"), 1)
    return [_parse_json(line, number) if line.strip() else {} for number, line in lines]


def _parse_json(content: str, first_line_number: int) -> Any:
    try:
        return json.loads(content)
    except (ValueError, RecursionError) as error:
        line = first_line_number + getattr(error, "lineno", 1) - 1
        raise UsageError(
            f"line {line} is not valid JSON ({getattr(error, 'msg', first_line(error))}). "
            "Give an array of objects, or one object a line."
        ) from error


def _parquet_records(path: Path) -> list[Any]:
    import pyarrow.parquet

    try:
        return pyarrow.parquet.read_table(path).to_pylist()
    except pyarrow.ArrowException as error:
        raise UsageError(
            f"not readable as Parquet ({first_line(error)}). Save it again."
        ) from error
