"""Texts and labels as Python programs hold them, checked as a file's cells are."""

from collections.abc import Mapping, Set
from typing import Any

import numpy as np

from semix_jax.data.labels import Row, Text
from semix_jax.data.tables.rows import labelled_row, text_of
from semix_jax.errors import UsageError


def as_texts(texts: Any) -> list[Text]:
    return [text_of(sides, number) for number, sides in enumerate(_sides(texts), 1)]


def as_rows(texts: Any, labels: Any) -> list[Row]:
    is_one_column = getattr(labels, "shape", ())[1:] == (1,)
    texts, labels = _sides(texts), _items(labels, "labels")
    labels = [label for (label,) in labels] if is_one_column else labels
    if len(texts) != len(labels):
        raise UsageError(
            f"There are {len(texts)} texts and {len(labels)} labels. Give one label a text."
        )
    # A label keeps its outer spaces, so that predictions compare equal to what was given.
    return [
        labelled_row(number, sides, label)._replace(label=label)
        for number, (sides, label) in enumerate(zip(texts, labels, strict=True), 1)
    ]


def _sides(texts: Any) -> list[list[Any]]:
    rows = [item if isinstance(item, list) else [item] for item in _items(texts, "texts")]
    for number, sides in enumerate(rows, 1):
        if len(sides) not in (1, 2) or len(sides) != len(rows[0]):
            raise UsageError(
                f"Row {number} holds {len(sides)} text(s). Give all single strings, or all pairs."
            )
        if len(sides) == 2 and any(
            isinstance(side, int | float) and np.isfinite(float(side)) for side in sides
        ):
            raise UsageError(f"Row {number} pairs a text with a number. Give only the texts.")
    return rows


def _items(values: Any, role: str) -> list[Any]:
    """Refuses what would iterate as something else: characters, keys, or in no order."""
    if isinstance(values, str | bytes | Mapping | Set) or not np.iterable(values):
        raise UsageError(
            f"The {role} are one {type(values).__name__}. Give a list, such as ['a', 'b']."
        )
    return list(map(_plain, _from_pandas(values) if hasattr(values, "isna") else values))


def _from_pandas(values: Any) -> np.ndarray:
    """A frame would iterate as its headers, and pandas has its own missing values."""
    return values.astype(object).where(values.notna(), None).to_numpy()


def _plain(value: Any) -> Any:
    if isinstance(value, list | tuple | np.ndarray) and np.iterable(value):
        return list(map(_plain, value))
    return value.tolist() if hasattr(value, "tolist") else value
