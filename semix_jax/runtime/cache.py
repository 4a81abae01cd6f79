"""The user's private cache folder."""

import contextlib
import functools
import hashlib
import os
from collections.abc import Callable
from pathlib import Path

from semix_jax.errors import UsageError
from semix_jax.runtime import atomic

_PACKAGE = Path(__file__).parents[1]


def folder(name: str) -> Path:
    """Returns a subfolder. Compiled code is kept there, so nobody else may write to it."""
    root = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "semix_jax"
    try:
        root.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise UsageError(
            f"Cannot make {root}. Point $XDG_CACHE_HOME at a folder of yours."
        ) from error
    return root / name


def kept(path: Path, make: Callable[[], bytes]) -> bytes:
    """Returns what `make` gives, from a file that holds it behind its checksum if there is one."""
    with contextlib.suppress(OSError):
        stored = path.read_bytes()
        if stored[:32] == hashlib.sha256(stored[32:]).digest():
            return stored[32:]
    made = make()
    with contextlib.suppress(OSError, UsageError), atomic.file(path) as new:
        new.write_bytes(hashlib.sha256(made).digest() + made)
    return made


@functools.cache
def source_digest() -> str:
    """Changes with any of the package's code."""
    sources = sorted(_PACKAGE.rglob("*.py"))
    return hashlib.sha256(b"".join(map(Path.read_bytes, sources))).hexdigest()
