"""Which rows to label next. Each function returns at most `count` positions, the best first.

Points are the [rows, width] vectors of distinct texts, whose Euclidean distances matter, as
`NeighbourIndex.points` and `heads.unit` give them.

With few labels, typical rows teach most, and later the rows at a boundary do (Hacohen, Dekel and
Weinshall 2022, arXiv:2202.02794). The boundary is that of a logistic regression. A discriminant's
hardly moves for the rows that lie on it, so its own margins would choose there again and again.
"""

import warnings
from typing import NamedTuple

import numpy as np
from sklearn.cluster import KMeans
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression

from semix_jax.classifier.stats.heads import INVERSE_PENALTY, unit
from semix_jax.classifier.stats.neighbours import distances
from semix_jax.targets import Target, strata

FEW_LABELS = 20  # With n labels, a batch comes from the least sure FEW_LABELS / n of the rows,
LEAST_CHOICE = 4  # or from so many times its own size.
SPARE_CLUSTERS = 100  # Beyond one for each row to choose, one for each labelled row up to so many.
COVERAGE = 3  # A cluster of n points and m labelled rows is worth n / (1 + this times m).
MOST_CLUSTERED = 1000
MOST_STEPS = 30  # Of the logistic regression.


class Pool(NamedTuple):
    """The rows to choose from, and what is known so far."""

    target: Target
    points: np.ndarray  # Of the rows without a label.
    probabilities: np.ndarray  # [rows, classes], the model's for those.
    labelled: np.ndarray  # The points of the labelled rows.
    targets: np.ndarray  # [labelled rows, classes]


def instructive(pool: Pool, count: int, seed: int = 0) -> np.ndarray:
    """Chooses typical rows among the least sure, which are ever fewer as labels grow."""
    classes = strata(pool.targets)
    if len(classes) <= FEW_LABELS or len(pool.points) <= count or np.ptp(classes) == 0:
        return typical(pool.points, pool.labelled, count, seed)
    margins = weighted_margins(_regression(pool, classes), np.unique_counts(classes).counts)
    choice = max(len(margins) * FEW_LABELS // len(classes), LEAST_CHOICE * count)
    unsure = np.argsort(margins, kind="stable")[:choice]
    return unsure[typical(pool.points[unsure], pool.labelled[:0], count, seed)]


def weighted_margins(probabilities: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """Returns the gap between each row's two likeliest classes, times the smaller one's size.

    So a boundary of a class with few labels comes first.
    """
    rivals = np.argpartition(probabilities, -2)[:, -2:]
    return np.ptp(np.take_along_axis(probabilities, rivals, 1), axis=1) * sizes[rivals].min(axis=1)


def typical(points: np.ndarray, labelled: np.ndarray, count: int, seed: int = 0) -> np.ndarray:
    """Chooses the centres of large clusters that the labelled points, if any, miss."""
    if len(points) <= count:
        return np.arange(len(points))
    drawn = np.random.default_rng(seed).permutation(len(points))[: max(MOST_CLUSTERED, 2 * count)]
    clusters = min(count + min(len(labelled), SPARE_CLUSTERS), len(drawn))
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):  # Equal points.
        centres = KMeans(clusters, random_state=seed).fit(points[drawn]).cluster_centers_
    gaps, chosen = distances(points[drawn], centres), []
    sizes, covered = (
        np.bincount(own.argmin(axis=1), minlength=clusters)
        for own in (gaps, distances(labelled, centres))
    )
    for cluster in np.argsort(-sizes / (1 + COVERAGE * covered), kind="stable")[:count]:
        chosen.append(int(gaps[:, cluster].argmin()))
        gaps[chosen[-1]] = np.inf
    return drawn[chosen]


def of_class(pool: Pool, column: int, count: int) -> np.ndarray:
    """Chooses the rows likeliest to be of one class."""
    chances, has = pool.probabilities[:, column], pool.targets[:, column] > 0
    if len(chances) and has.any() and not has.all():
        chances = _regression(pool, np.where(has, -1, strata(pool.targets)))[:, 0]
    return np.argsort(-chances, kind="stable")[:count]


def with_example(pool: Pool, point: np.ndarray, column: int) -> Pool:
    """Adds a [width] point to the labelled rows of one class."""
    targets = np.vstack([pool.targets, np.arange(pool.targets.shape[1]) == column])
    return pool._replace(labelled=np.vstack([pool.labelled, point]), targets=targets)


def alike(points: np.ndarray, point: np.ndarray, count: int) -> np.ndarray:
    """Chooses the rows nearest to one [width] point."""
    return np.argsort(distances(points, point[None])[:, 0], kind="stable")[:count]


def _regression(pool: Pool, classes: np.ndarray) -> np.ndarray:
    """Returns the rows' probabilities of each of the sorted classes, which count equally."""
    centre = pool.points.mean(axis=0)
    model = LogisticRegression(C=INVERSE_PENALTY, class_weight="balanced", max_iter=MOST_STEPS)
    with warnings.catch_warnings(action="ignore"):  # Of its early stop, and of classes of one row.
        model.fit(unit(pool.labelled - centre), classes)
    return model.predict_proba(unit(pool.points - centre))
