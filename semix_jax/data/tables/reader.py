"""One reader for every format, chosen by the file's suffix."""

import contextlib
import functools
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from semix_jax.data.tables import delimited, records, table
from semix_jax.data.tables.columns import Hints
from semix_jax.data.tables.rows import Labelled, labelled
from semix_jax.errors import UsageError

MAX_BYTES = 2**30  # Of a file that is held in memory.


def read(path: Path, hints: Hints) -> Labelled:
    with naming(str(path)):
        _check_size(path)
        return labelled(open_table(path, hints, path.suffix), hints)


def from_records(objects: Sequence[Any], hints: Hints, origin: str) -> Labelled:
    with naming(origin):
        return labelled(table.of_records(lambda: enumerate(objects, 1)), hints)


def open_table(path: Path, hints: Hints, suffix: str) -> table.Table:
    text = functools.partial(lines, path, hints)
    match suffix.lower():
        case ".xlsx" | ".xlsm":
            from semix_jax.data.tables import workbook

            return table.of_grid(workbook.grid(path, hints), hints)
        case ".xls" | ".ods" | ".numbers":
            raise UsageError("this format is not read. Save the table as XLSX or CSV.")
        case ".parquet":
            return table.of_records(lambda: records.parquet(path))
        case ".json" | ".jsonl" | ".ndjson":
            if not opening_line(path, hints).lstrip().startswith("["):
                return table.of_records(lambda: records.json_lines(text()))
            _check_size(path)
            array = records.json_array(text())
            return table.of_records(lambda: array)
        case _:
            return delimited.read(text, hints, suffix.lower())


def lines(path: Path, hints: Hints) -> Iterator[str]:
    try:
        with path.open(encoding=hints.encoding) as file:
            yield from (line.removeprefix("\ufeff") for line in file)
    except (UnicodeError, LookupError) as error:
        raise UsageError(
            f"cannot be read as {hints.encoding}. Save it as UTF-8, or name its encoding, as in "
            f"{hints.flag}encoding=cp1252."
        ) from error


def opening_line(path: Path, hints: Hints) -> str:
    """Returns the first line that is not blank, if there is one."""
    return next(filter(str.strip, lines(path, hints)), "").strip(" \n")


@contextlib.contextmanager
def naming(origin: str) -> Iterator[None]:
    try:
        yield
    except UsageError as error:
        raise UsageError(f"{origin}: {error}") from error


def _check_size(path: Path) -> None:
    if not path.is_file():
        raise UsageError("no such file. Check the path.")
    if path.stat().st_size > MAX_BYTES:
        raise UsageError("the file is larger than 1 GiB. Give a sample of it.")
