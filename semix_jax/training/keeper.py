"""When to save a checkpoint: at intervals, and when the process is told to end."""

import contextlib
import signal
import threading
import time
from collections.abc import Callable, Iterator

from semix_jax.errors import Terminated
from semix_jax.runtime import hosts


class Keeper:
    """All hosts act together, whichever of them got the signal or saw the time come."""

    def __init__(self, seconds: float):
        self._seconds, self._saved_at = seconds, time.monotonic()
        self._signalled = False

    @contextlib.contextmanager
    def deferring_sigterm(self) -> Iterator[None]:
        """Notes the signal for `poll`. Only the main thread can."""
        with contextlib.ExitStack() as undo:
            if threading.current_thread() is threading.main_thread():
                before = signal.signal(signal.SIGTERM, self._note_signal)
                undo.callback(signal.signal, signal.SIGTERM, before or signal.SIG_DFL)
            yield

    def poll(self, save: Callable[[], None]) -> None:
        is_late = time.monotonic() - self._saved_at >= self._seconds
        must_stop, is_late = hosts.anywhere(self._signalled, is_late)
        if must_stop or is_late:
            save()
            self._saved_at = time.monotonic()
        if must_stop:
            raise Terminated

    def stop_if_told(self) -> None:
        """For when there is nothing to save."""
        if hosts.anywhere(self._signalled, False)[0]:
            raise Terminated

    def _note_signal(self, *_: object) -> None:
        self._signalled = True
