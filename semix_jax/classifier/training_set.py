"""The rows that a fit learns from: checked, without repeats, and with the classes' names."""

import collections
import logging
from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from semix_jax.classifier.stats.rows import TrainingRows
from semix_jax.data import near_copies
from semix_jax.data.class_names import description
from semix_jax.data.examples import Examples
from semix_jax.data.labels import Label, Row, Text, class_finder, find_classes, text_key
from semix_jax.data.survey import Survey
from semix_jax.errors import UsageError
from semix_jax.targets import target_for

_log = logging.getLogger(__name__)
MAX_ROWS, MAX_CLASSES = 200_000, 1_000
DESCRIPTION_ROW = 0  # The number of a row that holds a class's name and description.


class TrainingSet(NamedTuple):
    examples: Examples
    rows: TrainingRows  # The same, as the statistics take them.
    numbers: np.ndarray  # In the user's file.

    @property
    def has_names(self) -> bool:
        """Whether some class has only its name to go by."""
        return DESCRIPTION_ROW in self.numbers

    @classmethod
    def of(
        cls,
        rows: Sequence[Row],
        weights: np.ndarray | None = None,
        classes: Sequence[tuple[Label, str]] = (),
    ) -> Self:
        """Leaves out repeats and weights of zero.

        Each of the `classes` that has no example gets its name and description for one.
        """
        if not (rows or classes) or len(rows) > MAX_ROWS:
            raise UsageError(f"There are {len(rows):,} labelled rows. Give from 2 to {MAX_ROWS:,}.")
        weights = np.ones(len(rows)) if weights is None else weights
        rows, weights = [rows[at] for at in np.flatnonzero(weights).tolist()], weights[weights > 0]
        warnings, described = Survey.of(rows).warnings(), _descriptions(rows, classes)
        weights = np.r_[weights, np.full(len(described), weights.mean() if rows else 1)]
        survey = Survey.of([*rows, *described])
        if len(survey.classes) < 2:
            found = f"only one class, {survey.classes[0]!r}" if survey.classes else "no class"
            raise UsageError(f"There is {found}. Give examples of two or more.")
        if len(survey.classes) > MAX_CLASSES:
            raise UsageError(
                f"There are {len(survey.classes):,} classes, and the limit is {MAX_CLASSES:,}. "
                "Check which column holds the labels."
            )
        distinct, checked = survey.distinct(), {text_key(r.text) for r in rows if r.is_check}
        rows, weights = [survey.rows[index] for index in distinct], weights[distinct]
        target = target_for(survey.classes, rows[0].label)
        train = Examples.of(rows, target, "the rows", weights / weights.mean())
        _check_learnable(train)
        for warning in warnings:
            _log.warning(warning)
        is_check = np.array([text_key(text) in checked for text in train.texts])
        # Of two labels for one text, one is wrong whatever the model says.
        is_picked = np.array([r.is_picked or text_key(r.text) in survey.conflicts for r in rows])
        origins = is_picked & ~is_check, is_check, near_copies.groups(train.texts, train.strata)
        numbers = np.array([row.number for row in rows])
        return cls(train, TrainingRows(target, train.targets, train.weights, *origins), numbers)


def _descriptions(rows: Sequence[Row], classes: Sequence[tuple[Label, str]]) -> list[Row]:
    column_of, found = class_finder(find_classes(row.label for row in rows)), []
    for label, said in classes:
        if column_of(label) is not None:
            continue
        if rows and len(rows[0].text) == 2:
            raise UsageError(f"A name cannot stand for pairs of texts. Label some as {label!r}.")
        if not any(text := description(label, said)):
            raise UsageError(f"The class {label!r} has no example. Give one, or a description.")
        labelling = (label,) if rows and isinstance(rows[0].label, tuple) else label
        found.append(Row(DESCRIPTION_ROW, text, labelling, is_picked=True))
    if rows and found:
        _log.info("%d class(es) have no example, and are learnt from their names.", len(found))
    return found


def _check_learnable(train: Examples) -> None:
    """Refuses rows whose texts say nothing of their labels: a head would fit rounding errors."""
    rows_of: dict[Text, list[int]] = collections.defaultdict(list)
    for row, text in enumerate(map(text_key, train.texts)):
        if any(text):
            rows_of[text].append(row)
    shares = (train.targets[rows].mean(axis=0) for rows in rows_of.values())
    first = next(shares, None)
    if not any(np.any(other != first) for other in shares):
        raise UsageError(
            "Nothing can be learnt: the texts are empty, or every class has the same ones. "
            "Check which column holds the texts."
        )
