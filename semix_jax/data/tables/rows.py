"""From a table's cells to checked texts and labels."""

import math
import re
from typing import Any, NamedTuple

from semix_jax.data.labels import Label, Row, Text, label_name
from semix_jax.data.tables.columns import Cells, Hints, is_blank, label_column, text_columns
from semix_jax.data.tables.table import Table
from semix_jax.errors import UsageError

_LONE_SURROGATE = re.compile("[\ud800-\udfff]")


class Labelled(NamedTuple):
    columns: list[str]  # The headers of the text, of any second text, and of the label.
    rows: list[Row]


class Shown(str):
    """A cell as a spreadsheet shows it, with any value and number format behind that."""

    stored: tuple[Any, str] | None = None


class Doubtful(Shown):
    """A cell that a spreadsheet may show otherwise. It will do as a text, but not as a label."""


def labelled(table: Table, hints: Hints) -> Labelled:
    label, texts = label_column(table.header, hints), text_columns(table.header, hints)
    rows = [
        labelled_row(number, [cells[column] for column in texts], cells[label])
        for number, cells in table.rows()
        if not all(map(is_blank, cells))
    ]
    if not rows:
        raise UsageError("the table is empty below its header. Add labelled rows.")
    return Labelled([table.header[column].strip() for column in (*texts, label)], rows)


def text_of(cells: Cells, number: int) -> Text:
    """A missing text is an empty one."""
    return tuple(label_name(_value(cell, "text", number)) for cell in cells)


def labelled_row(number: int, texts: Cells, cell: Any) -> Row:
    if any(map(_is_missing, texts)):
        raise UsageError(f"row {number} has no text. Fill it in or remove the row.")
    if isinstance(cell, Doubtful):
        raise UsageError(
            f"the label in row {number} is an error, an uncalculated formula or in an unusual "
            "number format. Type the labels as text."
        )
    if (label := _value(cell, "label", number)) == "":
        raise UsageError(f"row {number} has no label. Fill it in or remove the row.")
    return Row(number, text_of(texts, number), label)


def _is_missing(cell: Any) -> bool:
    return cell is None or (isinstance(cell, float) and not math.isfinite(cell))


def _value(cell: Any, role: str, number: int) -> Label:
    if _is_missing(cell):
        return ""
    if not isinstance(cell, str | int | float):
        raise UsageError(
            f"the {role} in row {number} is a {type(cell).__name__}. Give one plain value."
        )
    if isinstance(cell, str) and _LONE_SURROGATE.search(cell):
        raise UsageError(f"the {role} in row {number} holds half of a character. Retype it.")
    return cell.strip() if isinstance(cell, str) else cell
