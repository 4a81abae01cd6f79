"""Work that follows the person's answers, and never holds one up."""

import logging
import threading
from collections.abc import Callable
from typing import Generic, TypeVar

from semix_jax.errors import UsageError, first_line

_log = logging.getLogger(__name__)
_Result = TypeVar("_Result")


class Latest(Generic[_Result]):
    """Runs a function in a thread of its own. Requests that come meanwhile share the next run.

    Attributes:
        result: of the last run, or None if that failed.
        problem: why it did.
    """

    def __init__(self, function: Callable[[], _Result | None], then: Callable[[], object] = tuple):
        self.result: _Result | None = None
        self.problem: str | None = None
        self._function, self._then, self._changed = function, then, threading.Condition()
        self._asked = self._answered = 0

    @property
    def is_busy(self) -> bool:
        return self._answered < self._asked

    def refresh(self) -> None:
        with self._changed:
            if not self.is_busy:
                threading.Thread(target=self._run, daemon=True).start()
            self._asked += 1

    def fresh(self) -> _Result | None:
        """Waits for a result that is no older than the last request."""
        with self._changed:
            asked = self._asked
            self._changed.wait_for(lambda: self._answered >= asked)
            return self.result

    def _run(self) -> None:
        is_wanted = True
        while is_wanted:
            with self._changed:
                asked = self._asked
            try:
                self.result, self.problem = self._function(), None
            except Exception as error:
                self.result, self.problem = None, explained(error)
            self._then()
            with self._changed:
                self._answered, is_wanted = asked, asked < self._asked
                self._changed.notify_all()


def explained(error: Exception) -> str:
    """Returns what the page says of a failure in the background."""
    if isinstance(error, UsageError | OSError):
        return str(error)
    _log.error("The page met a fault in semix_jax.", exc_info=error)
    return f"{first_line(error)}. This is a fault in semix_jax, and the terminal shows more."
