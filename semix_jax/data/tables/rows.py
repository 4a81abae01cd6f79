"""From a table to its labelled rows and its unlabelled texts."""

from typing import Any, NamedTuple

from semix_jax.data.labels import Labelling, Row, Text
from semix_jax.data.tables import columns, labelling, own_output, picks, verdicts
from semix_jax.data.tables.cells import joined_text, label_of, text_of
from semix_jax.data.tables.header import Cells, is_blank
from semix_jax.data.tables.hints import Hints
from semix_jax.data.tables.label_cells import is_missing
from semix_jax.data.tables.table import Table
from semix_jax.errors import UsageError

_MOST_NAMED = 30


class Labelled(NamedTuple):
    """What was read from a labelled file.

    Attributes:
        columns: the headers of the text, of any second text, and of the label. Where several
            columns have one role, their headers are joined by commas.
        rows: the rows that have a label. There is at least one.
        unlabelled: the texts of the other rows.
        left_out: what was ignored, such as "column 'id'" and "sheet 'Notes'".
        warnings: about labels that could be read in another way.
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
        if picked := sum(row.is_picked for row in self.rows):
            notes.append(
                f"{picked:,} row(s) were corrected or suggested, and are no random sample."
            )
        return notes + self.warnings


def labelled(table: Table, hints: Hints) -> Labelled:
    numbered = {number: cells for number, cells in table.rows() if not all(map(is_blank, cells))}
    if not (body := list(numbered.values())):
        raise columns.NoLabels("the table is empty below its header. Add labelled rows.")
    hints = columns.with_usual(table, hints)
    labels = columns.label_columns(table, body, hints)
    sides = columns.text_columns(table, hints, labels)
    verdict, found, warnings = labels_in(table, numbered, labels, hints)
    picked = picks.picked(table.keys, numbered.items(), found, labels)
    if not own_output.predictions(table.keys).issuperset(labels):
        warnings += picks.typed_over(table, numbered.items())

    rows, unlabelled = [], []
    for number, cells in numbered.items():
        text = joined_text(cells, sides, number)
        if number in found:
            if any(all(is_missing(cells[index]) for index in side) for side in sides):
                raise _no_text(number)
            rows.append(Row(number, text, found[number], number in picked))
        elif any(text):
            unlabelled.append(text)

    names = [", ".join(table.header[i].strip() for i in role) for role in (*sides, labels)]
    if not rows:
        remedy = "Label some rows of each class."
        if own_output.CORRECTIONS in table.keys:
            remedy = (
                "The other labels are predictions. Type true ones there, or name their column "
                f"with {hints.flag}label_column."
            )
        raise columns.NoLabels(f"no row has a label in {names[-1]!r}. {remedy}")
    used = {verdict}.union(labels, *sides)
    ignored = [
        f"column {index + 1}" if is_blank(name) else f"column {name.strip()[:60]!r}"
        for index, name in enumerate(table.header)
        if index not in used
        and name != own_output.PICKED
        and not (is_blank(name) and all(is_blank(cells[index]) for cells in body))
    ]
    left_out = [*table.left_out, *ignored]
    return Labelled(names, rows, unlabelled, left_out, warnings, table.headers_of(sides))


def labels_in(
    table: Table, numbered: dict[int, Cells], labels: list[int], hints: Hints
) -> tuple[int | None, dict[int, Labelling], list[str]]:
    """Returns any column of verdicts, the labels of the rows that have some, and warnings."""
    verdict, passes = verdicts.accepted(table.header, list(numbered.values()), labels, hints)
    label_cells: dict[int, Cells] = {
        number: [cells[index] for index in labels]
        for (number, cells), is_accepted in zip(numbered.items(), passes, strict=True)
        if is_accepted
    }
    are_predicted = own_output.predictions(table.keys).issuperset(labels)
    header = [table.header[index] for index in labels]
    return verdict, *labelling.labellings(header, label_cells, hints, are_predicted)


def labelled_row(number: int, texts: Cells, label: Any) -> Row:
    """Checks a row that a Python program gave. A tuple is several labels."""
    if any(map(is_missing, texts)):
        raise _no_text(number)
    if isinstance(label, tuple):
        return Row(number, text_of(texts, number), tuple(label_of(one, number) for one in label))
    return Row(number, text_of(texts, number), label_of(label, number))


def _no_text(number: int) -> UsageError:
    return UsageError(f"row {number} has no text. Fill it in or remove the row.")
