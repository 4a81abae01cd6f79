"""Settings of the whole process, which a command may make and a library may not."""

import contextlib
import io
import logging
import os
import sys
from collections.abc import Iterator

from tqdm import tqdm

from semix_jax.errors import Terminated, UsageError
from semix_jax.runtime import allocator, cache


@contextlib.contextmanager
def reporting_faults(stopped: str = "Stopped.") -> Iterator[None]:
    """Ends the process with one line in place of a traceback, where the user can mend the cause."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")
    try:
        yield
        sys.stdout.flush()
    except BrokenPipeError:  # Its reader, such as `head`, has had enough.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(141)
    except (UsageError, OSError) as error:
        sys.exit(f"error: {error}")
    except (KeyboardInterrupt, Terminated) as reason:
        print(stopped, file=sys.stderr)
        sys.exit(143 if isinstance(reason, Terminated) else 130)


def prepare() -> None:
    """Call it before JAX starts its threads."""
    allocator.keep_freed_memory()
    # These libraries report PyTorch's absence, and each look into their caches.
    os.environ.setdefault("TRANSFORMERS_VERBOSITY", "error")
    os.environ.setdefault("DATASETS_VERBOSITY", "error")
    os.environ.setdefault("HF_HUB_VERBOSITY", "error")
    logging.getLogger().setLevel(logging.WARNING)
    for library in ("absl", "gcsfs"):  # They log a traceback of each fault that they also raise.
        logging.getLogger(library).setLevel(logging.CRITICAL)
    log = logging.getLogger("semix_jax")
    log.handlers, log.propagate = [_AboveProgressBars()], False
    log.setLevel(logging.INFO)

    import jax

    jax.config.update("jax_cpu_enable_async_dispatch", False)  # So this thread allocates.
    if "JAX_COMPILATION_CACHE_DIR" not in os.environ:
        jax.config.update("jax_compilation_cache_dir", str(cache.folder("compiled")))
    if "JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS" not in os.environ:
        jax.config.update("jax_persistent_cache_min_compile_time_secs", 0.1)


class _AboveProgressBars(logging.StreamHandler):
    def emit(self, record: logging.LogRecord) -> None:
        tqdm.write(self.format(record), file=self.stream)
