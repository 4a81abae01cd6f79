"""Finds the sheet of a workbook that holds the table, and the cells that belong to it."""

import itertools
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from semix_jax.data.tables.formats.workbook_parts import Area, letters
from semix_jax.data.tables.hints import Hints
from semix_jax.data.tables.layout.grid import table_in
from semix_jax.data.tables.layout.header import (
    TEXTS,
    Cells,
    find_header,
    header_key,
    header_score,
    is_blank,
    names_label,
)
from semix_jax.data.tables.table import EMPTY, TOP_ROWS, Table, Worksheet
from semix_jax.errors import UsageError

_FAR_COLUMNS, _FAR_ROWS = 26, 1000  # So many empty ones set a cell apart from the table.
_MOST_STRAYS = 10


class Page(NamedTuple):
    """One sheet, as a format gives it.

    Attributes:
        is_visible: whether it has a tab.
        rows: gives each row from the first, without the empty cells at its end.
        areas: gives the merged cells, and the total rows that tables declare.
    """

    is_visible: bool
    rows: Callable[[], Iterator[list[str]]]
    areas: Callable[[], tuple[Sequence[Area], Sequence[Area]]]


def table_among(path: Path, pages: Mapping[str, Page], hints: Hints) -> Table:
    tops: dict[str, list[Cells]] = {
        title: list(itertools.islice(page.rows(), TOP_ROWS)) for title, page in pages.items()
    }
    tops = {title: top for title, top in tops.items() if any(top)}
    if hints.sheet:
        chosen = _named_sheet(list(pages), hints.sheet)
    elif hints.usual.sheet and header_key(hints.usual.sheet) in map(header_key, tops):
        chosen = _named_sheet(list(tops), hints.usual.sheet)
    else:
        chosen = _only_table({t: top for t, top in tops.items() if pages[t].is_visible}, hints)

    rows = {number: row for number, row in enumerate(pages[chosen].rows(), 1) if row}
    left_out = [*(f"sheet {title!r}" for title in tops if title != chosen), *_cut_strays(rows)]
    merged, totals = pages[chosen].areas()
    header_row = find_header(tops.get(chosen, [[]]), hints) + 1
    merged = [area for area in merged if area.bottom >= header_row]
    for area in merged:
        _fill_down(rows, area)
    for area in totals:
        row = rows.get(area.top, [])
        row[area.left : area.right + 1] = [""] * len(row[area.left : area.right + 1])
    ends = [area.right + 1 for area in merged if area.right - area.left < _FAR_COLUMNS]
    width = max([*map(len, rows.values()), *ends], default=0)

    found = table_in(lambda: _grid(rows, width), hints)
    body = list(found.rows())  # Reading a workbook is slow, and its strings are in memory anyway.
    left_out += found.left_out
    return found._replace(rows=lambda: iter(body), left_out=left_out, sheet=Worksheet(path, chosen))


def _grid(rows: dict[int, list[str]], width: int) -> Iterator[Cells]:
    """In a sheet of one column an empty row has no cells, as in a CSV file of it."""
    last = 0
    for number in sorted(rows):
        gap = number - last - 1
        yield from itertools.repeat([""] * width if width > 1 and gap < _FAR_ROWS else [], gap)
        yield [*rows[number], *[""] * (width - len(rows[number]))]
        last = number


def _cut_strays(rows: dict[int, list[str]]) -> list[str]:
    """Removes and names a few cells far to the right, which would widen every row."""
    lengths = sorted(set(map(len, rows.values())))
    gaps = (low for low, high in itertools.pairwise(lengths) if high - low > _FAR_COLUMNS)
    for end in gaps:
        long = [number for number, row in rows.items() if len(row) > end]
        strays = [(n, i) for n in long[: _MOST_STRAYS + 1] for i in range(end, len(rows[n]))]
        strays = [(number, index) for number, index in strays if rows[number][index]]
        if len(strays) <= _MOST_STRAYS and all(i >= end + _FAR_COLUMNS for _, i in strays):
            for number in long:
                rows[number] = rows[number][:end]
                if not any(rows[number]):
                    del rows[number]
            return [f"cell {letters(index)}{number}" for number, index in strays]
    return []


def _fill_down(rows: dict[int, list[str]], merged: Area) -> None:
    """A merged cell counts in each row that it spans."""
    for value in rows.get(merged.top, [])[merged.left : merged.left + 1]:
        for number in filter(rows.__contains__, range(merged.top + 1, merged.bottom + 1)):
            row = rows[number]
            row += [""] * (merged.left + 1 - len(row))
            row[merged.left] = row[merged.left] or value


def _named_sheet(titles: list[str], name: str) -> str:
    for title in titles:
        if header_key(title) == header_key(name):
            return title
    raise UsageError(f"no sheet is called {name!r}. Choose from {', '.join(map(repr, titles))}.")


def _only_table(tops: dict[str, list[Cells]], hints: Hints) -> str:
    """Takes each sheet's top rows, and returns the title of the one that holds the table."""
    if not tops:
        raise UsageError(EMPTY)
    tops = {title: top[find_header(top, hints) :] for title, top in tops.items()}
    tops = {title: top for title, top in tops.items() if not _is_legend(top, hints)} or tops
    scores = {t: min(header_score(top[0], hints), 2 + hints.labelled) for t, top in tops.items()}
    best = max(tops, key=lambda title: (scores[title], len(tops[title])))
    rivals = [
        title
        for title, (header, *_) in tops.items()
        if scores[title] == scores[best] >= 2
        or (hints.labelled and len(header) > 1 and names_label(header, hints))
        or title == best
    ]
    if len(rivals) > 1:
        raise UsageError(
            f"the sheets {', '.join(map(repr, rivals))} each hold a table. Name one with --sheet, "
            "or put the rows that you mean in a workbook of one sheet."
        )
    return best


def _is_legend(top: list[Cells], hints: Hints) -> bool:
    """Recognises a sheet that lists each class once, to describe or count it."""
    header, *rows = top
    firsts = [header_key(row[0]) for row in rows if row and not is_blank(row[0])]
    has_texts = not set(map(header_key, header)).isdisjoint(TEXTS)
    return names_label(header[:1], hints) and len(set(firsts)) == len(firsts) and not has_texts
