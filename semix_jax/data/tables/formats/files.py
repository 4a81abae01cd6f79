"""From a path to its lines, through any compression."""

import contextlib
import gzip
import json
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path, PurePath
from typing import IO

from semix_jax.data.tables.hints import Hints
from semix_jax.errors import UsageError, first_line

MAX_BYTES = 2**30  # Of what is held in memory or unpacked.
_BYTES_AT_ONCE, _OPENING_BYTES = 2**20, 1024


def lines(path: Path, hints: Hints) -> Iterator[str]:
    """Reads a text file. Each line keeps its end, as a newline."""
    with path.open("rb") as start:
        opening = start.read(_OPENING_BYTES)
    shown = json.detect_encoding(opening)  # Excel's "Unicode text" is UTF-16.
    # One flag serves all of a command's files, and ours among them have a byte-order mark.
    encoding = shown if hints.encoding == "utf-8" or shown == "utf-8-sig" else hints.encoding
    try:
        with path.open(encoding=encoding) as file:
            yield from (line.removeprefix("\ufeff") for line in file)
    except (UnicodeError, LookupError) as error:
        if shown.startswith("utf-8") and b"\0\0" in opening:
            raise UsageError(
                "it is not a text file, and its suffix names no format that is read. Correct the "
                "suffix, or save it as XLSX or CSV."
            ) from error
        raise UsageError(
            f"cannot be read as {encoding}. Save it as UTF-8, or name its encoding, as in "
            f"{hints.flag}encoding=cp1252."
        ) from error


def opening_line(path: Path, hints: Hints) -> str:
    """Returns the first line that is not blank, if there is one."""
    return next(filter(str.strip, lines(path, hints)), "").lstrip(" ").rstrip(" \n")


def check_size(size: int) -> None:
    if size > MAX_BYTES:
        raise UsageError("it holds more than 1 GiB. Give a sample of it.")


@contextlib.contextmanager
def unpacked(path: Path) -> Iterator[Path]:
    """Gives a temporary copy of the file inside a .gz or .zip, and any other path as it is."""
    if not path.exists():
        raise UsageError("no such file. Check the path.")
    if path.is_dir() or path.suffix.lower() not in (".gz", ".zip"):
        yield path
        return
    with tempfile.TemporaryDirectory() as folder:
        try:
            with _packed_file(path) as (name, source):
                copy = Path(folder, "unpacked" + PurePath(name).suffix)
                with copy.open("wb") as file:
                    while block := source.read(_BYTES_AT_ONCE):
                        check_size(file.tell() + file.write(block))
        except (gzip.BadGzipFile, zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
            raise UsageError(f"cannot be unpacked ({first_line(error)}). Save it again.") from error
        yield copy


@contextlib.contextmanager
def naming(origin: str) -> Iterator[None]:
    """Puts the name of what is being read before any message."""
    try:
        yield
    except UsageError as error:
        raise type(error)(f"{origin}: {error}") from error


@contextlib.contextmanager
def _packed_file(path: Path) -> Iterator[tuple[str, IO[bytes] | gzip.GzipFile]]:
    if path.suffix.lower() == ".gz":
        with gzip.open(path) as stream:
            yield path.stem, stream
        return
    with zipfile.ZipFile(path) as archive:
        names = [n for n in archive.namelist() if n[-1:] != "/" and PurePath(n).name[:1] != "."]
        if len(names) != 1:
            raise UsageError(f"it holds {len(names)} files. Unpack it, and name a file or folder.")
        with archive.open(names[0]) as member:
            yield names[0], member
