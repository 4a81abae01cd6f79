"""Vectors kept between commands, in one SQLite file that holds no text.

It only saves time. A store that is busy, full or damaged is passed over, and never fails a job.
"""

import contextlib
import os
import sqlite3
import zlib
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path

import numpy as np

from semix_jax.errors import UsageError
from semix_jax.runtime import cache

LIMIT, DEFAULT_MEGABYTES = "SEMIX_VECTOR_STORE_MB", 2000
_FIND = "SELECT vector, checksum FROM vectors WHERE key = ?"
_BYTES_IN_USE = """
SELECT (page_count - freelist_count) * page_size
FROM pragma_page_count, pragma_freelist_count, pragma_page_size
"""
_DROP_OLDEST_TENTH = """
DELETE FROM vectors WHERE rowid <= (SELECT (9 * min(rowid) + max(rowid)) / 10 FROM vectors)
"""


def find(keys: Collection[bytes]) -> dict[bytes, np.ndarray]:
    found = {}
    with _passing_over_faults(), _connected() as database:
        for key in keys:
            for vector, checksum in database.execute(_FIND, (key,)):
                if isinstance(vector, bytes) and zlib.crc32(key + vector) == checksum:
                    found[key] = np.frombuffer(vector, "<f4")
    return found


def keep(vectors: Mapping[bytes, np.ndarray]) -> None:
    blobs = ((key, vector.astype("<f4").tobytes()) for key, vector in vectors.items())
    rows = ((key, blob, zlib.crc32(key + blob)) for key, blob in blobs)
    with _passing_over_faults(), _connected() as database:
        database.executemany("INSERT OR REPLACE INTO vectors VALUES (?, ?, ?)", rows)
        while database.execute(_BYTES_IN_USE).fetchone()[0] > most_bytes():
            if not database.execute(_DROP_OLDEST_TENTH).rowcount:
                break


def path() -> Path:
    return cache.folder("vectors.sqlite")


def clear() -> None:
    for suffix in ("", "-journal"):
        Path(f"{path()}{suffix}").unlink(missing_ok=True)


def most_bytes() -> int:
    if not (given := os.environ.get(LIMIT) or str(DEFAULT_MEGABYTES)).isdecimal():
        raise UsageError(f"${LIMIT} is {given!r}. Give whole megabytes, or 0 to keep no vectors.")
    return int(given) * 10**6


@contextlib.contextmanager
def _connected() -> Iterator[sqlite3.Connection]:
    path().touch(mode=0o600)
    with contextlib.closing(sqlite3.connect(path(), timeout=30)) as database, database:
        database.execute("PRAGMA auto_vacuum = FULL")
        database.execute("CREATE TABLE IF NOT EXISTS vectors (key PRIMARY KEY, vector, checksum)")
        yield database


@contextlib.contextmanager
def _passing_over_faults() -> Iterator[None]:
    with contextlib.suppress(OSError, UsageError):  # A service may have nowhere to write.
        try:
            yield
        except sqlite3.DatabaseError as error:
            if error.sqlite_errorname.startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB")):
                clear()
