"""Files of objects: JSON, JSON Lines and Parquet. Each reader numbers them from 1."""

import json
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from semix_jax.errors import UsageError, first_line


def json_array(lines: Iterable[str]) -> list[tuple[int, Any]]:
    return list(enumerate(_parse("".join(lines), first_line_number=1), 1))


def json_lines(lines: Iterable[str]) -> Iterator[tuple[int, Any]]:
    for number, line in enumerate(lines, 1):
        if line.strip():
            yield number, _parse(line.rstrip(), number)


def parquet(path: Path) -> Iterator[tuple[int, Any]]:
    import pyarrow.parquet

    try:
        with pyarrow.parquet.ParquetFile(path) as file:
            batches = file.iter_batches(batch_size=1024)
            yield from enumerate((row for batch in batches for row in batch.to_pylist()), 1)
    except (pyarrow.ArrowException, OverflowError) as error:
        raise UsageError(
            f"not readable as Parquet ({first_line(error)}). Save it again."
        ) from error


def _parse(content: str, first_line_number: int) -> Any:
    try:
        return json.loads(content)
    except (ValueError, RecursionError) as error:
        line = first_line_number + getattr(error, "lineno", 1) - 1
        raise UsageError(
            f"line {line} cannot be read ({getattr(error, 'msg', first_line(error))}). "
            "Give a JSON array of objects, or one object a line."
        ) from error
