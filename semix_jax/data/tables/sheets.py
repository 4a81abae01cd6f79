"""A table with the person's labels in it, told apart from whatever a model wrote."""

import array
import dataclasses
import logging
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from semix_jax.data.labels import Labelling, Text, find_classes, label_key, labels_of
from semix_jax.data.tables.cells import joined_text
from semix_jax.data.tables.formats import files
from semix_jax.data.tables.hints import Hints
from semix_jax.data.tables.layout.header import Cells, header_key
from semix_jax.data.tables.meaning import checks, columns, edits, own_columns, verdicts
from semix_jax.data.tables.meaning.answers import answer_in, number_in
from semix_jax.data.tables.meaning.label_cells import is_empty
from semix_jax.data.tables.meaning.labelling import labellings
from semix_jax.data.tables.meaning.own_columns import FINAL, ORDER, PREDICTION, RECORD
from semix_jax.data.tables.meaning.records import Origin, Record
from semix_jax.data.tables.table import Table
from semix_jax.data.tables.unlabelled import ROWS_AT_ONCE, Unlabelled
from semix_jax.errors import UsageError

_log = logging.getLogger(__name__)
_LAST_PLACE = 2**53


class SheetRow(NamedTuple):
    number: int
    text: Text
    label: Labelling | None  # The person's.
    is_picked: bool  # This and the next are as in `Row`.
    is_check: bool
    check_order: int | None
    cells: Cells


@dataclasses.dataclass(frozen=True)
class Sheet:
    """Holds the labels, and reads the rest anew on each pass.

    Attributes:
        table: its cells.
        sides: the columns of the text, and those of any second text.
        label_columns: the person's. There may be none.
        verdict_column: one that says whether those are right.
        hints: with the usual names that the table has.
        labels: the person's, by row number.
        typed_over: the rows whose label was typed over an answer, and is not in those columns.
        origins: what is known of a label, by row number.
        replaceable: those of `table.own` that hold nothing of the person's.
        numbers: each row's.
        has_text: for each row.
        order: each row's place in the check order as it was drawn, or 0.
        checked: how many of those places are checks.
        notes: for the user.
    """

    table: Table
    sides: list[list[int]]
    label_columns: list[int]
    verdict_column: int | None
    hints: Hints
    labels: dict[int, Labelling]
    typed_over: set[int]
    origins: dict[int, Origin]
    replaceable: dict[str, int]
    numbers: np.ndarray
    has_text: np.ndarray
    order: np.ndarray
    checked: int
    notes: list[str]

    def rows(self) -> Iterator[SheetRow]:
        for (number, cells), place in zip(self.table.rows(), map(int, self.order), strict=True):
            label, origin = self.labels.get(number), self.origins.get(number)
            is_drawn = self.hints.random_labels and origin != Origin.SUGGESTED
            is_check = label is not None and (is_drawn or 0 < place <= self.checked)
            is_picked = label is not None and not is_check and origin != Origin.UNAIDED
            text = joined_text(cells, self.sides, number)
            yield SheetRow(number, text, label, is_picked, is_check, place or None, cells)

    def column(self, name: str) -> int:
        """Returns the index in `SheetRow.cells` of the column with this header."""
        return columns.index_of(name, self.table)

    def drawn_order(self, seed: int) -> np.ndarray:
        """Returns `order` with no gaps, and with a place for each row that a check can be."""
        suggested = [number for number, own in self.origins.items() if own == Origin.SUGGESTED]
        is_drawn = self.has_text & ~np.isin(self.numbers, suggested)
        return checks.refreshed(self.order, is_drawn, np.isin(self.numbers, [*self.labels]), seed)


def read(source: Unlabelled) -> Sheet:
    """Takes any table that `unlabelled.checked` has opened. It need have no labels."""
    with files.naming(source.name):
        labels = _label_columns(source.table, columns.with_usual(source.table, source.hints))
        sheet = of(source.table, source.columns, labels, source.hints)
    known = set(map(label_key, source.hints.classes))
    found = set(map(label_key, find_classes(sheet.labels.values())))
    if labels and known and found and found.isdisjoint(known):
        _log.warning(
            "Warning: no label under %r is a class of the model. If that column holds something "
            "else, name another or a new one with --label_column.",
            source.table.header[labels[0]],
        )
    for note in sheet.notes:
        _log.warning("%s", note)
    return sheet


def of(table: Table, sides: list[list[int]], label_columns: list[int], hints: Hints) -> Sheet:
    if not hints.label:
        edits.check_not_renamed(table, sides, label_columns)
    # A column of ours that the person names as the labels is theirs, and stands for all answers.
    taken = {name for name, index in table.own.items() if index in label_columns}
    own = {n: i for n, i in table.own.items() if not (taken and n in (PREDICTION, FINAL))}
    changes = edits.Edits(rest := table._replace(own=own))
    needed, is_suggested = verdicts.consulted(table.keys), own_columns.is_suggested(table)
    filled, origins = dict[int, Any](), dict[int, Origin]()
    numbers, places, has_text = array.array("q"), array.array("q"), bytearray()
    for number, cells in table.rows():
        label = [cells[index] for index in label_columns]
        record = Record.of(cells[own[RECORD]]) if RECORD in own else None
        if own:
            changes.add(number, cells, record, label)
        if not all(map(is_empty, label)):
            filled[number] = {index: cells[index] for index in (*label_columns, *needed)}
        if record and record.origin:
            origins[number] = record.origin
        elif is_suggested and not is_empty(cells[table.own[PREDICTION]]):
            origins[number] = Origin.SUGGESTED
        numbers.append(number)
        places.append(_place(table, cells, record))
        has_text.append(any(not is_empty(cells[index]) for side in sides for index in side))

    named = columns.with_usual(table, hints)
    given, verdict_column = verdicts.judged(table.header, filled, label_columns, named)
    is_answered = bool(taken) or verdict_column is not None
    answered = {
        n for n in given if is_answered or (RECORD in own and origins.get(n) != Origin.PLACEHOLDER)
    }
    header = [table.header[index] for index in label_columns]
    labels, notes = labellings(header, given, named, answered)
    typed = _typed_labels(changes.typed, labels, table, hints)
    labels = _of_one_kind(labels | typed)
    if not table.own:
        origins = dict.fromkeys(labels, Origin.UNAIDED)
    origins |= dict.fromkeys(filled.keys() - labels.keys() - origins.keys(), Origin.PLACEHOLDER)

    order = checks.without_repeats(np.array(places))
    checked = checks.run_length(order, np.isin(numbers, [*labels])) if ORDER in own else 0
    notes += _notes(rest, changes, typed)
    if ORDER in own and order.max(initial=0) > checked and checked + 1 not in order and labels:
        notes.append(
            f"The checks end at {checked:,}, since the next place in {ORDER} is missing, repeated "
            "or changed. `predict --out` mends the order."
        )
    return Sheet(
        table,
        sides,
        label_columns,
        verdict_column,
        named,
        labels,
        set(typed),
        origins,
        {name: index for name, index in own.items() if name not in changes.changed},
        np.array(numbers),
        np.array(has_text, bool),
        order,
        checked,
        notes,
    )


def _label_columns(table: Table, hints: Hints) -> list[int]:
    """Of several columns that could be the label, takes the one that names the model's classes."""
    if hints.label and {*map(header_key, columns.label_names(table, hints.label))}.isdisjoint(
        table.keys
    ):
        _log.warning("Warning: there is no column %r, so no row has a label.", hints.label)
        return []
    top, classes = table.top(ROWS_AT_ONCE), answer_in(hints.classes) or set[str]()

    def names_classes(choice: list[int]) -> bool:
        named = (
            answer_in(cells[index]) or () for cells in (table.header, *top) for index in choice
        )
        return not all(map(classes.isdisjoint, named))

    choices = columns.label_choices(table, top, hints)
    choices = list(filter(names_classes, choices)) or choices
    if len(choices) > 1:
        _log.warning(
            "Warning: more than one column could be the label, so no row counts as labelled. "
            "Name one with --label_column."
        )
    return choices[0] if len(choices) == 1 else []


def _place(table: Table, cells: Cells, record: Record | None) -> int:
    """A place that was typed or pasted is none. One whose cell is gone is still on record."""
    shown = cells[table.own[ORDER]] if ORDER in table.own else None
    place = number_in(shown)
    if RECORD in table.own:
        drawn = number_in(record and record.check_order)
        place = drawn if is_empty(shown) or place == drawn else None
    return int(place) if place and 0 < place < _LAST_PLACE and place.is_integer() else 0


def _typed_labels(
    typed: dict[int, Any], labels: dict[int, Labelling], table: Table, hints: Hints
) -> dict[int, Labelling]:
    """Reads what was typed over answers, in the rows that have no other label."""
    start = "probability_"
    classes = [name.removeprefix(start) for name in table.own if name.startswith(start)]
    hints = hints._replace(classes=(*hints.classes, *classes, *find_classes(labels.values())))
    found, _ = labellings(["label"], {n: [cell] for n, cell in typed.items()}, hints, typed)
    for number in sorted(found.keys() & labels.keys()):
        if answer_in(found[number]) != answer_in(labels[number]):
            raise UsageError(
                f"row {number} has the label {labels[number]!r}, but {found[number]!r} was typed "
                "over the model's answer. Delete the one that is wrong."
            )
    return {number: label for number, label in found.items() if number not in labels}


def _of_one_kind(labels: dict[int, Labelling]) -> dict[int, Labelling]:
    if any(isinstance(label, tuple) for label in labels.values()):
        return {number: labels_of(label) for number, label in labels.items()}
    return labels


def _notes(table: Table, changes: edits.Edits, typed: dict[int, Labelling]) -> list[str]:
    notes = []
    if typed:
        notes.append(
            f"{len(typed):,} prediction(s) were typed over, the first in row {min(typed)}. They "
            "are read as your labels."
        )
    names = [repr(table.header[table.own[n]]) for n in (PREDICTION, FINAL) if n in table.own]
    if changes.is_unknown and names and not own_columns.is_suggested(table):
        notes.append(
            f"Nothing shows what you may have typed in {' or '.join(names)}, so it is not read. "
            "Keep your labels in your label column."
        )
    return notes
