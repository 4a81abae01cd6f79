"""Stops a command at once on SIGINT, SIGTERM or SIGHUP, and removes what it had not finished.

Raising an exception from the handler would not do. Python discards it inside a garbage collector
callback, runs no handler while the main thread is in a long call such as a compilation, and waits
for worker threads on the way out. So the process cleans up and exits without unwinding, from the
handler or from a thread that watches for signals, whichever comes first.
"""

import atexit
import contextlib
import os
import signal
import socket
import tempfile
import threading
from pathlib import Path
from typing import NoReturn

import psutil

from semix_jax.runtime import atomic

_SIGNALS = [each for each in signal.Signals if each.name in ("SIGINT", "SIGTERM", "SIGHUP")]


def install(message: str) -> None:
    """Takes over the signals for the rest of the process. Code may still swap a handler."""

    def stop(number: int, _frame: object = None) -> NoReturn:
        try:
            atomic.abandon_all()
            _remove_unfinished_downloads()
            os.write(2, ("\n" * os.isatty(2) + message + "\n").encode())
        finally:
            os._exit(128 + number)

    def watch(reader: socket.socket) -> None:
        for (number,) in iter(lambda: reader.recv(1), b""):
            if signal.getsignal(number) is stop:  # Training handles SIGTERM itself.
                stop(number)

    for number in _SIGNALS:
        if signal.getsignal(number) != signal.SIG_IGN:  # As under nohup.
            signal.signal(number, stop)
    reader, writer = socket.socketpair()
    writer.setblocking(False)
    signal.set_wakeup_fd(writer.detach(), warn_on_full_buffer=False)
    threading.Thread(target=watch, args=[reader], daemon=True).start()
    _gather_temporary_files()


def _gather_temporary_files() -> None:
    """Sends every library's temporary files to one folder, which `atomic` removes."""
    cleanup = contextlib.ExitStack()
    atexit.register(cleanup.close)
    with contextlib.suppress(OSError):  # Most commands need no temporary file.
        tempfile.tempdir = str(cleanup.enter_context(atomic.scratch()))


def _remove_unfinished_downloads() -> None:
    """huggingface_hub never resumes these, and removes them only when it unwinds."""
    for opened in psutil.Process().open_files():
        if (path := Path(opened.path)).match("blobs/*.incomplete"):
            path.unlink()
