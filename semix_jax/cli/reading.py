"""The flags that say what to read, and how."""

import argparse
import contextlib
import os
import sys
from pathlib import Path

from semix_jax.data import tables
from semix_jax.data.tables import writer
from semix_jax.errors import UsageError
from semix_jax.runtime.paths import user_path


def hints(arguments: argparse.Namespace) -> tables.Hints:
    columns = (arguments.text_column, arguments.pair_column, arguments.label_column)
    return tables.Hints(*columns, arguments.encoding)


def check_texts_and_out(arguments: argparse.Namespace) -> None:
    """Refuses, before a model loads, a terminal for input and an `--out` that would do harm."""
    if arguments.out:
        check_apart(arguments.out, None if arguments.file == "-" else user_path(arguments.file))
        writer.check_destination(arguments.out, arguments.overwrite)
    if arguments.file == "-" and sys.stdin.isatty():
        raise UsageError("There are no texts to read. Name a file, or pipe lines in.")


def check_apart(output: Path, source: Path | None) -> None:
    """Refuses to write over the input under any of its names. None is standard input."""
    with contextlib.suppress(OSError):  # One of the two is not a file.
        if os.path.samestat(
            output.stat(), source.stat() if source else os.fstat(sys.stdin.fileno())
        ):
            raise UsageError(f"{output} is the input. Choose another name to write to.")
