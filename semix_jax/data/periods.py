"""The day, week, month, quarter or year of each date in a column."""

import datetime
import re
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import dateutil.parser

from semix_jax.data.tables.meaning.label_cells import is_empty
from semix_jax.errors import UsageError

PERIODS: dict[str, Callable[[datetime.date], str]] = {
    "day": lambda date: f"{date:%Y-%m-%d}",
    "week": lambda date: f"{date:%G-W%V}",
    "month": lambda date: f"{date:%Y-%m}",
    "quarter": lambda date: f"{date:%Y}-Q{(date.month + 2) // 3}",
    "year": lambda date: f"{date:%Y}",
}
_DAY_AND_MONTH = re.compile(r"(?<![\d:/.-])(\d\d?)[/.-] ?(\d\d?)[/.-] ?\d\d")
_BARE_NUMBER = re.compile(r"(?!(\d{4}|\d{8})$)[\d.]*\d")  # A serial or a timestamp, not a year.
# dateutil fills in what a date lacks from a default, so two defaults show that up.
_DEFAULTS = datetime.datetime(2000, 1, 1), datetime.datetime(2004, 7, 20)


def of(cells: Sequence[tuple[int, Any]], period: str, order: str | None = None) -> list[str]:
    """Takes row numbers with their cells, and `dmy` or `mdy`. An empty cell gives ""."""
    values = [(number, _value(cell)) for number, cell in cells]
    if not order and period != "year":
        order = _order({value for _, value in values if isinstance(value, str)})
    found: dict[Any, str] = {"": ""}
    for number, value in values:
        if value not in found:
            dates = [value] if isinstance(value, datetime.date) else _parsed(value, order)
            if len(names := set(map(PERIODS[period], dates))) != 1:
                raise UsageError(
                    f"Row {number} has {str(value)[:40]!r}, which gives no {period}. Write the "
                    "date as 2025-03-31, or count without --period."
                )
            (found[value],) = names
    return [found[value] for _, value in values]


def _value(cell: Any) -> datetime.date | str:
    """A workbook has a date behind what it shows."""
    stored, _ = getattr(cell, "stored", None) or (cell, None)
    if isinstance(stored, datetime.date):
        return stored
    return "" if is_empty(cell) else str(cell).strip()


def _order(dates: Iterable[str]) -> str:
    matches = [match for match in map(_DAY_AND_MONTH.search, sorted(dates)) if match]
    first, second = (any(int(match[at]) > 12 for match in matches) for at in (1, 2))
    if first == second and (unclear := [m.string for m in matches if int(m[1]) != int(m[2])]):
        raise UsageError(
            f"The dates, such as {unclear[0][:40]!r}, do not show whether the day or the month "
            "comes first. Give --date_order dmy or mdy."
        )
    return "dmy" if first else "mdy"


def _parsed(text: str, order: str | None) -> list[datetime.date]:
    """Returns nothing for what is no date. dateutil would swap a month that is over 12."""
    match = _DAY_AND_MONTH.search(text)
    if (match and order and int(match[1 + order.index("m")]) > 12) or (
        not match and _BARE_NUMBER.fullmatch(text) and text.count(".") < 2
    ):
        return []
    options: dict[str, Any] = {"dayfirst": bool(match) and order == "dmy", "ignoretz": True}
    try:
        return [dateutil.parser.parse(text, default=each, **options) for each in _DEFAULTS]
    except (ValueError, OverflowError):
        return []
