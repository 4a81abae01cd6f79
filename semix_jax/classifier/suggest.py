"""What to label next: a typical text from each large cluster that the training rows miss.

With few rows, those teach more than the texts that the model is least sure of (Hacohen, Dekel
and Weinshall 2022, arXiv:2202.02794).
"""

import warnings
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from sklearn.cluster import KMeans
from sklearn.exceptions import ConvergenceWarning

from semix_jax.classifier.model.ensemble import Ensemble
from semix_jax.classifier.stats.neighbours import SAME
from semix_jax.data import pool
from semix_jax.data.labels import Text, text_fields
from semix_jax.errors import UsageError

MOST = 1000
SPARE_CLUSTERS = 100  # Beyond one a suggestion, there is one for each training row up to so many.
COVERAGE = 3  # A cluster of n texts and m training rows is worth n / (1 + this times m).


def suggest(
    ensemble: Ensemble, numbered: Iterable[tuple[int, Text]], count: int
) -> list[dict[str, Any]]:
    """Takes row numbers with their texts, and returns at most `count` rows, the best first."""
    if not (isinstance(count, int | np.integer) and 0 < count <= MOST):
        raise UsageError(f"The count is {count!r}. Give a whole number from 1 to {MOST:,}.")
    index, seed = ensemble.index, ensemble.settings.seed
    if not (drawn := pool.draw(numbered, seed, max(pool.MOST, 5 * count))):
        return []
    numbers, texts = zip(*drawn, strict=True)
    prediction, vectors = ensemble.read(texts, "suggest" if len(texts) > MOST else None)
    new = np.flatnonzero(index.novelty(vectors) > SAME)
    if len(new) > count:
        new = new[_typical(index.points(vectors)[new], index.points(index.vectors), count, seed)]
    answers = ensemble.target.decode(prediction.chosen)
    return [
        {
            "row": numbers[at],
            **text_fields(texts[at]),
            "suggested": answers[at],
            "confidence": float(prediction.confidence[at]),
        }
        for at in new
    ]


def _typical(points: np.ndarray, labelled: np.ndarray, count: int, seed: int) -> Sequence[int]:
    """There are more clusters than suggestions, so that the labelled points cannot cover all."""
    clusters = min(count + min(len(labelled), SPARE_CLUSTERS), len(points))
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):  # Equal points.
        k_means = KMeans(clusters, random_state=seed).fit(points)
    sizes, covered = (
        np.bincount(k_means.predict(p), minlength=clusters) for p in (points, labelled)
    )
    gaps, chosen = k_means.transform(points), []
    for cluster in np.argsort(-sizes / (1 + COVERAGE * covered), kind="stable")[:count]:
        chosen.append(int(gaps[:, cluster].argmin()))
        gaps[chosen[-1]] = np.inf
    return chosen
