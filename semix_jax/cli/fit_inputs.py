"""The files that `semix fit` reads."""

import argparse
import contextlib
import itertools
import logging
from collections.abc import Iterable, Iterator
from pathlib import Path

from semix_jax.cli import reading
from semix_jax.data import merging, pool, tables
from semix_jax.data.labels import Label, Row, Text, find_classes, label_key
from semix_jax.data.tables import unlabelled
from semix_jax.data.tables.unlabelled import Unlabelled
from semix_jax.errors import UsageError

_log = logging.getLogger(__name__)


class FitInputs:
    """Reads the labelled files, and checks the unlabelled ones, which stay open in `open_files`.

    The flags name the columns and the sheet of the first file. A later file is read by the same
    names if it has them, and else by the usual rules.

    Attributes:
        rows: those of all the files. Of two files that label a text, the later wins.
        headers: for the model to remember. `reading.hints_for` reads them.
    """

    def __init__(
        self, arguments: argparse.Namespace, classes: list[Label], open_files: contextlib.ExitStack
    ):
        self.rows: list[Row] = []
        self.headers: list[list[str]] | None = None
        self._hints = reading.hints(arguments)._replace(classes=tuple(classes))
        self._open_files, self._sides = open_files, 0
        self._texts: list[Iterable[Text]] = []
        for path in arguments.files:
            try:
                self._add_labelled(path)
            except tables.NoLabels as error:
                if not classes:
                    raise UsageError(
                        f"{error} If it has no labels, name the classes with --classes, or give "
                        "it as --unlabelled beside a labelled file."
                    ) from error
                _check_no_classes(path, self._add_unlabelled(str(path)), classes)
            except UsageError as error:
                if path.suffix.lower() != ".txt" or not path.is_file():
                    raise
                raise UsageError(f"{error} If each line is a text, use --unlabelled.") from error
        for name in arguments.unlabelled or ():
            reading.check_not_terminal(name)
            self._add_unlabelled(name)

    def unlabelled(self) -> Iterator[Text]:
        return itertools.chain.from_iterable(self._texts)

    def _add_labelled(self, path: Path) -> None:
        found = tables.read(path, self._hints)
        columns = ", ".join(map(repr, found.columns))
        _log.info("%s: %d labelled row(s), in the columns %s.", path, len(found.rows), columns)
        reading.print_notes(found, self._hints)
        self._note_columns(str(path), len(found.columns) - 1, found.sides)
        self.rows, changed = merging.later_wins(self.rows, found.rows)
        if changed:
            _log.info("%s changes the labels of %d text(s) of earlier files.", path, changed)
        self._texts.append(found.unlabelled)
        # A few rows cannot show whether `food, price` is one class or two, but the classes can.
        known = find_classes([*self._hints.classes, *(row.label for row in found.rows)])
        self._hints = self._hints._replace(classes=known)

    def _add_unlabelled(self, name: str) -> Unlabelled:
        opened = unlabelled.checked(name, self._hints, pairs=self._sides == 2)
        source = self._open_files.enter_context(opened)
        name = source.name
        _log.info("%s: %d row(s), read as unlabelled.", name, source.size)
        self._note_columns(name, len(source.columns), source.table.headers_of(source.columns))
        self._texts.append(text for chunk in source.chunks() for text in chunk.texts)
        return source

    def _note_columns(self, name: str, sides: int, headers: list[list[str]]) -> None:
        if not self._sides:
            hints = self._hints
            if headers:
                self.headers = [*headers, [hints.label]] if hints.label else headers
            elif hints.texts:  # Columns' numbers hold for other files that have no header.
                headers = [list(hints.texts), *([[hints.pair]] if hints.pair else [])]
            usual = tables.Usual(headers, hints.label, hints.sheet)
            self._hints = hints._replace(text=None, pair=None, label=None, sheet=None, usual=usual)
        self._sides = self._sides or sides
        if sides != self._sides:
            raise UsageError(
                f"{name} holds {pool.KINDS[sides]}, and the files before it hold "
                f"{pool.KINDS[self._sides]}. Give {pool.KINDS[self._sides]} in every file."
            )


def _check_no_classes(path: Path, source: Unlabelled, classes: list[Label]) -> None:
    """Refuses a table that passed for unlabelled only because its labels' header is unknown."""
    table, names = source.table, set(map(label_key, classes))
    others = set(range(len(table.header))).difference(table.own.values(), *source.columns)
    for number, cells in table.rows():
        for index in others:
            if isinstance(cells[index], str) and label_key(cells[index]) in names:
                raise UsageError(
                    f"{path}: row {number} names a class under {table.header[index]!r}. If that "
                    "column holds labels, name it with --label_column. If not, give the file as "
                    "--unlabelled."
                )
