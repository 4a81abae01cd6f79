"""The flags that say what to read, and how."""

import argparse
import contextlib
import os
import sys
from collections.abc import Sequence
from pathlib import Path

from semix_jax.data import tables
from semix_jax.data.labels import Label
from semix_jax.data.tables import writer
from semix_jax.errors import UsageError
from semix_jax.runtime.paths import user_path


def hints(arguments: argparse.Namespace) -> tables.Hints:
    return tables.Hints(
        text=tuple(arguments.text_column or ()),
        pair=arguments.pair_column,
        label=arguments.label_column,
        encoding=arguments.encoding,
        sheet=arguments.sheet,
        label_separator=arguments.label_separator,
    )


def labelled(
    arguments: argparse.Namespace, classes: Sequence[Label] = (), multi_label: bool | None = None
) -> tables.Labelled:
    """Reads a labelled file by the flags, and says on standard error what is not in its rows.

    A file that is read for a model takes that model's classes and kind of label.
    """
    given = hints(arguments)._replace(classes=tuple(classes), multi_label=multi_label)
    notes = (found := tables.read(arguments.file, given)).notes()
    if multi_label is None and isinstance(found.rows[0].label, tuple):
        notes.append(f"Reading several labels a text from {found.columns[-1]!r}.")
    for note in notes:
        print(note, file=sys.stderr)
    return found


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
