"""The person's sheet in memory: its distinct texts, and a random order of its rows."""

import collections
import contextlib
import hashlib
import itertools
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from semix_jax.classifier.training_set import MAX_ROWS
from semix_jax.data import periods
from semix_jax.data.labels import Text, text_hash
from semix_jax.data.tables import Hints, sheets, unlabelled
from semix_jax.data.tables.meaning.label_cells import is_empty
from semix_jax.data.tables.meaning.own_columns import ORDER
from semix_jax.data.tables.sheets import SheetRow
from semix_jax.data.tables.writing import writer
from semix_jax.errors import UsageError
from semix_jax.page.labels import Labels

_LONGEST_CELL = 500


class Stamp(NamedTuple):
    size: int
    changed: int

    @classmethod
    def of(cls, path: Path) -> "Stamp | None":
        with contextlib.suppress(OSError):
            return cls((found := path.stat()).st_size, found.st_mtime_ns)
        return None


class Source:
    """A text is known by its `text_hash`, so its label outlasts any sorting of the sheet.

    Attributes:
        rows: all of them.
        hashes: each row's.
        order: each row's place among the checks, or 0.
        drawn: the positions of the rows that have a place, in that order.
        first: the position of each text's first row, with the texts in that order too.
        columns: the headers of the columns that are neither text, label nor a model's.
    """

    def __init__(self, path: Path, hints: Hints, seed: int, open_files: contextlib.ExitStack):
        self.path, self._stamp = path, Stamp.of(path)
        opened = open_files.enter_context(unlabelled.checked(str(path), hints, bool(hints.pair)))
        if opened.size > MAX_ROWS:
            raise UsageError(
                f"{path} has {opened.size:,} rows, and the page's limit is {MAX_ROWS:,}. Label a "
                "random sample of it, and give the whole to `semix predict`."
            )
        numbered = list(opened.table.rows())
        table = opened.table._replace(rows=lambda: iter(numbered))
        self.sheet = sheet = sheets.read(
            opened._replace(table=table, hints=opened.hints._replace(labelled=True))
        )
        self.rows: list[SheetRow] = list(sheet.rows())
        if not sheet.has_text.any():
            raise UsageError(f"{path} has no texts. Check which column holds them.")
        self.hashes = [text_hash(row.text) for row in self.rows]
        self.order = sheet.drawn_order(seed) if ORDER in table.own else self._order(seed)
        placed, others = np.flatnonzero(self.order), np.flatnonzero(sheet.has_text)
        self.drawn: list[int] = placed[np.argsort(self.order[placed])].tolist()
        self.first: dict[int, int] = {}
        for at in itertools.chain(self.drawn, others.tolist()):
            self.first.setdefault(self.hashes[at], at)
        used = {sheet.verdict_column}.union(sheet.label_columns, table.own.values(), *sheet.sides)
        self.columns = {
            i: str(name).strip() for i, name in enumerate(table.header) if i not in used
        }

    @property
    def has_pairs(self) -> bool:
        return len(self.sheet.sides) == 2

    @property
    def has_changed(self) -> bool:
        return Stamp.of(self.path) != self._stamp

    def text(self, key: int) -> Text:
        return self.rows[self.first[key]].text

    def checked(self, labels: Labels) -> int:
        """Counts the checks: the answered rows with which the random order starts."""
        gaps = (n for n, at in enumerate(self.drawn) if not labels.is_given(self.hashes[at]))
        return next(gaps, len(self.drawn))

    def shown(self, at: int) -> dict[str, Any]:
        """Returns a row as the page shows it. JavaScript's numbers are too short for a hash."""
        row = self.rows[at]
        cells = [
            [name, str(writer.scalar(row.cells[index]))[:_LONGEST_CELL]]
            for index, name in self.columns.items()
            if not is_empty(row.cells[index])
        ]
        return {"id": str(self.hashes[at]), "row": row.number, "text": row.text, "cells": cells}

    def groups(self, column: int, period: str | None, date_order: str | None) -> list[Any]:
        """Returns each row's value in a column, or the period of its date."""
        if column not in self.columns:
            raise UsageError("The sheet has no such column now. Choose another.")
        cells = [(row.number, row.cells[column]) for row in self.rows]
        if period:
            return periods.of(cells, period, date_order)
        return ["" if is_empty(cell) else writer.scalar(cell) for _, cell in cells]

    def _order(self, seed: int) -> np.ndarray:
        """Ranks rows by a hash, so that they keep their order whatever rows come or go.

        A labels file means other checks if this changes.
        """
        copies, ranks = collections.Counter[int](), {}
        for at in np.flatnonzero(self.sheet.has_text).tolist():
            copies[key := self.hashes[at]] += 1
            ranks[at] = hashlib.sha256(f"{seed} {key} {copies[key]}".encode()).digest()
        order = np.zeros(len(self.rows), int)
        order[sorted(ranks, key=ranks.__getitem__)] = np.arange(1, len(ranks) + 1)
        return order
