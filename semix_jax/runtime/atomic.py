"""Writing files and folders so that an interruption never leaves half of one.

An output is written inside a hidden staging folder beside it, `.NAME.*.partial`, and then renamed.
The writer holds a lock there, so the next writer can tell that a killed process left the folder.
An output that replaces another takes over its permissions.
"""

import contextlib
import errno
import json
import os
import re
import shutil
import tempfile
import threading
import uuid
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import filelock

from semix_jax.errors import UsageError
from semix_jax.runtime import interrupts

_NEW, _OLD, _LOCK = "new", "old", "lock"
_unfinished: dict[Path, Path] = {}  # This process's staging folders, and the output of each.
_found_free: set[Path] = set()  # Outputs that were checked with no leave to overwrite.
_renaming = threading.RLock()  # Keeps `abandon_all` from deleting an output as it is moved.


@contextlib.contextmanager
def file(path: Path) -> Iterator[Path]:
    """Gives a temporary file, which becomes `path` once the block has written it."""
    with _staging(path := path.resolve()) as staging:
        (new := staging / _NEW).touch()
        with interrupts.never_lost():
            yield new
            _sync(new)
        with _renaming, _refusing_to_replace(path) as must_be_new:
            if must_be_new:
                path.touch(exist_ok=False)
            _copy_permissions(path, new)
            new.replace(path)


@contextlib.contextmanager
def folder(path: Path) -> Iterator[Path]:
    """Gives a temporary folder, which replaces `path` once the block has filled it."""
    with _staging(path := path.resolve()) as staging:
        (new := staging / _NEW).mkdir()
        with interrupts.never_lost():
            yield new
            for written in filter(Path.is_file, new.rglob("*")):
                _sync(written)
        with _renaming, _refusing_to_replace(path) as must_be_new:
            for each in [*new.rglob("*"), new]:
                _copy_permissions(path / each.relative_to(new), each)
            if path.exists() and not must_be_new:
                path.rename(staging / _OLD)
            new.rename(path)  # This replaces only an empty folder.


@contextlib.contextmanager
def scratch() -> Iterator[Path]:
    """Gives a private temporary folder, which is cleaned up in the same ways as an output's."""
    with _staging(Path(tempfile.gettempdir(), "semix_jax")) as staging:
        (new := staging / _NEW).mkdir()
        yield new


def abandon_all() -> None:
    """Removes every unfinished output, and stops other threads from finishing one. Exit next."""
    _renaming.acquire()
    for staging, path in list(_unfinished.items()):
        _discard(staging, path)


def check_writable(path: Path) -> None:
    """Refuses a place that cannot be written to. Call it before any long work."""
    parent = next(filter(Path.exists, path.resolve().parents), path)
    if not parent.is_dir() or not os.access(parent, os.W_OK):
        raise UsageError(f"Cannot write inside {parent}. Choose another place.")


def check_free(path: Path, overwrite: bool) -> None:
    """Refuses a folder, and an existing file unless `overwrite` is set.

    Without `overwrite`, the coming write also refuses a file that has appeared since.
    """
    if path.is_dir() or (path.exists() and not overwrite):
        raise UsageError(f"{path} exists. Choose another name, or replace it with --overwrite.")
    check_writable(path)
    _note_check(path, overwrite)


def check_folder(path: Path, overwrite: bool, kind: str, own: str, required: Sequence[str]) -> None:
    """Allows a new or empty folder, and on request one that holds an earlier output alone.

    Args:
        path: where the output would go.
        overwrite: whether the user asked to replace it.
        kind: what it is, such as "a model".
        own: a pattern for the names in such a folder.
        required: names that every such folder has.
    """
    if path.exists() and not path.is_dir():
        raise UsageError(f"{path} is a file. Choose a new folder.")
    if path.resolve() == Path.cwd():
        raise UsageError(
            f"{kind.capitalize()} needs a folder of its own. Name one inside the current folder."
        )
    check_writable(path)
    _note_check(path, overwrite)
    if not (names := sorted(entry.name for entry in path.glob("*"))):
        return
    others = [name for name in names if not re.fullmatch(own, name)]
    if others or not {*required} <= {*names}:
        raise UsageError(
            f"{path} holds {(others or names)[0]}, which is not part of {kind}. "
            "Choose a new folder."
        )
    if not overwrite:
        raise UsageError(
            f"{path} holds {kind} already. Choose a new folder, or replace it with --overwrite "
            "(in Python, overwrite=True)."
        )


def write_text(path: Path, chunks: Iterable[str]) -> None:
    with file(path) as partial, partial.open("w", encoding="utf-8", newline="\n") as stream:
        stream.writelines(chunks)


def write_json(path: Path, value: Any) -> None:
    write_text(path, json_text(value))


def json_text(value: Any) -> list[str]:
    return [json.dumps(value, indent=2, ensure_ascii=False), "\n"]


def json_lines(records: Iterable[Any]) -> Iterator[str]:
    return (json.dumps(record, ensure_ascii=False) + "\n" for record in records)


def _note_check(path: Path, overwrite: bool) -> None:
    (_found_free.discard if overwrite else _found_free.add)(path.resolve())


@contextlib.contextmanager
def _refusing_to_replace(path: Path) -> Iterator[bool]:
    """Says whether `path` must be new, and explains the failure if it is not."""
    try:
        yield path in _found_free
    except OSError as error:
        if error.errno not in (errno.EEXIST, errno.ENOTEMPTY):
            raise
        raise UsageError(
            f"Another program wrote {path} while this one worked, and its output is kept. "
            "Run again with another name, or with --overwrite."
        ) from error
    finally:
        _found_free.discard(path)


def _copy_permissions(old: Path, new: Path) -> None:
    with contextlib.suppress(OSError):  # There is none, or the disk has no permissions.
        shutil.copymode(old, new)
        shutil.chown(new, group=old.stat().st_gid)


@contextlib.contextmanager
def _staging(path: Path) -> Iterator[Path]:
    path.parent.mkdir(parents=True, exist_ok=True)
    _discard_leftovers(path)
    staging = path.with_name(f".{path.name}.{uuid.uuid4().hex[:8]}.partial")
    try:
        with _renaming:
            _unfinished[staging] = path
            staging.mkdir(mode=0o700)
        with filelock.FileLock(staging / _LOCK):
            yield staging
    finally:
        with _renaming:
            _discard(staging, path)
            _unfinished.pop(staging, None)


def _discard_leftovers(path: Path) -> None:
    """Removes the staging folders for `path` whose processes were killed."""
    pattern = re.compile(rf"\.{re.escape(path.name)}\.\w+\.partial")
    for staging in path.parent.glob(".*.partial"):
        if not pattern.fullmatch(staging.name) or staging.is_symlink():
            continue
        with contextlib.suppress(OSError):  # It is in use, or another user's.
            # A writer takes the lock before it adds anything else.
            if any(entry.name != _LOCK for entry in staging.iterdir()):
                with filelock.FileLock(staging / _LOCK, timeout=0):
                    pass
                _discard(staging, path)


def _discard(staging: Path, path: Path) -> None:
    if (staging / _OLD).exists() and not path.exists():  # It stopped between the two renames.
        (staging / _OLD).rename(path)
    shutil.rmtree(staging, ignore_errors=True)


def _sync(path: Path) -> None:
    with path.open("rb+") as stream:
        os.fsync(stream.fileno())
