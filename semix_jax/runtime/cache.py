"""The user's private cache folder."""

import os
from pathlib import Path

from semix_jax.errors import UsageError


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
