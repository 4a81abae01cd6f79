"""JAX's persistent compilation cache, kept small and free of damaged entries."""

import contextlib
import os
import re
import warnings
from pathlib import Path
from typing import Any

from semix_jax.runtime import cache

MAX_BYTES = 2**30
_UNREADABLE = r"Error reading persistent compilation cache entry for '([\w.-]+)'"


def enable() -> None:
    """Turns the cache on for this process. JAX's own environment variables take precedence."""
    import jax

    if (folder := os.environ.get("JAX_COMPILATION_CACHE_DIR")) is None:
        folder = str(cache.folder("compiled"))
        trim(Path(folder))
        jax.config.update("jax_compilation_cache_dir", folder)
    if "JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS" not in os.environ:
        jax.config.update("jax_persistent_cache_min_compile_time_secs", 0.1)
    _replace_unreadable_entries(Path(folder))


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


def _replace_unreadable_entries(folder: Path) -> None:
    """JAX warns of such an entry and compiles again, but writes only where no file exists.

    Its warning names the function and not the entry, so all of that function's entries go.
    """
    show = warnings.showwarning

    def remove_or_show(message: Warning | str, *details: Any, **options: Any) -> None:
        match = re.match(_UNREADABLE, str(message))
        if match and os.access(folder, os.W_OK):
            for path in folder.glob(f"{match[1]}-*-cache"):
                path.unlink(missing_ok=True)
        else:
            show(message, *details, **options)

    warnings.filterwarnings("always", _UNREADABLE)
    warnings.showwarning = remove_or_show
