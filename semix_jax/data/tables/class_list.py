"""The classes that a user names: in a list with commas, or in a file with their descriptions."""

import contextlib
import csv
import re
from collections.abc import Iterable
from pathlib import Path, PurePath
from typing import Any

from semix_jax.data.labels import Label, label_key
from semix_jax.data.tables import reader
from semix_jax.data.tables.cells import label_of, text_of
from semix_jax.data.tables.formats import files, unread
from semix_jax.data.tables.hints import Hints, Usual
from semix_jax.data.tables.layout.header import header_key, label_stem
from semix_jax.data.tables.meaning.label_cells import is_empty
from semix_jax.data.tables.table import Table
from semix_jax.errors import UsageError
from semix_jax.runtime.paths import user_path

Described = list[tuple[Label, str]]
"""Each class, and a description that may be empty."""

_Entries = Iterable[tuple[int, Any, Any]]  # A row's number, a name and a description.
_NAME = re.compile(r"((class|label|category|intent|topic)[ _]?)?names?")
_DESCRIPTION = re.compile(r"(\w+[ _])?(descriptions?|desc|definition|meaning|explanation)")
_LIKE_A_PATH = re.compile(r"[/\\]|\.\w+\Z")


def read(given: str, encoding: str) -> Described:
    """Takes the value of `--classes`."""
    path = user_path(given)
    if _is_file(path):
        with files.naming(given), files.unpacked(path) as source:
            return checked(_of_file(source, Hints(encoding=encoding, labelled=False)))
    names = next(csv.reader([" ".join(given.splitlines())], skipinitialspace=True), [])
    suffixes = {PurePath(name.strip()).suffix.lower() for name in names}
    if (len(names) == 1 and _LIKE_A_PATH.search(given)) or suffixes & {".txt", *reader.READERS}:
        raise UsageError(
            f"--classes: there is no file {given}. Check the path, or give names with commas, "
            "as in billing,delivery."
        )
    with files.naming("--classes"):
        return checked((number, name, "") for number, name in enumerate(names, 1) if name.strip())


def checked(entries: _Entries) -> Described:
    classes: dict[str, tuple[Label, str]] = {}
    for number, name, description in entries:
        if is_empty(name):
            raise UsageError(f"the class in row {number} has no name. Fill it in or remove it.")
        if (key := label_key(label := label_of(name, number))) in classes:
            raise UsageError(f"the class {label!r} is named twice. List each class once.")
        classes[key] = label, text_of([description], number)[0]
    if not classes:
        raise UsageError("no class is named. Give names such as billing and delivery.")
    return list(classes.values())


def _is_file(path: Path) -> bool:
    with contextlib.suppress(OSError):  # A long list of names is too long for a path.
        return path.is_file()
    return False


def _of_file(path: Path, hints: Hints) -> _Entries:
    if path.suffix.lower() in reader.READERS:
        sheet = Usual(sheet="classes")
        return _of_table(reader.open_table(path, hints._replace(usual=sheet), path.suffix))
    unread.check(path)
    lines = [
        (n, line.strip()) for n, line in enumerate(files.lines(path, hints), 1) if line.strip()
    ]
    first = re.split(r"\s*[,;|\t]\s*", header_key(lines[0][1])) if lines else []
    if any(map(_DESCRIPTION.fullmatch, first[1:])) or (len(first) == 1 and _is_name(first[0])):
        return _of_table(reader.open_table(path, hints, ".csv"))
    return [(number, *line.partition("\t")[::2]) for number, line in lines]


def _of_table(table: Table) -> _Entries:
    rows = [(number, cells) for number, cells in table.rows() if not all(map(is_empty, cells))]
    keys = table.keys
    used = [i for i, key in enumerate(keys) if key or any(not is_empty(c[i]) for _, c in rows)]
    descriptions = [index for index in used if _DESCRIPTION.fullmatch(keys[index])]
    others = [index for index in used if index not in descriptions]
    names = [index for index in others if _NAME.fullmatch(keys[index])]
    names = names or [index for index in others if _is_name(keys[index])]
    names = names or (others if descriptions else [])
    if len(used) == 1 and not names and table.header_row == 1:  # A plain list, with no header.
        names, rows = used, [(1, table.header), *rows]
    elif len(names) != 1 or len(descriptions) > 1 or (len(others) > 1 and not descriptions):
        raise UsageError(
            "it is unclear which columns hold the classes. Head one `name`, and another "
            "`description` or remove the others."
        )
    return [
        (n, cells[names[0]], cells[descriptions[0]] if descriptions else "") for n, cells in rows
    ]


def _is_name(key: str) -> bool:
    return bool(_NAME.fullmatch(key) or label_stem(key))
