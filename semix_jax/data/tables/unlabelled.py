"""Texts to classify: any table, or plain lines, from a file or a pipe."""

import collections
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
from semix_jax.data.tables import reader
from semix_jax.data.tables.cells import joined_text
from semix_jax.data.tables.formats import delimited, fasttext, files, unread
from semix_jax.data.tables.hints import Hints
from semix_jax.data.tables.layout.header import Cells, header_score
from semix_jax.data.tables.meaning import columns
from semix_jax.data.tables.table import Table
from semix_jax.errors import UsageError
from semix_jax.runtime.paths import user_path

_log = logging.getLogger(__name__)
ROWS_AT_ONCE = 4096  # Enough to sort into batches of like length.
_MOST_NAMED = 10
_MOST_WORDS_IN_A_NAME = 3  # "Text, call or write to me" is no header.
# Neither "[urgent] call me" nor "{name}, hello" opens JSON.
_OPENS_JSON = re.compile(r'\[$|(\[\s*)?\{\s*($|"[^"]*"\s*:)')


class Chunk(NamedTuple):
    numbers: list[int]
    texts: list[Text]
    cells: list[Cells]  # All those of each row.


class Unlabelled(NamedTuple):
    table: Table
    columns: list[list[int]]  # Those of the text, and those of any second text.
    size: int
    hints: Hints
    name: str  # For messages.

    def chunks(self) -> Iterator[Chunk]:
        remaining = self.table.rows()
        while chunk := list(itertools.islice(remaining, ROWS_AT_ONCE)):
            texts = [joined_text(cells, self.columns, number) for number, cells in chunk]
            yield Chunk([number for number, _ in chunk], texts, [cells for _, cells in chunk])


@contextlib.contextmanager
def checked(name: str, hints: Hints, pairs: bool) -> Iterator[Unlabelled]:
    """Reads the file through once, so that a fault in it shows before any long work.

    The name `-` is standard input.
    """
    with contextlib.ExitStack() as stack:
        with files.naming(origin := "standard input" if name == "-" else name):
            path = stack.enter_context(_rereadable(name))
            table = _open(path, hints := hints._replace(labelled=False), pairs)
            sides = columns.text_columns(table, columns.with_usual(table, hints))
            source = Unlabelled(table, sides, 0, hints, origin)
            source = source._replace(size=sum(len(chunk.texts) for chunk in source.chunks()))
        if (first := next(table.rows(), (1,))[0]) > 1:  # A text may have passed for the header.
            names = " and ".join(repr(table.header[i]) for side in source.columns for i in side)
            _log.info("Reading the texts under %s, from row %d on.", names, first)
        if table.left_out:
            _log.info("Left out: %s.", ", ".join(table.left_out[:_MOST_NAMED]))
        yield source


@contextlib.contextmanager
def _rereadable(name: str) -> Iterator[Path]:
    path = user_path(name)
    if name != "-" and (path.is_file() or path.is_dir() or not path.exists()):
        with files.unpacked(path) as source:
            yield source
        return
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder) / "piped"
        with sys.stdin.buffer if name == "-" else path.open("rb") as pipe, copy.open("wb") as file:
            shutil.copyfileobj(pipe, file)
        yield copy


def _open(path: Path, hints: Hints, pairs: bool) -> Table:
    if path.is_dir() or path.suffix.lower() in reader.READERS:
        return reader.open_table(path, hints, path.suffix)
    unread.check(path)
    if fasttext.LABEL.match(opening := files.opening_line(path, hints)):
        return fasttext.read(path, hints)
    if _OPENS_JSON.match(opening):
        return reader.open_table(path, hints, ".json")
    if hints.text or _opens_with_header(path, hints, pairs):
        return reader.open_table(path, hints, ".csv")
    _, header = delimited.find_separator(functools.partial(files.lines, path, hints), hints)
    if header_score(header, hints) >= 2:
        _log.info("Reading each line as a text. If there is a header, give --text_column.")
    return Table(["text", "text_pair"][: 1 + pairs], functools.partial(_lines, path, hints, pairs))


def _opens_with_header(path: Path, hints: Hints, pairs: bool) -> bool:
    """Tells a table from plain lines, the first of which may be `Review` or `Review, please`."""
    opening = files.opening_line(path, hints)
    _, cells = delimited.find_separator(lambda: iter([opening]), hints)
    score = header_score(cells, hints)
    is_prose = re.search("[,;] ", opening) or any(
        len(cell.split()) > _MOST_WORDS_IN_A_NAME for cell in cells
    )
    if len(cells) < 2 or score < 2 or (is_prose and score < 3):
        return False
    try:
        table = reader.open_table(path, hints, ".csv")
        collections.deque(table.rows(), maxlen=0)  # Every row must have the header's width.
        sides = columns.text_columns(table, columns.with_usual(table, hints))
        return table.header == cells and len(sides) >= 1 + pairs
    except UsageError:
        return score == 3 and not is_prose  # A table with a fault, which the caller will name.


def _lines(path: Path, hints: Hints, pairs: bool) -> Iterator[tuple[int, Cells]]:
    for number, line in enumerate(files.lines(path, hints), 1):
        line = line.removesuffix("\n")
        cells = (line if line.strip() else "\t").split("\t") if pairs else [line]
        if len(cells) != 1 + pairs:
            raise UsageError(
                f"line {number} is not two texts with a tab between them, and the model reads "
                "pairs. Add the tab, or give a table with a header."
            )
        yield number, cells
