"""Argilla's records, nested or flat. Each question gains a column with the people's answer.

A model's suggestions never count.
"""

import json
from collections.abc import Callable, Iterator
from typing import Any

from semix_jax.data.tables.layout.header import Cells, header_key
from semix_jax.data.tables.meaning.label_cells import as_list, is_empty
from semix_jax.data.tables.meaning.votes import majority
from semix_jax.data.tables.table import Table
from semix_jax.errors import UsageError

_FLAT = ".responses"
_Column = Callable[[dict[str, Any]], Any]  # Takes a row by its headers' keys.


def adapted(table: Table) -> Table:
    keys = table.keys
    try:
        if {"fields", "responses"}.issubset(keys):
            return _nested(table)
    except (AttributeError, KeyError, TypeError, ValueError) as error:
        raise UsageError("its `fields` and `responses` are not Argilla's. Export again.") from error
    questions = [key.removesuffix(_FLAT) for key in keys if key.endswith(_FLAT)]
    return (
        _with(table, {}, {name: _flat_answer(name) for name in questions}) if questions else table
    )


def _nested(table: Table) -> Table:
    fields, questions = dict[str, _Column](), dict[str, _Column]()
    for _, cells in table.rows():
        row = dict(zip(table.keys, cells, strict=True))
        fields |= {name: _field(name) for name in _object(row["fields"])}
        questions |= {name: _nested_answer(name) for name in _object(row["responses"])}
        for answer in questions.values():
            answer(row)  # A fault shows now.
    return _with(table, fields, questions)


def _with(table: Table, fields: dict[str, _Column], questions: dict[str, _Column]) -> Table:
    """Adds the columns that a copy of ours does not have already."""
    keys = table.keys
    new = {
        name: read for name, read in (fields | questions).items() if header_key(name) not in keys
    }

    def rows() -> Iterator[tuple[int, Cells]]:
        for number, cells in table.rows():
            row = dict(zip(keys, cells, strict=True))
            yield number, [*cells, *(read(row) for read in new.values())]

    found = table._replace(header=[*table.header, *new], rows=rows, sheet=None) if new else table
    labels = [found.keys.index(header_key(name)) for name in questions]
    return found._replace(labels=labels, header_kind="names")


def _object(cell: Any) -> dict[str, Any]:
    return {} if is_empty(cell) else json.loads(cell) if isinstance(cell, str) else {**cell}


def _field(name: str) -> _Column:
    return lambda row: _object(row["fields"]).get(name)


def _nested_answer(name: str) -> _Column:
    def answer(row: dict[str, Any]) -> Any:
        responses = _object(row["responses"]).get(name) or []
        return majority([each["value"] for each in responses if _counts(each.get("status"))])

    return answer


def _flat_answer(name: str) -> _Column:
    def answer(row: dict[str, Any]) -> Any:
        values = as_list(row[name + _FLAT]) or []
        statuses = dict(enumerate(as_list(row.get(f"{name}{_FLAT}.status")) or []))
        return majority([each for at, each in enumerate(values) if _counts(statuses.get(at))])

    return answer


def _counts(status: Any) -> bool:
    return status not in ("draft", "discarded")
