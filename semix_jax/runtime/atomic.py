"""Writing files so that an interruption never leaves half of one."""

import contextlib
import json
import os
import shutil
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from semix_jax.errors import UsageError


@contextlib.contextmanager
def file(path: Path) -> Iterator[Path]:
    """Gives a temporary name, which becomes `path` once the block has written it."""
    partial = _beside(path := path.resolve(), "partial")
    try:
        yield partial
        _sync(partial)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


@contextlib.contextmanager
def folder(path: Path) -> Iterator[Path]:
    """Does the same for a folder. One that it replaces is removed last."""
    partial, old = _beside(path := path.resolve(), "partial"), _beside(path, "old")
    partial.mkdir()
    try:
        yield partial
        for written in filter(Path.is_file, partial.rglob("*")):
            _sync(written)
        if path.exists():
            path.rename(old)
        partial.rename(path)
    finally:
        if old.exists() and not path.exists():
            old.rename(path)
        for leftover in (partial, old):
            shutil.rmtree(leftover, ignore_errors=True)


def check_writable(path: Path) -> None:
    """Finds out before long work that its result could not be kept."""
    parent = next(filter(Path.exists, path.resolve().parents), path)
    if not parent.is_dir() or not os.access(parent, os.W_OK):
        raise UsageError(f"Cannot write inside {parent}. Choose another place.")


def check_free(path: Path, overwrite: bool) -> None:
    """Allows a new file, and on request one that exists."""
    if path.is_dir() or (path.exists() and not overwrite):
        raise UsageError(f"{path} exists. Choose another name, or replace it with --overwrite.")
    check_writable(path)


def write_text(path: Path, chunks: Iterable[str]) -> None:
    with file(path) as partial, partial.open("w", encoding="utf-8", newline="\n") as stream:
        stream.writelines(chunks)


def write_json(path: Path, value: Any) -> None:
    write_text(path, json_text(value))


def json_text(value: Any) -> list[str]:
    return [json.dumps(value, indent=2, ensure_ascii=False), "\n"]


def json_lines(records: Iterable[Any]) -> Iterator[str]:
    return (json.dumps(record, ensure_ascii=False) + "\n" for record in records)


def _beside(path: Path, kind: str) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    return path.with_name(f".{path.name}.{os.getpid()}.{kind}")


def _sync(path: Path) -> None:
    with path.open("rb+") as stream:
        os.fsync(stream.fileno())
