"""JAX's persistent compilation cache, kept small."""

import contextlib
import os
from pathlib import Path

from semix_jax.runtime import cache

MAX_BYTES = 2**30
folder: Path | None = (
    None  # Once it is on, unless it is remote. `exports` keeps its files there too.
)


def enable() -> None:
    """Turns the cache on for this process. JAX's own environment variables take precedence."""
    import jax

    global folder
    if "JAX_COMPILATION_CACHE_DIR" not in os.environ:
        trim(own := cache.folder("compiled"))
        jax.config.update("jax_compilation_cache_dir", str(own))
    if (chosen := jax.config.values["jax_compilation_cache_dir"]) and "://" not in chosen:
        folder = Path(chosen) if jax.config.values["jax_enable_compilation_cache"] else None
        cache.source_digest()  # Now, so that an edit during a long run cannot change it.
    if "JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS" not in os.environ:
        jax.config.update("jax_persistent_cache_min_compile_time_secs", 0.1)


def trim(folder: Path) -> None:
    """Removes the least recently used entries until the rest fit in `MAX_BYTES`.

    JAX's own limit refuses all new entries once one lacks its file of access times, as after a
    kill, or a run without the limit.
    """
    entries = []
    for path in folder.glob("*-cache"):
        with contextlib.suppress(FileNotFoundError):  # Another process is trimming too.
            status = path.stat()
            entries.append((max(status.st_atime, status.st_mtime), status.st_size, path))
    total = 0
    for _, size, path in sorted(entries, reverse=True):
        if (total := total + size) > MAX_BYTES:
            path.unlink(missing_ok=True)
