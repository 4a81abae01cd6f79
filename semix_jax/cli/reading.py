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

_MOST_NAMED = 30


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
    arguments: argparse.Namespace,
    classes: Sequence[Label] = (),
    multi_label: bool | None = None,
    path: Path | None = None,
) -> tables.Labelled:
    """Reads a labelled file by the flags, and says on standard error what is not in its rows.

    Args:
        arguments: the parsed flags.
        classes: those of the model that the file is read for, if there is one.
        multi_label: whether that model gives several labels a text.
        path: the file, if it is not `arguments.file`.
    """
    given = hints(arguments)._replace(classes=tuple(classes), multi_label=multi_label)
    found = tables.read(path or arguments.file, given)
    notes = []
    if left_out := found.left_out:
        more = len(left_out) - _MOST_NAMED
        notes.append(
            f"Left out: {', '.join(left_out[:_MOST_NAMED])}{f' and {more} more' * (more > 0)}."
        )
    if found.unlabelled:
        notes.append(f"{len(found.unlabelled):,} row(s) are unlabelled.")
    if multi_label is None and isinstance(found.rows[0].label, tuple):
        notes.append(f"Reading several labels a text from {found.columns[-1]!r}.")
    for note in [*notes, *found.warnings]:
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
