"""File operations that work on both a local folder and a Cloud Storage bucket."""

import contextlib
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import filelock
import fsspec.config
from etils import epath

from semix_jax.errors import UsageError, first_line
from semix_jax.runtime import atomic, hosts


def is_remote(path: epath.PathLike) -> bool:
    return "://" in str(path)


def absolute(path: epath.Path) -> epath.Path:
    return path if is_remote(path) else epath.Path(Path(path).resolve())


def connect(path: epath.Path) -> None:
    """Refuses a bucket that cannot be written to. Call it before any long work."""
    if is_remote(path):
        # Other hosts and TensorStore write there too, so a cached listing would soon be stale.
        fsspec.config.conf.setdefault("gcs", {})["use_listings_cache"] = False
        hosts.on_leader(lambda: _probe(path))


def _probe(path: epath.Path) -> None:
    try:
        (path / ".probe").write_text("")
        (path / ".probe").unlink()
    except Exception as error:  # HTTP and credential errors share no base class.
        raise UsageError(
            f"Cannot write to {path} ({first_line(error)}). Check the bucket's name, and log in "
            "with `gcloud auth application-default login`."
        ) from error


def children(folder: epath.Path, prefix: str) -> list[epath.Path]:
    """Lists the entries that start with `prefix`. `glob` would misread brackets in `folder`."""
    return [x for x in folder.iterdir() if x.name.startswith(prefix)] if folder.is_dir() else []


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
