"""From the cells of the label columns to each row's label or labels."""

import re
from collections.abc import Container, Sequence
from typing import Any

from semix_jax.data.labels import Label, Labelling, label_key
from semix_jax.data.tables.cells import label_of
from semix_jax.data.tables.hints import Hints
from semix_jax.data.tables.layout.header import Cells, header_key, label_stem
from semix_jax.data.tables.meaning import joined_labels, label_cells
from semix_jax.data.tables.meaning.formulas import unguard
from semix_jax.errors import UsageError

_CODER = re.compile("coder|rater|annotator|reviewer|judge")
_SLIPS = 0.2  # The share of rows that may repeat a label by mistake.
_Found = dict[int, list[Label]]  # By row number. A row whose cells are all blank is left out.


def labellings(
    header: Cells, rows: dict[int, Cells], hints: Hints, answered: Container[int]
) -> tuple[dict[int, Labelling], list[str]]:
    """Takes the label columns alone, and returns the labelled rows' labels and any warnings.

    Tools export an empty list for a row that nobody has looked at. It means that no class applies
    only in the `answered` rows, or for a model that gives several labels.
    """
    if len(header) > 1 and not hints.label:
        _check_not_coders(header, rows, hints)
    is_one_hot = len(header) > 1 and _is_one_hot(header, rows, hints)
    found, warnings = _marked(header, rows) if is_one_hot else _written(rows, hints)
    if hints.multi_label is False:
        found = {number: labels for number, labels in found.items() if labels}
    elif not (hints.multi_label or is_one_hot):
        found = {n: labels for n, labels in found.items() if labels or n in answered}
    odd = next((number for number, labels in found.items() if len(labels) != 1), None)
    if odd is not None and hints.multi_label is False:
        raise UsageError(
            f"row {odd} has several labels, but the model gives one a text. Keep one, or fit a "
            "model to rows with several."
        )
    is_multi_label = hints.multi_label or odd is not None
    return {n: tuple(own) if is_multi_label else own[0] for n, own in found.items()}, warnings


def _check_not_coders(header: Cells, rows: dict[int, Cells], hints: Hints) -> None:
    """One person has no reason to give a row the same label twice."""
    given = [[header_key(c) for c in row if not label_cells.is_empty(c)] for row in rows.values()]
    given, keys = [own for own in given if len(own) > 1], list(map(header_key, header))
    if label_cells.is_mostly_marks(cell for own in given for cell in own):
        marks = [set(map(label_cells.mark, own)) for own in given]
        agree = 2 * sum(len(own) == 1 for own in marks) > len(marks) and {True} in marks
        are_coders = all(map(_CODER.search, keys)) or (agree and all(map(label_stem, keys)))
    else:
        are_coders = sum(len(set(own)) < len(own) for own in given) > _SLIPS * len(given)
    if are_coders:
        raise UsageError(
            f"{', '.join(map(repr, header[:10]))} may be different people's answers, and not "
            f"several labels. Name one with {hints.flag}label_column, or name them all, as a,b,c, "
            "to count every label."
        )


def _is_one_hot(header: Cells, rows: dict[int, Cells], hints: Hints) -> bool:
    """Refuses columns of yes and no that have something else in a few cells."""
    if label_cells.is_one_hot(list(rows.values()), range(len(header))):
        return True
    is_numbered = all(label_stem(header_key(name)) for name in header)  # 0 and 1 may be classes.
    if is_numbered or not label_cells.is_mostly_marks(c for row in rows.values() for c in row):
        return False
    number, name, cell = next(
        (number, name, cell)
        for number, row in rows.items()
        for name, cell in zip(header, row, strict=True)
        if label_cells.mark(cell) is None and not label_cells.is_empty(cell)
    )
    raise UsageError(
        f"each class seems to have a column of 0 and 1, but row {number} has {str(cell)[:40]!r} "
        f"under {name!r}. Correct it, or name the labels with {hints.flag}label_column."
    )


def _marked(header: Cells, rows: dict[int, Cells]) -> tuple[_Found, list[str]]:
    found: _Found = {
        number: [name.strip() for name, c in zip(header, row, strict=True) if label_cells.mark(c)]
        for number, row in rows.items()
        if not all(map(label_cells.is_empty, row))
    }
    used = set().union(*found.values())
    idle = ", ".join(repr(name) for name in map(str.strip, header) if name not in used)
    return found, [f"Warning: no row has the class {idle}."] if idle and found else []


def _written(rows: dict[int, Cells], hints: Hints) -> tuple[_Found, list[str]]:
    classes = set(map(label_key, hints.classes))
    entries = {
        number: [_entry(c, number, classes, hints) for c in row if not label_cells.is_empty(c)]
        for number, row in rows.items()
    }
    everything = [entry for row in entries.values() for entry in row]
    lists = [entry for entry in everything if isinstance(entry, list)]
    _check_not_vectors(lists)
    strings = dict.fromkeys(entry for entry in everything if isinstance(entry, str))
    names = [*hints.classes, *(label for labels in lists for label in labels)]
    parts, warnings = _split(list(strings), names, hints.label_separator)

    found: _Found = {}
    for number, row in entries.items():
        distinct: dict[str, Label] = {}
        for entry in row:
            for label in entry if isinstance(entry, list) else parts.get(entry, [entry]):
                distinct.setdefault(label_key(label), label)
        if row:
            found[number] = list(distinct.values())
    return found, warnings


def _entry(cell: Any, number: int, classes: set[str], hints: Hints) -> Label | list[Label]:
    """Returns a cell's list of labels, or its plain value, which may yet be split."""
    is_name = isinstance(cell, str) and (
        hints.label_separator == "none" or label_key(cell) in classes
    )
    if is_name or (items := label_cells.as_list(cell)) is None:
        return unguard(label_of(cell, number))
    return [label_of(item, number) for item in items if not label_cells.is_empty(item)]


def _split(
    strings: list[str], names: list[Label], separator: str | None
) -> tuple[dict[Any, list[str]], list[str]]:
    if separator == "none":
        return {}, []
    whole = set(map(label_key, names))
    unknown = [string for string in strings if label_key(string) not in whole]
    # A column of `[a, b]` and `[a]` is one of lists without quotes.
    if all(re.fullmatch(r"\[[^\[\]]*\]", s) for s in unknown) and "," in "".join(unknown):
        return {string: _cut(string[1:-1], ",") for string in unknown}, []
    if separator:
        return {string: _cut(string, separator) for string in unknown}, []
    return joined_labels.split(strings, names)


def _cut(string: str, separator: str) -> list[str]:
    return list(filter(None, map(str.strip, string.split(separator))))


def _check_not_vectors(lists: Sequence[list[Label]]) -> None:
    sizes = {len(labels) for labels in lists if labels}
    keys = {label_key(label) for labels in lists for label in labels}
    if len(sizes) == 1 and sizes != {1} and keys <= {"0", "1", "0.0", "1.0", "true", "false"}:
        raise UsageError(
            "the labels are lists of 0 and 1, which do not name their classes. List the names, "
            "or give each class a column."
        )
