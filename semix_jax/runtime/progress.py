"""Progress on standard error: a bar on a terminal, and otherwise a rare line in the log."""

import io
import logging
import sys
from collections.abc import Iterable
from typing import Any

from tqdm import tqdm

_log = logging.getLogger(__name__)
SECONDS_BETWEEN_LINES: float = 60
_LINE = "{desc}: {n} of {total} {unit}s, {remaining} left{postfix}"


def bar(
    title: str | None, total: int, unit: str, items: Iterable[Any] | None = None
) -> "tqdm[Any]":
    """Shows the time left, unless there is no title or the package logs only errors."""
    is_hidden = title is None or not _log.isEnabledFor(logging.WARNING)
    style: dict[str, Any] = {"mininterval": 0.2, "dynamic_ncols": True}
    if not sys.stderr.isatty():
        style = dict.fromkeys(["delay", "mininterval", "maxinterval"], SECONDS_BETWEEN_LINES)
        style |= {"file": _LogLines(), "bar_format": _LINE, "position": 0}
    return tqdm(items, title, total, unit=unit, leave=False, disable=is_hidden, **style)


class _LogLines(io.TextIOBase):
    """Logs what tqdm draws, without the carriage returns and blanks that erase it."""

    def write(self, text: str) -> int:
        if line := text.strip():
            _log.info("%s", line)
        return len(text)
