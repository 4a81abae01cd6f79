"""Paths as users type them."""

import os
from pathlib import Path


def user_path(name: str) -> Path:
    """Expands `~`, which a shell leaves alone after `=`."""
    return Path(os.path.expanduser(name))  # noqa: PTH111 - pathlib's raises on "~notes.csv"


def stamp(name: str | None) -> int:
    """Returns when a file, or a folder's newest file, was modified, or 0 if there is none."""
    if not name or not (path := user_path(name)).exists():
        return 0
    return max(each.stat().st_mtime_ns for each in [path, *path.glob("*.*")] if each.exists())
