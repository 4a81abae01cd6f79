"""Settings of the whole process, which a command may make and a library may not."""

import contextlib
import gc
import io
import logging
import os
import sys
import threading
from collections.abc import Iterator

from tqdm import tqdm

from semix_jax.cli import signals
from semix_jax.errors import Terminated, UsageError
from semix_jax.runtime import accelerators, allocator, compile_cache

# At Python's 700, importing and tracing spend a tenth of their time on looking for garbage.
_OBJECTS_A_COLLECTION = 100_000


@contextlib.contextmanager
def reporting_faults(stopped: str = "Stopped.") -> Iterator[None]:
    """Runs a command. A user's mistake or a signal ends it with one line and no traceback."""
    signals.install(stopped)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")
    try:
        yield
        sys.stdout.flush()
    except BrokenPipeError:  # The reader, such as `head`, has closed the pipe.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(141)
    except (UsageError, OSError) as error:
        sys.exit(f"error: {error}")
    except (KeyboardInterrupt, Terminated) as reason:
        print(stopped, file=sys.stderr)
        sys.exit(143 if isinstance(reason, Terminated) else 130)


def prepare() -> None:
    """Sets up the process for training. Call it before JAX starts threads."""
    allocator.keep_freed_memory()
    gc.set_threshold(_OBJECTS_A_COLLECTION)
    _set_up_logging()
    _set_up_jax()


def prepare_to_predict() -> None:
    """On a CPU, ONNX Runtime runs a saved model, and importing JAX would take longer than that."""
    _set_up_logging()
    if accelerators.are_present():
        _set_up_jax()


def _set_up_logging() -> None:
    # These libraries would report that PyTorch is missing, and every use of their caches.
    os.environ.setdefault("TRANSFORMERS_VERBOSITY", "error")
    os.environ.setdefault("DATASETS_VERBOSITY", "error")
    os.environ.setdefault("HF_HUB_VERBOSITY", "error")
    if not sys.stderr.isatty():
        os.environ.setdefault("HF_HUB_DISABLE_PROGRESS_BARS", "1")
        os.environ.setdefault("HF_DATASETS_DISABLE_PROGRESS_BARS", "1")
    tqdm.set_lock(threading.RLock())  # Its default, a semaphore, would leak at a signal.
    logging.getLogger().setLevel(logging.WARNING)
    for library in ("absl", "gcsfs"):  # They log a traceback of each error that they also raise.
        logging.getLogger(library).setLevel(logging.CRITICAL)
    log = logging.getLogger("semix_jax")
    handler = _AboveProgressBars() if sys.stderr.isatty() else logging.StreamHandler()
    log.handlers, log.propagate = [handler], False
    log.setLevel(logging.INFO)


def _set_up_jax() -> None:
    import jax

    # The allocator's settings reach only the main thread, so that thread must run the steps.
    jax.config.update("jax_cpu_enable_async_dispatch", False)
    compile_cache.enable()


class _AboveProgressBars(logging.StreamHandler):
    def emit(self, record: logging.LogRecord) -> None:
        tqdm.write(self.format(record), file=self.stream)
