"""Checks that a cell can be used as a text or as a label."""

import re
from typing import Any

from semix_jax.data.labels import Label, Text, label_name
from semix_jax.data.tables.layout.header import Cells
from semix_jax.data.tables.meaning.label_cells import is_missing
from semix_jax.errors import UsageError

MAX_CHARACTERS = 1_000_000
_LONE_SURROGATE = re.compile("[\ud800-\udfff]")


class Shown(str):
    """A cell as a spreadsheet shows it, with any value and number format behind that."""

    stored: tuple[Any, str] | None = None
    is_formula = False


class Doubtful(Shown):
    """A cell that a spreadsheet may show otherwise. It will do as a text, but not as a label."""


class Uncalculated(Shown):
    """The source of a formula that was saved without its value."""


def is_formula(cell: Any) -> bool:
    return isinstance(cell, Shown) and cell.is_formula


def text_of(cells: Cells, number: int) -> Text:
    """Takes a text's cell, or a pair's two. A missing text is an empty one."""
    return tuple(label_name(_value(cell, "text", number)) for cell in cells)


def joined_text(row: Cells, sides: list[list[int]], number: int) -> Text:
    """Joins the columns of each side, each on a line of its own."""
    return tuple("\n".join(filter(None, text_of([row[i] for i in side], number))) for side in sides)


def label_of(cell: Any, number: int) -> Label:
    if isinstance(cell, Doubtful):
        raise UsageError(
            f"the label in row {number} is an error or in an unusual number format. Type the "
            "labels as text."
        )
    if (label := _value(cell, "label", number)) == "":
        raise UsageError(f"row {number} has no label. Fill it in or remove the row.")
    return label


def _value(cell: Any, role: str, number: int) -> Label:
    if is_missing(cell):
        return ""
    if isinstance(cell, Uncalculated):
        raise UsageError(
            f"the {role} in row {number} is a formula with no saved value. Open the workbook in a "
            "spreadsheet and save it again."
        )
    if not isinstance(cell, str | int | float):
        raise UsageError(
            f"the {role} in row {number} is a {type(cell).__name__}. Give one plain value."
        )
    if isinstance(cell, str) and len(cell) > MAX_CHARACTERS:
        raise UsageError(
            f"the {role} in row {number} has {len(cell):,} characters, and the limit is "
            f"{MAX_CHARACTERS:,}. Split it into several rows."
        )
    if isinstance(cell, str) and _LONE_SURROGATE.search(cell):
        raise UsageError(f"the {role} in row {number} holds half of a character. Retype it.")
    return cell.strip() if isinstance(cell, str) else cell
