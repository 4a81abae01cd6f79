"""fastText's training files: a text a line, with words such as `__label__spam` among it."""

import functools
import itertools
import re
from collections.abc import Iterator
from pathlib import Path

from semix_jax.data.tables import table
from semix_jax.data.tables.formats import delimited, files
from semix_jax.data.tables.hints import Hints
from semix_jax.data.tables.layout.header import Cells, header_score

LABEL = re.compile(r"(?<!\S)__label__(\S+)\s*", re.IGNORECASE)


def matches(path: Path, hints: Hints) -> bool:
    lines = functools.partial(files.lines, path, hints)
    if not any(map(LABEL.search, itertools.islice(lines(), table.TOP_ROWS))):
        return False
    return header_score(delimited.find_separator(lines, hints)[1], hints) < 3


def read(path: Path, hints: Hints) -> table.Table:
    def rows() -> Iterator[tuple[int, Cells]]:
        for number, line in enumerate(files.lines(path, hints), 1):
            yield number, [LABEL.sub("", line).strip(), LABEL.findall(line) or None]

    return table.Table(["text", "label"], rows)
