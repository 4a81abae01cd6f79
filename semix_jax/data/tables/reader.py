"""Chooses the reader for a file or folder."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from semix_jax.data.tables import table
from semix_jax.data.tables.formats import (
    arrow,
    class_folders,
    delimited,
    fasttext,
    files,
    json_records,
    other_workbooks,
    rasa,
    unread,
    workbook,
)
from semix_jax.data.tables.hints import Hints
from semix_jax.data.tables.meaning import argilla, own_columns
from semix_jax.data.tables.meaning.formulas import unguard
from semix_jax.data.tables.rows import Labelled, labelled
from semix_jax.errors import UsageError

_NOT_TEXTS = (".numbers", ".docx", ".pdf", ".arrow", ".spacy")  # In a class's folder.


def read(path: Path, hints: Hints, is_required: bool = True) -> Labelled:
    """With `is_required` off, a file that plainly has no labels gives no rows and no error."""
    with files.naming(str(path)), files.unpacked(path) as source:
        if not (source.is_file() or source.is_dir()):
            raise UsageError("labelled rows cannot come from a pipe. Save them to a file.")
        files.check_size(source.stat().st_size)
        return labelled(open_table(source, hints, source.suffix), hints, is_required)


def from_records(objects: Sequence[Any], hints: Hints, origin: str) -> Labelled:
    with files.naming(origin):
        return labelled(table.of_records(lambda: enumerate(objects, 1)), hints)


def open_table(path: Path, hints: Hints, suffix: str) -> table.Table:
    reader = READERS.get(suffix.lower(), _read_text)
    if path.is_dir():
        reader = _read_folder
    else:
        unread.check(path)
    if hints.sheet and reader not in (workbook.read, other_workbooks.read):
        raise UsageError("only a workbook has sheets. Leave out --sheet.")
    found = own_columns.marked(argilla.adapted(reader(path, hints)))
    if not (found.own and reader in (delimited.read, _read_text)):
        return found
    return found._replace(
        header=list(map(unguard, found.header)),
        rows=lambda: ((number, list(map(unguard, cells))) for number, cells in found.rows()),
    )


def _read_folder(path: Path, hints: Hints) -> table.Table:
    if arrow.is_saved_dataset(path):
        return arrow.read_saved_dataset(path, hints)
    return class_folders.read(path, hints, table_suffixes={*READERS, *_NOT_TEXTS})


def _read_text(path: Path, hints: Hints) -> table.Table:
    return (fasttext.read if fasttext.matches(path, hints) else delimited.read)(path, hints)


READERS = {
    ".csv": delimited.read,
    ".tsv": _read_text,
    ".parquet": arrow.read_parquet,
    **dict.fromkeys([".xlsx", ".xlsm"], workbook.read),
    **dict.fromkeys([".json", ".jsonl", ".ndjson"], json_records.read),
    **dict.fromkeys([".yml", ".yaml"], rasa.read),
    **dict.fromkeys([".xls", ".xlsb", ".ods"], other_workbooks.read),
}
