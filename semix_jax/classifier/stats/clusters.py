"""Groups of like vectors: Ward's tree over vectors that their neighbours have smoothed.

Smoothing takes out what is a text's own and leaves what it shares. The links between neighbours
also say where to cut the tree, and which small branches belong nowhere else.
"""

import warnings
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import scipy.sparse
import scipy.special
from sklearn.cluster import KMeans, ward_tree
from sklearn.decomposition import PCA
from sklearn.exceptions import ConvergenceWarning

from semix_jax.classifier.stats.heads import unit

WIDTH, DAMPING = 256, 0.2
NEIGHBOURS, SMOOTHINGS = 10, 4
MOST_LINKED = 10_000  # Further rows join the group of the nearest of these.
MOST_LEAVES = 3000  # Further rows share the nearest leaf of the tree.
FEWEST_ROWS, CLOSED = 8, 0.8  # A branch stays apart with so many rows, and this share of its links.
KNOWN_SHARE = 0.25  # Of its due in training rows, from which a group is known.
_PRODUCTS_AT_ONCE = 2**22


class _Merge(NamedTuple):
    """One step up the tree. A branch is known by one of its leaves."""

    larger: int
    smaller: int
    is_tight: bool  # The smaller branch is.
    worth: float  # Of the groups after it.


def find(vectors: np.ndarray, count: int | None = None, seed: int = 0) -> list[np.ndarray]:
    """Returns the rows of each group: the largest group first, and its most typical row first.

    Args:
        vectors: [rows, width], of which only the directions matter.
        count: of groups. By default it is chosen, and small tight groups are kept besides.
        seed: of the samples that stand for a large sheet.
    """
    if np.allclose(vectors, vectors[:1], atol=1e-5):  # Or there are none.
        return [np.arange(len(vectors))][: len(vectors)]
    order = np.random.default_rng(seed).permutation(len(vectors))
    points = _principal(unit(vectors.astype(np.float32))[order])
    linked, others = points[:MOST_LINKED], points[MOST_LINKED:]
    labels = _labels(linked, count)
    labels = np.r_[labels, labels[_nearest(others, linked, 1)[:, 0]]]
    groups = []
    for label in np.unique(labels):
        rows = np.flatnonzero(labels == label)
        groups.append(order[rows[np.argsort(-points[rows] @ points[rows].mean(axis=0))]])
    return sorted(groups, key=len, reverse=True)


def find_with(
    vectors: np.ndarray,
    trained: np.ndarray,
    novelty: np.ndarray,
    usual: np.ndarray,
    count: int | None = None,
    seed: int = 0,
) -> list[tuple[np.ndarray, bool]]:
    """Groups the rows together with a model's training rows, and says which groups are new.

    A new group holds hardly any training rows, and its rows' `novelty` is above the `usual`.
    """
    due, groups = len(trained) / (len(trained) + len(vectors)), []
    for both in find(np.vstack([vectors, trained]), count, seed):
        if len(rows := both[both < len(vectors)]):
            is_bare = 1 - len(rows) / len(both) < KNOWN_SHARE * due
            groups.append((rows, bool(is_bare and np.median(novelty[rows]) > np.median(usual))))
    return sorted(groups, key=lambda group: -len(group[0]))


def _principal(points: np.ndarray) -> np.ndarray:
    """Damps the largest components a little, so that fine differences count too."""
    pca = PCA(min(WIDTH, *points.shape), svd_solver="covariance_eigh")
    return unit(pca.fit_transform(points) / (pca.singular_values_ + 1e-3) ** DAMPING)


def _labels(points: np.ndarray, count: int | None) -> np.ndarray:
    links = _links(points, int(np.clip(len(points) // 10, 1, NEIGHBOURS)))
    step = scipy.sparse.diags_array(1 / links.sum(axis=1)) @ links
    for _ in range(SMOOTHINGS):
        points = step @ points
    points = unit(points)
    leaves = points[:MOST_LEAVES]
    leaf = np.r_[: len(leaves), _nearest(points[MOST_LEAVES:], leaves, 1)[:, 0]]
    merges = list(_merges(ward_tree(leaves)[0], leaf, links))
    if count:
        made = merges[: max(len(leaves) - count, 0)]
    else:
        best = int(np.argmax([merge.worth for merge in merges]))
        made = [merge for merge in merges[: best + 1] if not merge.is_tight]
    branch = np.arange(len(leaves))
    for merge in reversed(made):
        branch[merge.smaller] = branch[merge.larger]

    # A tree never takes back an early merge, so a few steps of k-means mend the borders.
    labels = branch[leaf]
    centres = np.stack([points[labels == label].mean(axis=0) for label in np.unique(labels)])
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):  # Equal points.
        return KMeans(len(centres), init=centres, max_iter=3).fit_predict(points)


def _links(points: np.ndarray, neighbours: int) -> scipy.sparse.csr_array:
    """Returns symmetric [rows, rows] weights: each row links to itself and to its neighbours."""
    nearest = _nearest(points, points, neighbours + 1)
    ends = np.repeat(np.arange(len(points)), neighbours + 1), nearest.ravel()
    links = scipy.sparse.csr_array((np.ones(nearest.size, np.float32), ends), (len(points),) * 2)
    return links + links.T


def _merges(
    children: np.ndarray, leaf: np.ndarray, links: scipy.sparse.csr_array
) -> Iterator[_Merge]:
    """Follows the links up the tree.

    Groups are worth their entropy, which grows as they split, times the cube of the share of
    links that stay within a group, which falls.
    """
    leaves, rows, listed = len(children) + 1, np.bincount(leaf), links.tocoo()
    weights = listed.data * (listed.row != listed.col)
    ends = leaf[listed.row], leaf[listed.col]
    between = scipy.sparse.coo_array((weights / weights.sum(), ends), (leaves, leaves)).toarray()
    shares, branch = between.sum(axis=1, dtype=float), list(range(leaves))
    within, entropy = float(between.trace()), scipy.special.entr(shares).sum()
    for pair in children:
        smaller, larger = sorted((branch[node] for node in pair), key=rows.__getitem__)
        branch.append(larger)
        within += 2 * float(between[larger, smaller])
        parts = shares[[larger, smaller]]
        entropy += scipy.special.entr(parts.sum()) - scipy.special.entr(parts).sum()
        is_closed = between[smaller, smaller] > CLOSED * shares[smaller]
        is_tight = is_closed and rows[smaller] >= FEWEST_ROWS
        yield _Merge(larger, smaller, is_tight, entropy * within**3)
        for totals in (between, between.T, shares, rows):
            totals[larger] += totals[smaller]


def _nearest(points: np.ndarray, others: np.ndarray, count: int) -> np.ndarray:
    """Takes unit vectors. scikit-learn's search works in double precision, at half the speed."""
    blocks = np.array_split(points, 1 + len(points) * len(others) // _PRODUCTS_AT_ONCE)
    return np.vstack([np.argpartition(own @ others.T, -count)[:, -count:].copy() for own in blocks])
