"""Texts and labels as Python programs hold them, checked as a file's cells are."""

import itertools
from collections.abc import Mapping, Set
from typing import Any

import numpy as np
import scipy.sparse

from semix_jax.data.labels import Label, Row, Text
from semix_jax.data.tables import label_cells
from semix_jax.data.tables.cells import text_of
from semix_jax.data.tables.rows import labelled_row
from semix_jax.errors import UsageError


def as_texts(texts: Any) -> list[Text]:
    return [text_of(sides, number) for number, sides in enumerate(_sides(texts), 1)]


def as_rows(
    texts: Any, labels: Any, names: list[Label] | None = None
) -> tuple[list[Row], list[Label] | None]:
    """Returns the rows and, if the labels are a matrix of 0 and 1, the class of each column.

    Without headers, those are `names`, or else 0, 1, 2 and so on.
    """
    texts, (labels, columns) = _sides(texts), _labellings(labels, names)
    if len(texts) != len(labels):
        raise UsageError(
            f"There are {len(texts)} texts and {len(labels)} labels. Give one label a text."
        )
    # A label keeps its outer spaces, so that predictions compare equal to what was given.
    rows = [
        labelled_row(number, sides, label)._replace(label=label)
        for number, (sides, label) in enumerate(zip(texts, labels, strict=True), 1)
    ]
    return rows, columns


def _labellings(given: Any, names: list[Label] | None) -> tuple[list[Any], list[Label] | None]:
    labels = as_list(given.toarray() if scipy.sparse.issparse(given) else given, "labels")
    if getattr(given, "shape", ())[1:] == (1,):
        labels = [label for (label,) in labels]
    # A data frame that was read from a file holds its lists as text.
    spelt: list[Any] = [
        label_cells.as_list(label) if isinstance(label, str) else None for label in labels
    ]
    labels = spelt if labels and None not in spelt else labels
    if not any(are_lists := [isinstance(label, list) for label in labels]):
        return labels, None
    if not all(are_lists):
        raise UsageError(
            f"The label in row {are_lists.index(False) + 1} is not a list, as others are. "
            "Give every text a list of labels, or every text one label."
        )
    if len({*map(len, labels)}) > 1 or (width := len(labels[0])) < 2:
        return list(map(tuple, labels)), None
    marks = [list(map(label_cells.mark, row)) for row in labels]
    if not any(None in row for row in marks):
        columns = as_list(getattr(given, "columns", names or range(width)), "columns")
        if len(columns) != width:
            raise UsageError(f"The labels have {width} columns. Give one for each of `classes_`.")
        return [tuple(itertools.compress(columns, row)) for row in marks], columns
    # Lists of class numbers repeat none, and hold no fractions or negative numbers.
    if all(isinstance(cell, int | float | None) for row in labels for cell in row) and any(
        len({cell for cell in row if type(cell) is int and cell >= 0}) < width for row in labels
    ):
        raise UsageError("The matrix of labels holds more than 0 and 1. Give only those.")
    return list(map(tuple, labels)), None


def as_weights(given: Any, rows: int) -> np.ndarray | None:
    if given is None:
        return None
    weights = np.asarray(given)
    if (
        weights.shape != (rows,)
        or weights.dtype.kind not in "biuf"
        or not (np.isfinite(weights) & (weights >= 0)).all()
    ):
        raise UsageError(f"sample_weight must be {rows} numbers, one a text and none below zero.")
    if not weights.any():
        raise UsageError("Every sample weight is zero. Give some rows a weight above zero.")
    return weights.astype(float)


def _sides(texts: Any) -> list[list[Any]]:
    rows = [item if isinstance(item, list) else [item] for item in as_list(texts, "texts")]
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


def as_list(values: Any, role: str) -> list[Any]:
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
    if isinstance(value, list | tuple | Set | np.ndarray) and np.iterable(value):
        return list(map(_plain, value))
    return value.tolist() if hasattr(value, "tolist") else value
