"""What a person changed in our columns."""

import collections
from typing import Any

from semix_jax.data.tables.cells import is_formula
from semix_jax.data.tables.layout.header import Cells, label_stem
from semix_jax.data.tables.meaning import own_columns
from semix_jax.data.tables.meaning.answers import Scores, answer_in, number_in
from semix_jax.data.tables.meaning.label_cells import is_empty
from semix_jax.data.tables.meaning.own_columns import FINAL, ORDER, PREDICTION, RECORD
from semix_jax.data.tables.meaning.records import Record
from semix_jax.data.tables.table import Table
from semix_jax.errors import UsageError

_MOST_VALUES = 1000  # In a column of labels.


class Edits:
    """Gathers them row by row.

    Attributes:
        typed: the cells that were typed over an answer, by row.
        changed: the roles of the columns that must not be written over. They hold something of
            the person's, or nothing shows that they do not.
        is_unknown: whether answers may have been typed over, beyond those in `typed`.
    """

    def __init__(self, table: Table):
        self.typed: dict[int, Any] = {}
        self.changed: set[str] = set()
        self.is_unknown = False
        self._table, self._own, self._is_certain = table, table.own, own_columns.is_certain(table)
        is_whole = self._is_certain and "novelty" in table.own
        self._can_replace = is_whole or "probabilities" in table.own
        self._scores = [name for name in table.own if own_columns.is_score(name)]
        self._numeric = {*self._scores, ORDER} - {"probabilities"}

    def add(self, number: int, cells: Cells, record: Record | None, label: Cells) -> None:
        """Takes a row, its record, and the cells of the person's label."""
        for name, index in self._own.items():
            is_text = name in self._numeric and number_in(cells[index]) is None
            if is_formula(cells[index]) or (is_text and not is_empty(cells[index])):
                self.changed.add(name)
        order = self._cell(ORDER, cells)
        if record and not is_empty(order) and number_in(order) != record.check_order:
            self.changed.add(ORDER)

        prediction, final = self._cell(PREDICTION, cells), self._cell(FINAL, cells)
        if record:
            written = (prediction, record.prediction), (final, record.final_label)
            typed = [cell for cell, was in written if _differs(cell, was)]
        elif RECORD in self._own and all(is_empty(self._cell(n, cells)) for n in self._scores):
            typed = [cell for cell in (prediction, final) if not is_empty(cell)]  # A new row.
        else:
            typed = self._by_scores(number, cells, label)
        if len(typed) > 1 and any(_differs(cell, _joined(label)) for cell in typed):
            raise self._unclear(number, "have both changed")
        if typed:
            self.typed[number] = typed[0]

    def _by_scores(self, number: int, cells: Cells, label: Cells) -> list[Any]:
        prediction, final = self._cell(PREDICTION, cells), self._cell(FINAL, cells)
        scores = Scores.of(self._own, cells)
        is_odd = scores.contradict(prediction)
        is_typed = is_odd and self._is_certain
        is_known = PREDICTION in self._own and (is_typed or scores.confirm(prediction))
        if not (is_known and self._can_replace):
            self.changed |= self._own.keys() - {ORDER, RECORD}
        self.is_unknown |= not (is_known or {PREDICTION, FINAL} <= self._own.keys())
        if _differs(final, prediction) and _differs(final, _joined(label)):
            # It is the old answer, unless it was typed too.
            is_old = (is_typed or PREDICTION not in self._own) and not scores.contradict(final)
            if not is_old and (self._is_certain or not _joined(label)):
                raise self._unclear(number, "may hold a label of yours")
        return [prediction] if is_typed else []

    def _cell(self, name: str, cells: Cells) -> Any:
        """A formula follows other cells, so nobody typed its value."""
        cell = cells[self._own[name]] if name in self._own else None
        return None if is_formula(cell) else cell

    def _unclear(self, number: int, cause: str) -> UsageError:
        header, own = self._table.header, self._own
        names = " and ".join(repr(header[own[name]]) for name in (PREDICTION, FINAL) if name in own)
        return UsageError(
            f"in row {number}, {names} {cause}, and it is unclear who wrote what. Move any labels "
            f"of yours to your label column, and delete {names}."
        )


def check_not_renamed(table: Table, sides: list[list[int]], labels: list[int]) -> None:
    """Refuses a sheet in which a new header may hide labels, or pass answers off as labels."""
    if RECORD not in table.own or (labels and {PREDICTION, FINAL} <= table.own.keys()):
        return
    others = set(range(len(table.header))).difference(table.own.values(), *sides)
    copies, with_classes = _compared(table, others)
    for index in sorted(others):
        name = table.header[index]
        if index in copies and index not in labels and copies[index]:
            raise UsageError(
                f"{name!r} seems to hold the model's answers, renamed, but row {copies[index]} "
                "differs. Give it its old header to have your changes read, or name your labels "
                "with --label_column."
            )
        is_shadowed = label_stem(table.keys[index]) and not copies.keys().isdisjoint(labels)
        if index in with_classes - {*copies, *labels} and (is_shadowed or not labels):
            raise UsageError(f"{name!r} may hold your labels. Name them with --label_column.")


def _compared(table: Table, columns: set[int]) -> tuple[dict[int, int | None], set[int]]:
    """Returns the columns that mostly repeat a column of answers that is gone, each with the first
    row in which it differs. Then returns those in which some cell names a class.
    """
    lost = [field for field, name in enumerate((PREDICTION, FINAL)) if name not in table.own]
    # A renamed column is still among ours, and one with a name like ours is another tool's.
    start = min(table.own.values()) - len(lost)
    near = {i for i in columns if i >= start and not table.keys[i].startswith(own_columns.PREFIX)}
    agreeing, first, rows = collections.Counter[int](), dict[int, int](), 0
    classes, values = set[str](), {index: set[str]() for index in columns}
    for number, cells in table.rows():
        record = Record.of(cells[table.own[RECORD]]) or Record()
        classes.update(answer_in(record.prediction) or (), answer_in(record.final_label) or ())
        written = [answer_in(record[field]) for field in lost]
        rows += any(each is not None for each in written)
        for index in columns:
            if (answer := answer_in(cells[index])) is None:
                continue
            if len(values[index]) < _MOST_VALUES:
                values[index] |= answer
            if answer in written:
                agreeing[index] += 1
            else:
                first.setdefault(index, number)
    copies = {index: first.get(index) for index in near if 2 * agreeing[index] > rows}
    classes |= Scores.of(table.own, table.top(1)[0]).probabilities.keys()
    return copies, {i for i in columns if values[i] & classes and len(values[i]) < _MOST_VALUES}


def _differs(cell: Any, other: Any) -> bool:
    return not is_empty(cell) and cell != other and answer_in(cell) != answer_in(other)


def _joined(label: Cells) -> Any:
    filled = [cell for cell in label if not is_empty(cell)]
    return filled[0] if len(filled) == 1 else filled or None
