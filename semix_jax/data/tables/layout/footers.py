"""The totals and remarks that end a statement or a report."""

import collections
import re
from collections.abc import Iterable

from semix_jax.data.tables.cells import is_formula
from semix_jax.data.tables.layout.header import Cells, header_key, is_blank

_MOST_ROWS = 10
_TOTAL = re.compile(
    r"((grand|sub)[ -]?)?totals?( \w+)?|sum|count|average|rows|records|(\w+ )?balance"
    r"|summe|gesamt|totaal|totale|合计|合計"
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
    name, *figures = (cell for cell in cells if not is_blank(cell))
    word, _, figure = header_key(name).partition(":")
    figures += [figure.strip()] * bool(figure)
    if not (figures and _TOTAL.fullmatch(word)):
        return False
    # The text "Total" may have the label 1.
    is_odd = is_apart or len(figures) + 1 < width or any(map(is_formula, figures))
    return is_odd and all(is_formula(c) or _FIGURE.fullmatch(header_key(c)) for c in figures)


def _is_remark(cells: Cells, above: Cells, width: int) -> bool:
    """A spreadsheet pads a short line. It then shows by a word where the rows have figures."""
    if len(cells) < width:
        return len(cells) <= max(width / 2, 2) and (width > 2 or bool(re.search(r"\d", cells[0])))
    is_short = all(map(is_blank, cells[max(width // 2, 1) :]))
    return is_short and cells[0][:1].isalpha() and above[0][:1].isdigit()
