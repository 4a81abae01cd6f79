"""The user's table with a model's answers beside it, as `predict` and `suggest` write it."""

import logging
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from semix_jax.data.labels import label_name
from semix_jax.data.tables import own_output, picks, workbook_copy, writer
from semix_jax.data.tables.header import Cells, header_key, is_blank, names_label
from semix_jax.data.tables.hints import Hints
from semix_jax.data.tables.own_output import CORRECTIONS, PICKED, PREFIX
from semix_jax.data.tables.table import Table
from semix_jax.data.tables.unlabelled import Unlabelled

_log = logging.getLogger(__name__)
Answer = dict[str, Any]
_Filled = Iterable[tuple[int, Cells, dict[int, Any]]]  # A row's number, cells and new values.


def write_predictions(
    path: Path, source: Unlabelled, example: Answer, answers: Iterable[tuple[int, Cells, Answer]]
) -> None:
    """Takes any answer, for its fields, and then each row's number, cells and answer."""
    table, choices = source.table, source.label_choices()
    shape: Callable[[Answer], Answer] = _flat if writer.is_flat(path) else dict
    label, *fields = shape(example)
    earlier = _refreshed(table, label, choices)
    picked = set[int]()
    if own_output.last_run(table.keys) and len(choices) == 1:
        picked = source.picked(choices[0])
    if picked and PICKED in table.keys:
        earlier[PICKED] = table.keys.index(PICKED)

    others = [key for index, key in enumerate(table.keys) if index not in earlier.values()]
    has_labels = choices or CORRECTIONS in others or names_label(others, Hints())
    corrections = [CORRECTIONS] * (writer.is_flat(path) and not has_labels)
    names = [label, *corrections, *fields, *[PICKED] * bool(picked)]
    # Beside the user's own labels, a plain `label` would pass for them.
    taken = [*table.keys, "label", "labels"] if names_label(others, source.hints) else table.keys
    places = {n: earlier.pop(header_key(n)) for n in names if header_key(n) in earlier}
    new = [name for name in names if name not in places]
    places |= {name: index for index, name in enumerate(new, len(table.header))}

    def filled() -> Iterator[tuple[int, Cells, dict[int, Any]]]:
        for number, cells, answer in answers:
            values = shape(answer) | {PICKED: "yes" if number in picked else None}
            yield number, cells, {places[name]: values.get(name) for name in names}

    headers = _apart(new, taken, PREFIX)
    stale = own_output.disposable(table.keys).intersection(earlier.values())
    if table.sheet and table.header_row and table.sheet[0].suffix.lower() == path.suffix.lower():
        addition = workbook_copy.Addition(table.header_row, len(table.header), headers)
        writer.check_sheet_row(table.header_row, [*table.header, *headers])
        workbook_copy.write(path, table.sheet, addition, _for_sheet(filled(), stale, places[label]))
    else:
        _write_table(path, table, headers, filled(), stale)
    if corrections:
        _log.info("To correct a prediction, type the right label under %r.", CORRECTIONS)


def write_suggestions(
    path: Path, source: Unlabelled, chosen: list[Answer], labels: list[int]
) -> str:
    """Writes the chosen rows without earlier predictions. Returns the labels' header."""
    table, numbers = source.table, {answer["row"] for answer in chosen}
    stale = own_output.disposable(table.keys)
    kept = [index for index in range(len(table.header)) if index not in stale or index in labels]
    header = _unique(path, [str(table.header[index]) for index in kept])
    to_fill = [table.header[index] for index in labels if table.header_kind != "numbers"]
    free = CORRECTIONS if "label" in map(header_key, header) else "label"
    blank = [] if to_fill else [source.hints.label or free]
    row, *added = _apart(["row", "suggested", "confidence", *blank], header, PREFIX)
    cells_of = {number: cells for number, cells in table.rows() if number in numbers}
    lines = [
        [
            answer["row"],
            *(cells_of[answer["row"]][index] for index in kept),
            answer["suggested"],
            answer["confidence"],
            *[None] * len(blank),
        ]
        for answer in chosen
    ]
    writer.write(path, [row, *header, *added], lines)
    return ", ".join(to_fill or added[-1:])


def _refreshed(table: Table, label: str, choices: list[list[int]]) -> dict[str, int]:
    """Returns the earlier columns to write over. None may hold anything that the user typed."""
    earlier = own_output.refreshable(table.keys)
    if label not in earlier or [earlier[label]] in choices:
        return {}
    for warning in (warnings := picks.typed_over(table, table.rows())):
        _log.warning(warning)
    return {} if warnings else earlier


def _for_sheet(rows: _Filled, stale: set[int], label: int) -> Iterator[tuple[int, dict[int, Any]]]:
    """Empties the stale columns, since removing one would move the user's own."""
    for number, cells, values in rows:
        if isinstance(values[label], float):  # The class 1.0 must not come back as 1.
            values[label] = label_name(values[label])
        if not all(map(is_blank, cells)):
            writer.check_sheet_row(number, list(values.values()))
            yield number, dict.fromkeys(stale) | values


def _write_table(
    path: Path, table: Table, added: list[str], rows: _Filled, stale: set[int]
) -> None:
    writer.check_format(path)
    names = [*map(str, table.header), *added]
    kept = [index for index in range(len(names)) if index not in stale]
    header = _unique(path, [names[index] for index in kept])
    writer.check_room(path, header, (cells for _, cells in table.rows()))
    lines = ([new[i] if i in new else cells[i] for i in kept] for _, cells, new in rows)
    writer.write(path, header, lines)
    if table.sheet and path.suffix.lower() == ".xlsx":
        remedy = f"end --out with {table.sheet[0].suffix}" if table.header_row else "add a header"
        _log.info("%s holds only the table. To keep the whole workbook, %s.", path, remedy)


def _flat(answer: Answer) -> Answer:
    """Gives each probability, and each field of a near row, its own column."""
    flat = {k: v for k, v in answer.items() if k in ("label", "labels", "confidence")}
    flat |= {f"probability_{name}": chance for name, chance in answer["probabilities"].items()}
    flat["novelty"] = answer["novelty"]
    for rank, near in enumerate(answer.get("nearest", []), 1):
        flat |= {f"nearest_{rank}_{name}": value for name, value in near.items()}
    return flat


def _unique(path: Path, header: list[str]) -> list[str]:
    return header if writer.is_flat(path) else _apart(header, [], "_")  # Keys cannot repeat.


def _apart(names: Sequence[str], others: Sequence[str], prefix: str) -> list[str]:
    """Prefixes each name until it differs from the others and from those before it."""
    taken, renamed = set(map(header_key, others)), []
    for name in names:
        while header_key(name) in taken:
            name = prefix + name
        taken.add(header_key(name))
        renamed.append(name)
    return renamed
