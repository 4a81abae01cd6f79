"""The training rows nearest to a text, and how near they are."""

import dataclasses
import functools
from collections.abc import Sequence
from typing import Any

import numpy as np

from semix_jax.classifier.stats.heads import unit

SAME = 1e-3  # A distance at which two texts differ only by rounding.
_DISTANCES_AT_ONCE = 2**22


def points(vectors: Sequence[Any], centres: Any, scales: Any) -> Any:
    """Joins the encoders' vectors. An exported graph traces this and `distances` too."""
    xp = vectors[0].__array_namespace__()
    return (xp.concatenate([unit(own) for own in vectors], axis=1) - centres) * scales


def distances(texts: Any, rows: Any) -> Any:
    """Returns the [texts, rows] squared distances between points."""
    xp = texts.__array_namespace__()
    products = xp.matmul(rows, texts.T).T  # Quantisation leaves weights on the left alone.
    squares = xp.square(texts).sum(axis=1, keepdims=True) + xp.square(rows).sum(axis=1)
    return xp.maximum(squares - 2 * products, 0.0)


@dataclasses.dataclass(frozen=True)
class NeighbourIndex:
    """A distance is 1 - cosine, over its mean between training rows, averaged over the encoders.

    So 0 is the same text, 1 is as far as two training rows usually are, and an encoder whose
    vectors all lie close together counts as much as any other.
    """

    vectors: Sequence[np.ndarray]  # For each encoder, [rows, width].

    def points(self, vectors: Sequence[np.ndarray]) -> np.ndarray:
        """Returns points whose squared Euclidean distances are the distances."""
        return points(vectors, *self.scaling)

    def nearest(self, vectors: Sequence[np.ndarray], count: int) -> tuple[np.ndarray, np.ndarray]:
        """Returns [texts, count] distances and rows, nearest first."""
        texts, count = self.points(vectors), min(count, len(self.own_points))
        found, rows = np.empty((len(texts), count)), np.empty((len(texts), count), int)
        step = max(_DISTANCES_AT_ONCE // len(self.own_points), 64)
        for block in (slice(start, start + step) for start in range(0, len(texts), step)):
            gaps = distances(texts[block].astype(float), self.own_points)
            for rank in range(count):
                rows[block, rank], found[block, rank] = gaps.argmin(axis=1), gaps.min(axis=1)
                gaps[np.arange(len(gaps)), rows[block, rank]] = np.inf
        return found, rows

    def novelty(self, vectors: Sequence[np.ndarray]) -> np.ndarray:
        return self.nearest(vectors, 1)[0][:, 0]

    @functools.cached_property
    def scaling(self) -> tuple[np.ndarray, np.ndarray]:
        """The centre and the scale of each coordinate."""
        directions, widths = list(map(unit, self.vectors)), [own.shape[1] for own in self.vectors]
        # The variance of unit vectors is the mean of 1 - cosine over all their pairs.
        variances = np.array([max(own.var(axis=0).sum(), 1e-6) for own in directions], np.float32)
        scales = np.repeat((2 * variances * len(directions)) ** -0.5, widths)
        return np.concatenate([own.mean(axis=0) for own in directions]), scales

    @functools.cached_property
    def own_points(self) -> np.ndarray:
        return self.points(self.vectors).astype(float)
