"""The apostrophe that keeps a spreadsheet from running a text in a CSV file as a formula."""

import re
from typing import Any

_FORMULA = re.compile(r"'*(\s*[=+\-@\uff1d\uff0b\uff0d\uff20]|[\t\r])")
# A signed number as any country writes it, or signs alone. Neither can call or refer to anything.
_HARMLESS = re.compile(r"\s*[+-]+([\d\s.,'\u2019%$£€¥₹]|(?<=\d)[eE][+-]?\d)*")


def guard(cell: Any) -> Any:
    is_formula = isinstance(cell, str) and _FORMULA.match(cell) and not _HARMLESS.fullmatch(cell)
    return f"'{cell}" if is_formula else cell


def unguard(cell: Any) -> Any:
    """Undoes `guard`."""
    is_guarded = isinstance(cell, str) and cell.startswith("'") and _FORMULA.match(cell)
    return cell[1:] if is_guarded else cell
