"""Progress bars on standard error."""

import sys
from collections.abc import Iterable
from typing import Any

from tqdm import tqdm

_is_silent = False


def silence() -> None:
    """For the processes of a run other than its first."""
    global _is_silent
    _is_silent = True


def bar(
    title: str | None, total: int, unit: str, items: Iterable[Any] | None = None
) -> "tqdm[Any]":
    """Shows the time left, if there is a title. In a log file it is redrawn rarely."""
    interactive = sys.stderr.isatty()
    return tqdm(
        items,
        desc=title,
        total=total,
        unit=unit,
        leave=not interactive,
        mininterval=0.2 if interactive else 15,
        maxinterval=30,
        dynamic_ncols=True,
        disable=title is None or _is_silent,
    )
