"""Whole files in a local folder or a Cloud Storage bucket."""

import contextlib
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import filelock
from etils import epath

from semix_jax import atomic
from semix_jax.errors import UsageError, first_line


def is_remote(path: epath.PathLike) -> bool:
    return "://" in str(path)


def absolute(path: epath.Path) -> epath.Path:
    return path if is_remote(path) else epath.Path(Path(path).resolve())


def check_bucket(path: epath.Path) -> None:
    """Finds out before long work that a bucket could not keep its results."""
    if not is_remote(path):
        return
    try:
        (path / ".probe").write_text("")
        (path / ".probe").unlink()
    except Exception as error:  # HTTP and credential errors share no base class.
        raise UsageError(
            f"Cannot write to {path} ({first_line(error)}). Check the bucket's name, and log in "
            "with `gcloud auth application-default login`."
        ) from error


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
