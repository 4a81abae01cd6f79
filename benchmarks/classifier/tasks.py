"""A task's labelled, unlabelled and evaluation rows, as `fewshot` reads and alters them."""

import functools
import json
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from semix_jax.data import tables
from semix_jax.data.labels import Row, Text, find_classes, text_key
from semix_jax.data.tables import unlabelled

_PAGE = 2000  # Characters.


class Task:
    def __init__(self, folder: Path, data: Path | None, rows: int):
        self.name, self._folder, self._data = folder.name, folder, data
        first = self.train(0)[0]
        hints = tables.Hints(multi_label=isinstance(first.label, tuple))
        self._pairs = len(first.text) == 2
        self._eval = tables.read(folder / "eval.jsonl", hints).rows
        self.eval = self._eval[:rows]

    def train(self, split: int, size: int = 0) -> list[Row]:
        """Returns a fixed split or, given a size, so many rows at random."""
        if not size:
            return tables.read(self._folder / f"train_{split}.jsonl", tables.Hints()).rows
        order = np.random.default_rng(split).permutation(len(self._rest))
        return [self._rest[at] for at in order[:size]]

    def unlabelled(self, train: Sequence[Row]) -> list[Text]:
        if (path := self._folder / "unlabelled.jsonl").exists():
            return read_texts(path, self._pairs)
        texts = {text_key(row.text) for row in train}
        rows = self.train(0, len(self._rest)) if self._data else []
        return [row.text for row in rows if text_key(row.text) not in texts]

    def with_pages(self, train: Sequence[Row], others: Sequence[Text]) -> list[list[Row]]:
        """Puts a page of the other texts after each training row and each evaluation row."""
        rng = np.random.default_rng(0)

        def longer(row: Row) -> Row:
            page = " ".join(others[at][0] for at in rng.integers(len(others), size=100))
            return row._replace(text=(f"{row.text[0]}\n\n{page[:_PAGE]}",))

        return [list(map(longer, rows)) for rows in (train, self.eval)]

    @functools.cached_property
    def _rest(self) -> list[Row]:
        """All the task's training rows that are not evaluation rows too.

        The file numbers its classes, and a fixed split's rows show which number has which name.
        """
        path = self._data / self.name / "train.jsonl"
        lines = list(map(json.loads, path.read_bytes().splitlines()))
        column = next(name for name in lines[0] if name.endswith("label"))
        rows = list(zip(read_texts(path, self._pairs), (x[column] for x in lines), strict=True))
        ids = {text_key(text): number for text, number in rows}
        votes = Counter((ids.get(text_key(row.text)), row.label) for row in self.train(0))
        names = dict(pair for pair, _ in reversed(votes.most_common()))
        scored = {text_key(row.text) for row in self._eval}
        return [
            Row(at, text, names[number])
            for at, (text, number) in enumerate(rows, 1)
            if text_key(text) not in scored
        ]


def read_texts(path: Path, pairs: bool) -> list[Text]:
    with unlabelled.checked(str(path), tables.Hints(), pairs) as rows:
        return [text for chunk in rows.chunks() for text in chunk.texts]


def with_wrong_labels(rows: Sequence[Row], share: float) -> list[Row]:
    """Gives that share of the rows another class, at random."""
    rng, rows = np.random.default_rng(0), list(rows)
    classes = find_classes(row.label for row in rows)
    for at in rng.permutation(len(rows))[: round(share * len(rows))]:
        others = [label for label in classes if label != rows[at].label]
        rows[at] = rows[at]._replace(label=others[rng.integers(len(others))])
    return rows
