"""The flags that say what to read, and how."""

import argparse
import contextlib
import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from semix_jax.data import pool, tables
from semix_jax.data.labels import Text
from semix_jax.data.tables import unlabelled
from semix_jax.data.tables.writing import writer
from semix_jax.errors import UsageError
from semix_jax.runtime import atomic
from semix_jax.runtime.paths import user_path

if TYPE_CHECKING:
    from semix_jax.classifier.model.ensemble import Ensemble


def hints(arguments: argparse.Namespace) -> tables.Hints:
    return tables.Hints(
        text=tuple(arguments.text_column or ()),
        pair=arguments.pair_column,
        label=arguments.label_column,
        encoding=arguments.encoding,
        sheet=arguments.sheet,
        label_separator=arguments.label_separator,
        random_labels=getattr(arguments, "random_labels", False),
    )


def hints_for(arguments: argparse.Namespace, ensemble: "Ensemble") -> tables.Hints:
    """Adds the model's classes, and the headers of the file that it learnt from.

    Those are the headers over each side of a text, and then any `--label_column` of the fit.
    """
    headers, sides = ensemble.settings.headers or [], 1 + ensemble.reads_pairs
    usual = tables.Usual(headers[:sides], headers[sides][0] if headers[sides:] else None)
    return hints(arguments)._replace(classes=tuple(ensemble.target.classes), usual=usual)


def drawn(
    arguments: argparse.Namespace, name: str, ensemble: "Ensemble", count: int
) -> list[tuple[int, Text]]:
    """Returns up to `count` distinct texts of a file, at random, with their rows' numbers."""
    check_not_terminal(name)
    with unlabelled.checked(name, hints_for(arguments, ensemble), ensemble.reads_pairs) as rows:
        ensemble.check_size(len(rows.columns))
        numbered = (pair for c in rows.chunks() for pair in zip(c.numbers, c.texts, strict=True))
        if not (found := pool.draw(numbered, ensemble.settings.seed, count)):
            raise UsageError(f"{name} has no texts. Name a file that has some.")
    return found


def labelled(path: Path, given: tables.Hints) -> tables.Labelled:
    print_notes(found := tables.read(path, given), given)
    return found


def print_notes(found: tables.Labelled, given: tables.Hints) -> None:
    """Says on standard error what of a file is not in its rows."""
    notes = found.notes()
    if given.multi_label is None and any(isinstance(row.label, tuple) for row in found.rows[:1]):
        notes.append(f"Reading several labels a text from {found.columns[-1]!r}.")
    for note in notes:
        print(note, file=sys.stderr)


def check_texts_and_out(arguments: argparse.Namespace, keeps_macros: bool = False) -> None:
    """Refuses, before a model loads, a terminal for input and an `--out` that would do harm."""
    if out := arguments.out:
        source = user_path(arguments.file)
        check_apart(out, None if arguments.file == "-" else source)
        if not (keeps_macros and out.suffix.lower() == source.suffix.lower() == ".xlsm"):
            writer.check_format(out)
        atomic.check_free(out, arguments.overwrite)
    check_not_terminal(arguments.file)


def check_not_terminal(name: str) -> None:
    if name == "-" and sys.stdin.isatty():
        raise UsageError("There are no texts to read. Name a file, or pipe lines in.")


def check_apart(output: Path, source: Path | None) -> None:
    """Refuses to write over the input under any of its names. None is standard input."""
    with contextlib.suppress(OSError):  # One of the two is not a file.
        if os.path.samestat(
            output.stat(), source.stat() if source else os.fstat(sys.stdin.fileno())
        ):
            raise UsageError(f"{output} is the input. Choose another name to write to.")
