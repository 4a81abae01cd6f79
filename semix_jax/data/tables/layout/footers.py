"""The totals and remarks that end a statement or a report."""

import collections
import re
from collections.abc import Iterable

from semix_jax.data.tables.cells import is_formula
from semix_jax.data.tables.layout.header import Cells, header_key, is_blank

_MOST_ROWS = 10
_TOTAL = re.compile(r"((grand|sub)[ -]?)?totals?|summe|gesamt|totaal|totale|合计|合計")
_SUMMARY = re.compile(
    r"(total )?(sum|count|amount|rows|records|responses|debits|credits)"
    r"|(opening|closing|ending|final|available) balance"
)
_FIGURE = re.compile(r"[^\w]*\d[\d\W]*([a-z]{2,3})?")  # Such as -$1,200.50 or 12 EUR.


def find(rows: Iterable[tuple[int, Cells]], width: int) -> list[int]:
    """Takes the rows below a header, and returns the numbers of those in the footer."""
    filled = ((number, cells) for number, cells in rows if cells and not all(map(is_blank, cells)))
    last = list(collections.deque(filled, _MOST_ROWS + 1))
    for at in range(1, len(last) if width > 1 else 0):
        (number, above), rest = last[at - 1], last[at:]
        # A row stands apart if there is an empty one between it and the table.
        apart = [(cells, own > number + count) for count, (own, cells) in enumerate(rest, 1)]
        if all(
            _is_total(cells, width, is_apart) or (is_apart and _is_remark(cells, above, width))
            for cells, is_apart in apart
        ):
            return [number for number, _ in rest]
    return []


def _is_total(cells: Cells, width: int, is_apart: bool) -> bool:
    """Such a word may be a text, with the label 1. A total also has gaps or a formula."""
    filled = [cell for cell in cells if not is_blank(cell)]
    parts = [part.strip() for cell in filled for part in header_key(cell).split(":") if part]
    has_formula, is_short = any(map(is_formula, filled)), len(filled) < width
    if not (has_formula or any(map(_FIGURE.fullmatch, parts))):
        return False
    if is_apart and is_short:
        return any(_TOTAL.fullmatch(part) or _SUMMARY.fullmatch(part) for part in parts)
    are_figures = all(
        is_formula(cell) or _FIGURE.fullmatch(header_key(cell)) for cell in filled[1:]
    )
    return bool(parts and _TOTAL.fullmatch(parts[0])) and are_figures and (is_short or has_formula)


def _is_remark(cells: Cells, above: Cells, width: int) -> bool:
    """A spreadsheet pads a short line. It then shows by a word where the rows have figures."""
    if len(cells) < width:
        return len(cells) <= max(width / 2, 2) and (width > 2 or bool(re.search(r"\d", cells[0])))
    is_short = all(map(is_blank, cells[max(width // 2, 1) :]))
    return is_short and cells[0][:1].isalpha() and above[0][:1].isdigit()
