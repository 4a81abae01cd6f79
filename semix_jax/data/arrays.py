"""Texts and labels as Python programs hold them, checked as a file's cells are."""

import itertools
from collections.abc import Mapping, Set
from typing import Any

import numpy as np
import scipy.sparse

from semix_jax.data.labels import Label, Row, Text
from semix_jax.data.tables import class_list
from semix_jax.data.tables.cells import text_of
from semix_jax.data.tables.formats import files
from semix_jax.data.tables.meaning import label_cells
from semix_jax.data.tables.rows import labelled_row
from semix_jax.errors import UsageError


def as_texts(texts: Any) -> list[Text]:
    return [text_of(sides, number) for number, sides in enumerate(_sides(texts), 1)]


def as_rows(
    texts: Any, labels: Any, names: list[Label] | None = None
) -> tuple[list[Row], list[Label] | None]:
    """Returns the labelled rows and, if the labels are a matrix of 0 and 1, its columns' classes.

    Without headers, those are `names`, or else 0, 1, 2 and so on.
    """
    texts = _sides(texts)
    cells = [None] * len(texts) if labels is None else _label_cells(labels)
    if len(texts) != len(cells):
        raise UsageError(
            f"There are {len(texts)} texts and {len(cells)} labels. Give one label a text, or None."
        )
    given = {number: cell for number, cell in enumerate(cells, 1) if not _is_unlabelled(cell)}
    found, columns = _labellings(given, getattr(labels, "columns", names))
    # A label keeps its outer spaces, so that predictions compare equal to what was given.
    rows = [
        labelled_row(number, texts[number - 1], label)._replace(label=label)
        for number, label in zip(given, found, strict=True)
    ]
    return rows, columns


def _label_cells(given: Any) -> list[Any]:
    labels = as_list(given.toarray() if scipy.sparse.issparse(given) else given, "labels")
    return [label for (label,) in labels] if getattr(given, "shape", ())[1:] == (1,) else labels


def _is_unlabelled(cell: Any) -> bool:
    """An empty list is a label: it says that no class applies. A matrix's row of gaps is none."""
    return all(map(label_cells.is_empty, cell if isinstance(cell, list) and cell else [cell]))


def _labellings(given: dict[int, Any], names: Any) -> tuple[list[Any], list[Label] | None]:
    labels = list(given.values())
    # A data frame that was read from a file holds its lists as text.
    spelt: list[Any] = [
        label_cells.as_list(label) if isinstance(label, str) else None for label in labels
    ]
    labels = spelt if labels and None not in spelt else labels
    if not any(are_lists := [isinstance(label, list) for label in labels]):
        return labels, None
    if not all(are_lists):
        raise UsageError(
            f"The label in row {list(given)[are_lists.index(False)]} is not a list, as others are. "
            "Give every text a list of labels, or every text one label."
        )
    if len({*map(len, labels)}) > 1 or (width := len(labels[0])) < 2:
        return list(map(tuple, labels)), None
    marks = [list(map(label_cells.mark, row)) for row in labels]
    if not any(None in row for row in marks):
        columns = as_list(range(width) if names is None else names, "columns")
        if len(columns) != width:
            raise UsageError(f"The labels have {width} columns. Give one for each class.")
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


def as_flags(given: Any, rows: int, name: str) -> np.ndarray:
    flags = np.zeros(rows, bool) if given is None else np.asarray(as_list(given, f"{name} flags"))
    if flags.shape != (rows,) or not np.isin(flags, [0, 1]).all():
        raise UsageError(f"{name} must be {rows} booleans, one a text.")
    return flags.astype(bool)


def as_checks(given: Any, labelled: list[Row], rows: int) -> np.ndarray:
    flags = as_flags(given, rows, "checked")
    if skipped := {*(np.flatnonzero(flags) + 1).tolist()} - {row.number for row in labelled}:
        raise UsageError(
            f"Row {min(skipped)} is checked, but has no label. Label every row that was drawn."
        )
    return flags


def as_groups(given: Any, rows: int) -> list[Label] | None:
    """A missing value is the group "", and a date or the like is spelt out."""
    if given is None:
        return None
    if len(values := as_list(given, "groups")) != rows:
        raise UsageError(f"There are {rows} texts and {len(values)} values in by. Give one a text.")
    return [
        "" if label_cells.is_empty(value) else value if isinstance(value, Label) else str(value)
        for value in values
    ]


def as_classes(given: Any) -> class_list.Described | None:
    """Takes names, or a mapping from names to descriptions."""
    if given is None:
        return None
    pairs = (
        given.items()
        if isinstance(given, Mapping)
        else ((n, "") for n in as_list(given, "classes"))
    )
    with files.naming("classes"):
        return class_list.checked(
            (n, _plain(name), about) for n, (name, about) in enumerate(pairs, 1)
        )


def as_class_mix(given: Any) -> Any:
    """Returns a string, a list of shares or a list of (class, share), as JSON can hold them."""
    if given is None or isinstance(given, str):
        return given
    if hasattr(given, "items"):  # A mapping, or what pandas's `value_counts` gives.
        return [tuple(_plain(pair)) for pair in given.items()]
    return as_list(given, "shares of class_mix")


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
