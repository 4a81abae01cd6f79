"""Texts to classify: any table, or plain lines, from a file or a pipe."""

import contextlib
import functools
import itertools
import logging
import re
import shutil
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from semix_jax.data.labels import Text
from semix_jax.data.tables import delimited, reader, rows
from semix_jax.data.tables.columns import Cells, Hints, header_score, text_columns
from semix_jax.data.tables.table import Table
from semix_jax.errors import UsageError
from semix_jax.runtime.paths import user_path

_log = logging.getLogger(__name__)
ROWS_AT_ONCE = 4096  # Enough to sort into batches of like length.
_MOST_WORDS_IN_A_NAME = 3  # "Text, call or write to me" is no header.
_TABLE_SUFFIX = re.compile(r"\.([ct]sv|jsonl?|ndjson|parquet|xls[xm]?|ods|numbers)", re.IGNORECASE)
# Neither "[urgent] call me" nor "{name}, hello" does.
_OPENS_JSON = re.compile(r'\[$|(\[\s*)?\{\s*($|"[^"]*"\s*:)')


class Chunk(NamedTuple):
    numbers: list[int]
    texts: list[Text]
    cells: list[Cells]  # All those of each row.


class Unlabelled(NamedTuple):
    table: Table
    columns: list[int]  # Those of the text.
    size: int

    def chunks(self) -> Iterator[Chunk]:
        remaining = self.table.rows()
        while chunk := list(itertools.islice(remaining, ROWS_AT_ONCE)):
            texts = [rows.text_of([cells[i] for i in self.columns], n) for n, cells in chunk]
            yield Chunk([number for number, _ in chunk], texts, [cells for _, cells in chunk])


@contextlib.contextmanager
def checked(name: str, hints: Hints, pairs: bool) -> Iterator[Unlabelled]:
    """Reads the file through once, so that a fault in it shows before any long work.

    The name `-` is standard input.
    """
    with _rereadable(name) as path:
        with reader.naming("standard input" if name == "-" else name):
            table = _open(path, hints._replace(labelled=False), pairs)
            source = Unlabelled(table, text_columns(table.header, hints), 0)
            source = source._replace(size=sum(len(chunk.texts) for chunk in source.chunks()))
        if (first := next(table.rows(), (1,))[0]) > 1:  # A text may have passed for the header.
            names = " and ".join(repr(table.header[column]) for column in source.columns)
            _log.info("Reading the texts under %s, from row %d on.", names, first)
        yield source


@contextlib.contextmanager
def _rereadable(name: str) -> Iterator[Path]:
    path = user_path(name)
    if name != "-" and path.is_file():
        yield path
        return
    if name != "-" and (path.is_dir() or not path.exists()):
        raise UsageError(f"{name}: no such file. Check the path.")
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder) / "piped"
        with sys.stdin.buffer if name == "-" else path.open("rb") as pipe, copy.open("wb") as file:
            shutil.copyfileobj(pipe, file)
        yield copy


def _open(path: Path, hints: Hints, pairs: bool) -> Table:
    if _TABLE_SUFFIX.fullmatch(path.suffix):
        return reader.open_table(path, hints, path.suffix)
    opening = reader.opening_line(path, hints)
    if _OPENS_JSON.match(opening):
        return reader.open_table(path, hints, ".json")
    # Plain lines may hold a known name anywhere, so it counts only on the first.
    _, first = delimited.find_separator(lambda: iter([opening]), hints)
    _, header = delimited.find_separator(functools.partial(reader.lines, path, hints), hints)
    is_terse = all(len(cell.split()) <= _MOST_WORDS_IN_A_NAME for cell in first)
    opens_with_header = is_terse and header_score(first, hints) >= 2
    if hints.text or opens_with_header or header_score(header, hints) == 3:
        return reader.open_table(path, hints, ".csv")
    return Table(["text", "text_pair"][: 1 + pairs], functools.partial(_lines, path, hints, pairs))


def _lines(path: Path, hints: Hints, pairs: bool) -> Iterator[tuple[int, Cells]]:
    for number, line in enumerate(reader.lines(path, hints), 1):
        line = line.removesuffix("\n")
        cells = (line if line.strip() else "\t").split("\t") if pairs else [line]
        if len(cells) != 1 + pairs:
            raise UsageError(
                f"line {number} is not two texts with a tab between them, and the model reads "
                "pairs. Add the tab, or give a table with a header."
            )
        yield number, cells
