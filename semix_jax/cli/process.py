"""Settings of the whole process, which a command may make and a library may not."""

import logging
import os

from tqdm import tqdm

from semix_jax import allocator, cache


def prepare() -> None:
    """Call it before JAX starts its threads."""
    allocator.keep_freed_memory()
    # These libraries report PyTorch's absence, and each look into their caches.
    os.environ.setdefault("TRANSFORMERS_VERBOSITY", "error")
    os.environ.setdefault("DATASETS_VERBOSITY", "error")
    os.environ.setdefault("HF_HUB_VERBOSITY", "error")
    logging.getLogger().setLevel(logging.WARNING)
    log = logging.getLogger("semix_jax")
    log.handlers, log.propagate = [_AboveProgressBars()], False
    log.setLevel(logging.INFO)

    import jax

    if "JAX_COMPILATION_CACHE_DIR" not in os.environ:
        jax.config.update("jax_compilation_cache_dir", str(cache.folder("compiled")))


class _AboveProgressBars(logging.StreamHandler):
    def emit(self, record: logging.LogRecord) -> None:
        tqdm.write(self.format(record), file=self.stream)
