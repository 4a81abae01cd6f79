"""From a grid of cells to checked rows."""

import math
import re
from typing import Any, NamedTuple

from semix_jax.data.examples import Label, Text, label_name
from semix_jax.data.tables.columns import ColumnNames, Grid, find_columns, header_key, is_blank
from semix_jax.errors import UsageError

_LONE_SURROGATE = re.compile("[\ud800-\udfff]")


class Row(NamedTuple):
    number: int  # As in a spreadsheet: the file's first row is 1.
    text: Text
    label: Label


class Doubtful(str):
    """A cell that a spreadsheet may show otherwise. It will do as a text, but not as a label."""


def labelled_rows(header: list[Any], body: Grid, first: int, names: ColumnNames) -> list[Row]:
    """Reads the rows under a header, the first of which has the number `first`."""
    text_columns, label_column = find_columns(header, names)
    keys, rows = [header_key(cell) for cell in header], []
    for number, cells in enumerate(body, first):
        # The header comes again where two files were joined.
        found = [header_key(cell) for cell in cells]
        if all(map(is_blank, cells)) or found == keys:
            continue
        if sorted(found) == sorted(keys):
            raise UsageError(f"row {number} is the header in another order. Reorder what follows.")
        if len(cells) != len(header):
            raise UsageError(
                f"row {number} has {len(cells)} cell(s), but the header has {len(header)}. "
                "Put quotes around a text that holds the separator."
            )
        text = tuple(label_name(_value(cells[i], "text", number)) for i in text_columns)
        label = _value(cells[label_column], "label", number)
        if label == "":
            raise UsageError(f"row {number} has no label. Fill it in or remove the row.")
        rows.append(Row(number, text, label))
    if not rows:
        raise UsageError("the table is empty below its header. Add labelled rows.")
    return rows


def _value(cell: Any, role: str, number: int) -> Label:
    if cell is None or (isinstance(cell, float) and not math.isfinite(cell)):
        raise UsageError(f"row {number} has no {role}. Fill it in or remove the row.")
    if not isinstance(cell, str | int | float):
        raise UsageError(
            f"the {role} in row {number} is a {type(cell).__name__}. Give one plain value."
        )
    if isinstance(cell, Doubtful) and role == "label":
        raise UsageError(
            f"the label in row {number} is an uncalculated formula or has an unusual number "
            "format. Save the sheet as CSV, or type the labels as text."
        )
    if isinstance(cell, str) and _LONE_SURROGATE.search(cell):
        raise UsageError(f"the {role} in row {number} holds half of a character. Retype it.")
    return cell.strip() if isinstance(cell, str) else cell
