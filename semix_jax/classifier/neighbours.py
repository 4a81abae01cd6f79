"""The training rows nearest to a text, and how near they are."""

import dataclasses
import functools
from collections.abc import Sequence

import numpy as np

from semix_jax.classifier.heads import unit

_DISTANCES_AT_ONCE = 2**22


@dataclasses.dataclass(frozen=True)
class NeighbourIndex:
    """A distance is 1 - cosine, over its mean between training rows, averaged over the encoders.

    So 0 is the same text, 1 is as far as two training rows usually are, and an encoder whose
    vectors all lie close together counts as much as any other.
    """

    vectors: Sequence[np.ndarray]  # For each encoder, [rows, width].

    def points(self, vectors: Sequence[np.ndarray]) -> np.ndarray:
        """Returns points whose squared Euclidean distances are the distances."""
        parts = zip(vectors, self.scalings, strict=True)
        return np.hstack([(unit(own) - centre) * scale for own, (centre, scale) in parts])

    def nearest(self, vectors: Sequence[np.ndarray], count: int) -> tuple[np.ndarray, np.ndarray]:
        """Returns [texts, count] distances and rows, nearest first."""
        points, count = self.points(vectors), min(count, len(self.vectors[0]))
        own, squares = self._own_points
        distances, rows = np.empty((len(points), count)), np.empty((len(points), count), int)
        step = max(_DISTANCES_AT_ONCE // len(own), 1)
        for block in (slice(start, start + step) for start in range(0, len(points), step)):
            some = points[block].astype(float)
            gaps = np.square(some).sum(axis=1, keepdims=True) - 2 * some @ own.T + squares
            for rank in range(count):
                rows[block, rank], distances[block, rank] = gaps.argmin(axis=1), gaps.min(axis=1)
                gaps[np.arange(len(gaps)), rows[block, rank]] = np.inf
        return np.maximum(distances, 0), rows

    def novelty(self, vectors: Sequence[np.ndarray]) -> np.ndarray:
        return self.nearest(vectors, 1)[0][:, 0]

    @functools.cached_property
    def scalings(self) -> list[tuple[np.ndarray, float]]:
        """Each encoder's centre and scale."""

        def scaling(directions: np.ndarray) -> tuple[np.ndarray, float]:
            # The variance of unit vectors is the mean of 1 - cosine over all their pairs.
            variance = max(float(directions.var(axis=0).sum()), 1e-6)
            return directions.mean(axis=0), (2 * variance * len(self.vectors)) ** -0.5

        return [scaling(unit(own)) for own in self.vectors]

    @functools.cached_property
    def _own_points(self) -> tuple[np.ndarray, np.ndarray]:
        """The rows' points and their squared lengths. scikit-learn would take a second to load."""
        points = self.points(self.vectors).astype(float)
        return points, np.square(points).sum(axis=1)
