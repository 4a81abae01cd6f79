"""What to label next: the texts that teach a model most, or those of a class that it lacks."""

import logging
from collections.abc import Iterable
from typing import Any

import numpy as np

from semix_jax import errors
from semix_jax.classifier.model.ensemble import Ensemble
from semix_jax.classifier.stats import selection
from semix_jax.classifier.stats.heads import unit
from semix_jax.classifier.stats.neighbours import SAME
from semix_jax.data import pool
from semix_jax.data.labels import Label, Text, class_finder, label_name, text_fields, text_key
from semix_jax.errors import UsageError

_log = logging.getLogger(__name__)
MOST, MOST_SEARCHED = 1000, 20_000


def suggest(
    ensemble: Ensemble,
    numbered: Iterable[tuple[int, Text]],
    count: int,
    like: Text | None = None,
    label: Label | None = None,
) -> list[dict[str, Any]]:
    """Takes row numbers with their texts, and returns at most `count` rows, the best first."""
    if not (isinstance(count, int | np.integer) and 0 < count <= MOST):
        raise UsageError(f"The count is {count!r}. Give a whole number from 1 to {MOST:,}.")
    if like and not any(text_key(like)):
        raise UsageError("The text to look for is empty. Give one like those that you want.")
    index, seed = ensemble.index, ensemble.settings.seed
    column = None if label is None else _column(ensemble, label)
    example = ensemble.read([like])[1] if like else None
    most = max(pool.MOST, 5 * count) if like is None and label is None else MOST_SEARCHED
    if not (drawn := pool.draw(numbered, seed, most)):
        return []
    if len(drawn) == MOST_SEARCHED:
        _log.warning("Warning: only %d texts are searched. Split a longer file.", MOST_SEARCHED)

    numbers, texts = zip(*drawn, strict=True)
    prediction, vectors = ensemble.read(texts, "suggest" if len(texts) > MOST else None)
    new = np.flatnonzero(index.novelty(vectors) > SAME)
    points, probabilities = index.points(vectors)[new], prediction.probabilities[new]
    labelled = index.points(index.vectors), ensemble.rows.targets
    rows = selection.Pool(ensemble.target, points, probabilities, *labelled)
    if column is not None:
        if example:
            rows = selection.with_example(rows, index.points(example)[0], column)
        chosen = selection.of_class(rows, column, count)
    elif example:  # Only a preset's first encoder is sure to tell what a text is about.
        chosen = selection.alike(unit(vectors[0][new]), unit(example[0])[0], count)
    else:
        chosen = selection.instructive(rows, count, seed)

    answers = ensemble.target.decode(prediction.chosen)
    return [
        {
            "row": numbers[at],
            **text_fields(texts[at]),
            "suggested": answers[at],
            "confidence": float(prediction.confidence[at]),
        }
        for at in new[chosen]
    ]


def _column(ensemble: Ensemble, label: Label) -> int:
    classes = ensemble.target.classes
    if (column := class_finder(classes)(label) if isinstance(label, Label) else None) is None:
        hint = errors.suggest(str(label), map(label_name, classes))
        raise UsageError(f"The model has no class {label!r}. {hint}")
    return column
