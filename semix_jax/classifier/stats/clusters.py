"""Groups of like vectors."""

import numpy as np
from sklearn.cluster import MiniBatchKMeans

from semix_jax.classifier.stats.heads import unit


def find(vectors: np.ndarray, count: int | None = None, seed: int = 0) -> list[np.ndarray]:
    """Takes [rows, width] vectors. Returns each group's rows, most typical first, largest first."""
    points = unit(unit(vectors) - unit(vectors).mean(axis=0))
    count = min(count or max(round(len(points) ** 0.5 / 2), 1), len(points))
    labels = MiniBatchKMeans(count, random_state=seed).fit_predict(points)
    groups = [np.flatnonzero(labels == label) for label in np.unique(labels)]
    groups = [rows[np.argsort(-points[rows] @ points[rows].mean(axis=0))] for rows in groups]
    return sorted(groups, key=len, reverse=True)
