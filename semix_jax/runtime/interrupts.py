"""Keeps Ctrl-C from being lost in a Python program that uses the library.

Python prints and discards an exception that is raised inside a `__del__` method or a garbage
collector callback. JAX has such a callback, and a KeyboardInterrupt often lands in it.
"""

import contextlib
import signal
import sys
import threading
from collections.abc import Iterator

_RETRY_SECONDS = 0.05  # By then the callback has returned.


@contextlib.contextmanager
def never_lost() -> Iterator[None]:
    """Raises a discarded KeyboardInterrupt again, at the end of the block at the latest.

    It also works as a decorator, and leaves nothing installed.
    """
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    previous_hook, retries = sys.unraisablehook, []

    def hook(unraisable: "sys.UnraisableHookArgs") -> None:
        if not issubclass(unraisable.exc_type, KeyboardInterrupt):
            previous_hook(unraisable)
            return
        retries.append(threading.Timer(_RETRY_SECONDS, signal.raise_signal, [signal.SIGINT]))
        retries[-1].start()

    sys.unraisablehook = hook
    try:
        yield
    finally:
        sys.unraisablehook = previous_hook
        for retry in retries:
            retry.cancel()
    if retries:
        raise KeyboardInterrupt
