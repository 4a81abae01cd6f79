"""Whole files in a local folder or a Cloud Storage bucket."""

import contextlib
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import filelock
from etils import epath

from semix_jax import atomic


def is_remote(path: epath.PathLike) -> bool:
    return "://" in str(path)


def absolute(path: epath.Path) -> epath.Path:
    return path if is_remote(path) else epath.Path(Path(path).resolve())


def write_text(path: epath.Path, chunks: Iterable[str]) -> None:
    if is_remote(path):
        path.write_text("".join(chunks), "utf-8")  # An object appears whole or not at all.
    else:
        atomic.write_text(Path(path), chunks)


def remove(path: epath.Path) -> None:
    if path.is_dir():
        path.rmtree()
    elif path.exists():
        path.unlink()


def lock(folder: epath.Path) -> contextlib.AbstractContextManager[Any]:
    """Makes a local folder, and raises `TimeoutError` if it is locked. A bucket has no locks."""
    if is_remote(folder):
        return contextlib.nullcontext()
    Path(folder).mkdir(parents=True, exist_ok=True)
    return filelock.FileLock(Path(folder) / ".lock", timeout=0)
