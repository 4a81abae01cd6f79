"""The user's table with a model's answers beside it, as `predict` and `suggest` write it."""

import itertools
import logging
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from semix_jax.data.labels import Labelling, label_key, label_name, labels_of
from semix_jax.data.tables.cells import is_formula
from semix_jax.data.tables.layout.header import Cells, header_key, is_blank, label_stem, names_label
from semix_jax.data.tables.meaning import checks
from semix_jax.data.tables.meaning.own_columns import (
    CORRECTIONS,
    FINAL,
    ORDER,
    PREDICTION,
    PREFIX,
    RECORD,
    is_plain,
    role,
)
from semix_jax.data.tables.meaning.records import Origin, Record, digests
from semix_jax.data.tables.sheets import Sheet, SheetRow
from semix_jax.data.tables.writing import workbook_copy, writer
from semix_jax.errors import UsageError

_log = logging.getLogger(__name__)
Answer = dict[str, Any]
_Filled = Iterable[tuple[int, Cells, dict[int, Any]]]  # A row's number, cells and new values.


def write_predictions(
    path: Path,
    sheet: Sheet,
    answers: Iterable[Answer],
    labels: Mapping[int, Labelling | None] | None = None,
    order: np.ndarray | None = None,
    seed: int = 0,
) -> None:
    """Writes a copy of the sheet with our columns added, or refreshed.

    Args:
        path: its suffix chooses the format.
        sheet: the user's.
        answers: one for each of its rows, as `Ensemble.answers` gives them.
        labels: more of the person's labels, by row number. None takes a label away.
        order: each row's place in the check order, or 0, in place of `sheet.drawn_order(seed)`.
        seed: for that order.
    """
    table, is_flat = sheet.table, writer.is_flat(path)
    order = sheet.drawn_order(seed) if order is None else order
    moved = {number: sheet.labels[number] for number in sheet.typed_over} | dict(labels or {})
    example, answers = _peek(answers, sheet)
    key = "labels" if "labels" in example else "label"

    kept = [name for i, name in enumerate(table.header) if i not in sheet.replaceable.values()]
    # Under a plain `label`, predictions that stay would pass for labels beside new ones.
    is_shadowed = is_plain(table) and PREDICTION not in sheet.replaceable
    if is_shadowed and sheet.label_columns not in ([], [table.own[PREDICTION]]):
        name = table.header[table.own[PREDICTION]]
        raise UsageError(f"{name!r} seems to hold earlier predictions. Rename or delete it.")
    is_needed = not sheet.label_columns and bool(is_flat or moved or is_shadowed)
    new_label = [_label_header(sheet, kept)] * is_needed
    has_labels = sheet.label_columns or new_label or names_label(kept, sheet.hints)
    fields = [name for name in (_flat(example) if is_flat else example) if name != key]
    roles = [PREDICTION, *[FINAL, ORDER] * is_flat, *fields, *[RECORD] * is_flat]
    record_header = (
        table.header[sheet.replaceable[RECORD]] if RECORD in sheet.replaceable else RECORD
    )
    spelt = {PREDICTION: PREFIX + key if has_labels else key, RECORD: record_header}
    names = _apart([spelt.get(name, name) for name in roles], [*kept, *new_label], PREFIX)
    headers, places = _arranged(sheet, new_label, roles, names)
    label_columns = sheet.label_columns or [len(table.header)] * len(new_label)
    listed = digests(names[:-1])

    def filled() -> Iterator[tuple[int, Cells, dict[int, Any]]]:
        for row, answer, place in zip(sheet.rows(), answers, map(int, order), strict=True):
            label = moved.get(row.number, row.label)
            prediction = _cell(answer[key])
            final = _cell(label if label is None or key == "label" else labels_of(label))
            final = prediction if label is None and any(row.text) else final
            record = Record(prediction, final, place or None, _origin(sheet, row, moved), listed)
            values = (_flat(answer) if is_flat else answer) | {
                PREDICTION: prediction if is_flat else answer[key],
                FINAL: final,
                ORDER: place or None,
                RECORD: record.spelt(),
            }
            new = {index: values[name] for index, name in zip(places, roles, strict=True)}
            if row.number in moved:
                new |= _label_cells(sheet, label_columns, row, label)
            yield row.number, row.cells, new

    _write(path, sheet, headers, filled())
    if is_flat:
        header = ", ".join(headers.get(index) or table.header[index] for index in label_columns)
        given = [n for n, label in (sheet.labels | moved).items() if label is not None]
        _advise(header, checks.run_length(order, np.isin(sheet.numbers, given)), sheet.checked)


def write_suggestions(path: Path, sheet: Sheet, chosen: list[Answer]) -> str:
    """Writes the chosen rows without earlier predictions. Returns the labels' header."""
    table, numbers = sheet.table, {answer["row"] for answer in chosen}
    ours = set(table.own.values()).difference(sheet.label_columns)
    kept = [index for index in range(len(table.header)) if index not in ours]
    header = _unique(path, [str(table.header[index]) for index in kept])
    to_fill = [table.header[i] for i in sheet.label_columns if table.header_kind != "numbers"]
    blank = [] if to_fill else [_label_header(sheet, header)]
    is_flat = writer.is_flat(path)
    names = ["row", "suggested", "confidence", *blank, *[RECORD] * is_flat]
    row, *added = _apart(names, header, PREFIX)
    cells_of = {number: cells for number, cells in table.rows() if number in numbers}

    def line(answer: Answer) -> list[Any]:
        cells, suggested = cells_of[answer["row"]], answer["suggested"]
        record = Record(suggested, origin=Origin.SUGGESTED, columns=digests(added[:2]))
        ours = [suggested, answer["confidence"], *[None] * len(blank), *[record.spelt()] * is_flat]
        return [answer["row"], *(cells[index] for index in kept), *ours]

    writer.write(path, [row, *header, *added], map(line, chosen))
    return ", ".join(to_fill or added[2:3])


def _peek(answers: Iterable[Answer], sheet: Sheet) -> tuple[Answer, Iterator[Answer]]:
    """Returns an answer for its fields, which all of them share, and then all of them."""
    first = list(itertools.islice(rest := iter(answers), 1))
    classes = dict.fromkeys(map(label_name, sheet.hints.classes))
    blank = {"label": None, "confidence": None, "probabilities": classes, "novelty": None}
    return first[0] if first else blank, itertools.chain(first, rest)


def _label_header(sheet: Sheet, others: Cells) -> str:
    return sheet.hints.label or (
        "label" if {"label", "labels"}.isdisjoint(map(header_key, others)) else CORRECTIONS
    )


def _arranged(
    sheet: Sheet, new_label: list[str], roles: list[str], names: list[str]
) -> tuple[dict[int, str | None], list[int]]:
    """Returns the headers that change, with None for a column that goes, and each name's column.

    A column stays where it is, since formulas may refer to it, unless it fills a gap.
    """
    width = len(sheet.table.header)
    slots = sorted(sheet.replaceable.values())
    slots += range(width + len(new_label), width + len(new_label) + len(names) - len(slots))
    used, earlier = slots[: len(names)], dict(sheet.replaceable)
    stay = [index if (index := earlier.pop(role(name), None)) in used else None for name in roles]
    free = iter([index for index in used if index not in stay])
    places = [next(free) if index is None else index for index in stay]
    headers = dict.fromkeys(slots) | dict(enumerate(new_label, width))
    return headers | dict(zip(places, names, strict=True)), places


def _origin(sheet: Sheet, row: SheetRow, moved: Mapping[int, Labelling | None]) -> Origin:
    origin = sheet.origins.get(row.number, Origin.NOTHING)
    is_labelled = moved.get(row.number, row.label) is not None
    is_over = origin == (Origin.PLACEHOLDER if is_labelled else Origin.UNAIDED)
    return Origin.NOTHING if is_over else origin


def _cell(label: Any) -> Any:
    if isinstance(label, float):  # The class 1.0 must not come back as 1.
        return label_name(label)
    return list(label) if isinstance(label, tuple) else label


def _label_cells(
    sheet: Sheet, columns: list[int], row: SheetRow, label: Labelling | None
) -> dict[int, Any]:
    """Spells a label as the person's columns do: in one, in one each, or as a mark in each."""
    own = () if label is None else labels_of(label)
    keys = [sheet.table.keys[index] for index in sheet.label_columns]
    if len(columns) == 1:
        values, fits = [_cell(own[0] if len(own) == 1 else label)], True
    elif all(map(label_stem, keys)):
        values, fits = [*map(_cell, own), *[None] * len(keys)], len(own) <= len(keys)
    else:
        marked = set(map(label_key, own))
        values = [None if label is None else int(label_key(key) in marked) for key in keys]
        fits = marked <= set(map(label_key, keys))
    has_formula = any(is_formula(row.cells[index]) for index in sheet.label_columns)
    if not fits or has_formula or sheet.verdict_column is not None:
        raise UsageError(
            f"The label {label!r} of row {row.number} does not fit in your label columns. Enter "
            "it there yourself."
        )
    return dict(zip(columns, values, strict=False))


def _write(path: Path, sheet: Sheet, headers: dict[int, str | None], rows: _Filled) -> None:
    table = sheet.table
    if table.sheet and path.suffix.lower() in workbook_copy.SUFFIXES:
        try:
            copy = workbook_copy.Copy(path, table, sheet.sides[0][0], headers)
        except workbook_copy.Impossible as obstacle:
            if path.suffix.lower() != ".xlsx":
                raise UsageError(f"The workbook cannot be copied: {obstacle}.") from obstacle
            _log.warning("Warning: %s holds only the table: %s.", path, obstacle)
        else:
            return copy.write((n, new) for n, cells, new in rows if not all(map(is_blank, cells)))
    writer.check_format(path)
    names = dict(enumerate(map(str, table.header))) | headers
    kept = {index: name for index, name in sorted(names.items()) if name is not None}
    header = _unique(path, list(kept.values()))
    writer.check_room(path, header, (cells for _, cells in table.rows()))
    lines = (
        [new.get(i, cells[i] if i < len(cells) else None) for i in kept] for _, cells, new in rows
    )
    return writer.write(path, header, lines)


def _advise(header: str, checked: int, before: int) -> None:
    _log.info(
        "Type your labels under %r. To check the model, label rows by their %s, from %d on.",
        *(header, ORDER, checked + 1),
    )
    if checked < before:
        _log.warning(
            "New rows joined the order, so %d of your %d checks count until those have labels.",
            *(checked, before),
        )


def _flat(answer: Answer) -> Answer:
    """Gives each probability, and each field of a near row, its own column."""
    flat = {"confidence": answer["confidence"]}
    flat |= {f"probability_{name}": chance for name, chance in answer["probabilities"].items()}
    flat["novelty"] = answer["novelty"]
    for rank, near in enumerate(answer.get("nearest", []), 1):
        flat |= {f"nearest_{rank}_{name}": value for name, value in near.items()}
    return flat


def _unique(path: Path, header: list[str]) -> list[str]:
    return header if writer.is_flat(path) else _apart(header, [], "_")  # Keys cannot repeat.


def _apart(names: Sequence[str], others: Cells, prefix: str) -> list[str]:
    """Prefixes each name until it differs from the others and from those before it."""
    taken, renamed = set(map(header_key, others)), []
    for name in names:
        while header_key(name) in taken:
            name = prefix + name
        taken.add(header_key(name))
        renamed.append(name)
    return renamed
