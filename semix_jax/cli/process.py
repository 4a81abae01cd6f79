"""Settings of the whole process, which a command may make and a library may not."""

import ctypes
import logging
import os
import platform

from tqdm import tqdm

from semix_jax import cache

_M_TRIM_THRESHOLD, _M_MMAP_MAX, _M_ARENA_MAX = -1, -4, -8


def prepare() -> None:
    """Call it before JAX starts its threads."""
    keep_freed_memory()
    # These libraries report PyTorch's absence, and each look into their caches.
    os.environ.setdefault("TRANSFORMERS_VERBOSITY", "error")
    os.environ.setdefault("DATASETS_VERBOSITY", "error")
    os.environ.setdefault("HF_HUB_VERBOSITY", "error")
    logging.getLogger().setLevel(logging.WARNING)
    log = logging.getLogger("semix_jax")
    log.handlers, log.propagate = [_AboveProgressBars()], False
    log.setLevel(logging.INFO)

    import jax

    if jax.config.jax_compilation_cache_dir is None:
        jax.config.update("jax_compilation_cache_dir", str(cache.folder("compiled")))


def keep_freed_memory() -> None:
    """Has glibc reuse large blocks instead of returning them to the system.

    XLA's CPU runtime allocates a step's scratch memory afresh at every step. Faulting those
    gigabytes back in costs a sixth of BERT's step. Only the main arena can hold such blocks.
    """
    if platform.libc_ver()[0] == "glibc":
        libc = ctypes.CDLL(None)
        for option, value in ((_M_ARENA_MAX, 1), (_M_MMAP_MAX, 0), (_M_TRIM_THRESHOLD, -1)):
            libc.mallopt(option, value)


class _AboveProgressBars(logging.StreamHandler):
    def emit(self, record: logging.LogRecord) -> None:
        tqdm.write(self.format(record), file=self.stream)
