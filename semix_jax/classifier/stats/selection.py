"""Which rows to label next. Each function returns at most `count` positions, the best first.

Points are [rows, width] vectors whose Euclidean distances matter, as `NeighbourIndex.points` and
`heads.unit` give them.
"""

import warnings
from typing import NamedTuple

import numpy as np
from sklearn.cluster import KMeans
from sklearn.exceptions import ConvergenceWarning

from semix_jax.classifier.stats.neighbours import distances
from semix_jax.targets import Target

SPARE_CLUSTERS = 100  # Beyond one for each row to choose, one for each labelled row up to so many.
COVERAGE = 3  # A cluster of n points and m labelled rows is worth n / (1 + this times m).
SAMPLE = 1000
SHORTLIST = 4


class Pool(NamedTuple):
    """The rows to choose from, and what is known so far."""

    target: Target
    points: np.ndarray  # Of the rows without a label.
    probabilities: np.ndarray  # [rows, classes], the model's for those.
    labelled: np.ndarray  # The points of the labelled rows.
    targets: np.ndarray  # [labelled rows, classes]


def instructive(pool: Pool, count: int, seed: int = 0) -> np.ndarray:
    """Chooses the rows whose labels would teach the model most."""
    if len(pool.labelled) < 40 or pool.probabilities.shape[1] < 2:
        return typical(pool.points, pool.labelled, count, seed)
    second, first = np.sort(pool.probabilities, axis=1)[:, -2:].T
    unsure = np.argsort(first - second, kind="stable")[: SHORTLIST * count]
    return unsure[typical(pool.points[unsure], pool.labelled[:0], count, seed)]


def typical(points: np.ndarray, labelled: np.ndarray, count: int, seed: int = 0) -> np.ndarray:
    """Chooses the centres of large clusters that the labelled points, if any, miss."""
    if len(points) <= count:
        return np.arange(len(points))
    drawn = np.random.default_rng(seed).permutation(len(points))[: max(SAMPLE, 2 * count)]
    clusters = min(count + min(len(labelled), SPARE_CLUSTERS), len(drawn))
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):  # Equal points.
        k_means = KMeans(clusters, init="random", n_init=1, random_state=seed).fit(points[drawn])
    centres = k_means.cluster_centers_
    sizes, covered = (
        np.bincount(distances(own, centres).argmin(axis=1), minlength=clusters)
        for own in (points[drawn], labelled)
    )
    gaps, chosen = distances(points[drawn], centres), []
    for cluster in np.argsort(-sizes / (1 + COVERAGE * covered), kind="stable")[:count]:
        chosen.append(int(gaps[:, cluster].argmin()))
        gaps[chosen[-1]] = np.inf
    return drawn[chosen]


def of_class(pool: Pool, column: int, count: int) -> np.ndarray:
    """Chooses the rows likeliest to be of one class."""
    return np.argsort(-pool.probabilities[:, column], kind="stable")[:count]


def alike(points: np.ndarray, point: np.ndarray, count: int) -> np.ndarray:
    """Chooses the rows nearest to one [width] point."""
    return np.argsort(distances(points, point[None])[:, 0], kind="stable")[:count]
