"""A JSON array of objects, or JSON Lines. The objects are numbered from 1."""

import functools
import json
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

from semix_jax.data.tables import table
from semix_jax.data.tables.formats import files
from semix_jax.data.tables.hints import Hints
from semix_jax.data.tables.meaning import label_studio
from semix_jax.errors import UsageError, first_line


def read(path: Path, hints: Hints) -> table.Table:
    records: Callable[[], Iterable[tuple[int, Any]]] = functools.partial(_lines, path, hints)
    if files.opening_line(path, hints).lstrip().startswith("["):
        files.check_size(path.stat().st_size)
        array = _parse("".join(files.lines(path, hints)), first_line_number=1)
        records = functools.partial(enumerate, array, 1)
    if label_studio.is_task(next((record for _, record in records()), None)):
        return label_studio.read(records(), hints)
    return table.of_records(records)


def _lines(path: Path, hints: Hints) -> Iterator[tuple[int, Any]]:
    for number, line in enumerate(files.lines(path, hints), 1):
        if line.strip():
            yield number, _parse(line.rstrip(), number)


def _parse(content: str, first_line_number: int) -> Any:
    try:
        return json.loads(content)
    except (ValueError, RecursionError) as error:
        line = first_line_number + getattr(error, "lineno", 1) - 1
        raise UsageError(
            f"line {line} cannot be read ({getattr(error, 'msg', first_line(error))}). "
            "Give a JSON array of objects, or one object a line."
        ) from error
