"""A stand-in for a model, and a person's edits to a sheet."""

import contextlib
import csv
from pathlib import Path
from types import SimpleNamespace

import openpyxl

from semix_jax.classifier.model.settings import Settings
from semix_jax.targets import MultiLabel, SingleLabel


def answer(label, classes=("a", "b"), field="label"):
    chances = {name: 0.8 if name == label else 0.2 / (len(classes) - 1) for name in classes}
    if field == "labels":
        chances = {name: 0.95 if name in (label or ()) else 0.05 for name in classes}
    return {field: label, "confidence": 0.8, "probabilities": chances, "novelty": 0.5}


def stand_in(choose, classes=("a", "b"), field="label"):
    """Takes a function from a text's position and the text to its label."""
    target = (SingleLabel if field == "label" else MultiLabel)(tuple(classes))
    return SimpleNamespace(
        answers=lambda texts, **_: [
            answer(choose(*each), classes, field) for each in enumerate(texts)
        ],
        members=(),
        exits=(),
        reads_pairs=False,
        settings=Settings(),
        target=target,
        evidence=SimpleNamespace(target=target, usual_novelty=()),
        **dict.fromkeys(["check_size", "count_cut", "warn_of_cut"], lambda _: 0),
    )


class Cells:
    def __init__(self, header, *rows):
        self.header, self.rows = header, list(rows)

    def column(self, name):
        return [row[self.header.index(name)] for row in self.rows]

    def type(self, row, name, value):
        self.rows[row][self.header.index(name)] = value

    def rename(self, name, new):
        self.header[self.header.index(name)] = new

    def add(self, name, value):
        self.header.append(name)
        for row in self.rows:
            row.append(value)

    def delete(self, *names):
        for index in sorted(map(self.header.index, names), reverse=True):
            for row in (self.header, *self.rows):
                del row[index]


@contextlib.contextmanager
def edited(path):
    """Gives the cells of a CSV file or a workbook, and then saves them."""
    if (path := Path(path)).suffix == ".csv":
        with path.open(encoding="utf-8-sig", newline="") as file:
            cells = Cells(*csv.reader(file))
        yield cells
        with path.open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows([cells.header, *cells.rows])
        return
    rows = [
        ["" if c is None else c for c in row] for row in openpyxl.load_workbook(path).active.values
    ]
    width = max(index for row in rows for index, cell in enumerate(row, 1) if cell != "")
    yield (cells := Cells(*(row[:width] for row in rows)))
    book = openpyxl.Workbook()
    for row in (cells.header, *cells.rows):
        book.active.append([None if cell == "" else cell for cell in row])
    book.save(path)
