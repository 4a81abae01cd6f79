"""From a table to its labelled rows and its unlabelled texts."""

from typing import Any, NamedTuple

from semix_jax.data.labels import Row, Text
from semix_jax.data.tables import sheets
from semix_jax.data.tables.cells import label_of, text_of
from semix_jax.data.tables.hints import Hints
from semix_jax.data.tables.layout.header import Cells, is_blank
from semix_jax.data.tables.meaning import columns
from semix_jax.data.tables.meaning.label_cells import is_missing
from semix_jax.data.tables.meaning.own_columns import PREDICTION
from semix_jax.data.tables.table import Table
from semix_jax.errors import UsageError

_MOST_NAMED = 30


class Labelled(NamedTuple):
    """What was read from a labelled file.

    Attributes:
        columns: the headers of the text, of any second text, and of the label. Where several
            columns have one role, their headers are joined by commas.
        rows: the rows that have a label. There is at least one, if labels were required.
        unlabelled: the texts of the other rows.
        left_out: what was ignored, such as "column 'id'" and "sheet 'Notes'".
        warnings: about how the labels were read.
        sides: the headers over the text and over any second text, if the file has a header.
    """

    columns: list[str]
    rows: list[Row]
    unlabelled: list[Text]
    left_out: list[str]
    warnings: list[str]
    sides: list[list[str]]

    def notes(self) -> list[str]:
        """Says what of the file is not in the rows."""
        named, more = ", ".join(self.left_out[:_MOST_NAMED]), len(self.left_out) - _MOST_NAMED
        notes = [f"Left out: {named}{f' and {more} more' * (more > 0)}."] * bool(named)
        if self.unlabelled:
            notes.append(f"{len(self.unlabelled):,} row(s) are unlabelled.")
        if checks := sum(row.is_check for row in self.rows):
            notes.append(f"{checks:,} row(s) are checks, drawn at random.")
        if picked := sum(row.is_picked for row in self.rows):
            notes.append(
                f"{picked:,} row(s) were labelled beside a model's answers, and are no random "
                "sample."
            )
        return notes + self.warnings


def labelled(table: Table, hints: Hints, is_required: bool = True) -> Labelled:
    numbered = list(table.rows())
    table = table._replace(rows=lambda: iter(numbered))
    if not (body := [cells for _, cells in numbered if not all(map(is_blank, cells))]):
        raise columns.NoLabels("the table is empty below its header. Add labelled rows.")
    named = columns.with_usual(table, hints)
    labels = columns.label_columns(table, body, named)
    if not (labels or table.own) and (is_required or columns.is_unclear(table, body)):
        raise columns.no_labels(table, hints)
    sides = columns.text_columns(table, named, labels)
    sheet = sheets.of(table, sides, labels, hints)

    rows, unlabelled = [], []
    for number, text, label, is_picked, is_check, _, cells in sheet.rows():
        if label is not None:
            if any(all(is_missing(cells[index]) for index in side) for side in sides):
                raise _no_text(number)
            rows.append(Row(number, text, label, is_picked, is_check))
        elif any(text):
            unlabelled.append(text)

    names = [", ".join(table.header[i].strip() for i in role) for role in (*sides, labels)]
    if is_required and not rows:
        if not labels:
            raise columns.no_labels(table, hints)
        remedy = "Label some rows of each class."
        if PREDICTION in table.own:
            remedy = (
                "The other labels are predictions. Type true ones there, or name their column "
                f"with {hints.flag}label_column."
            )
        raise columns.NoLabels(f"no row has a label in {names[-1]!r}. {remedy}")
    used = {sheet.verdict_column}.union(labels, table.own.values(), *sides)
    ignored = [
        f"column {index + 1}" if is_blank(name) else f"column {name.strip()[:60]!r}"
        for index, name in enumerate(table.header)
        if index not in used
        and not (is_blank(name) and all(is_blank(cells[index]) for cells in body))
    ]
    left_out = [*table.left_out, *dict.fromkeys(ignored)]
    return Labelled(names, rows, unlabelled, left_out, sheet.notes, table.headers_of(sides))


def labelled_row(number: int, texts: Cells, label: Any) -> Row:
    """Checks a row that a Python program gave. A tuple is several labels."""
    if any(map(is_missing, texts)):
        raise _no_text(number)
    if isinstance(label, tuple):
        return Row(number, text_of(texts, number), tuple(label_of(one, number) for one in label))
    return Row(number, text_of(texts, number), label_of(label, number))


def _no_text(number: int) -> UsageError:
    return UsageError(f"row {number} has no text. Fill it in or remove the row.")
