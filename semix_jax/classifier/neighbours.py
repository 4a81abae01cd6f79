"""The training rows nearest to a text, and how near they are."""

import dataclasses
import functools
from collections.abc import Sequence

import numpy as np
from sklearn.neighbors import NearestNeighbors

from semix_jax.classifier.heads import unit


@dataclasses.dataclass(frozen=True)
class NeighbourIndex:
    """A distance is 1 - cosine, over its mean between training rows, averaged over the encoders.

    So 0 is the same text, 1 is as far as two training rows usually are, and an encoder whose
    vectors all lie close together counts as much as any other.
    """

    vectors: Sequence[np.ndarray]  # For each encoder, [rows, width].

    def points(self, vectors: Sequence[np.ndarray]) -> np.ndarray:
        """Returns points whose squared Euclidean distances are the distances."""
        parts = zip(vectors, self._scalings, strict=True)
        return np.hstack([(unit(own) - centre) * scale for own, (centre, scale) in parts])

    def nearest(self, vectors: Sequence[np.ndarray], count: int) -> tuple[np.ndarray, np.ndarray]:
        """Returns [texts, count] distances and rows, nearest first."""
        points, count = self.points(vectors), min(count, len(self.vectors[0]))
        if not len(points):
            return np.empty((0, count)), np.empty((0, count), int)
        return self._search.kneighbors(points, count)

    def novelty(self, vectors: Sequence[np.ndarray]) -> np.ndarray:
        return self.nearest(vectors, 1)[0][:, 0]

    @functools.cached_property
    def _scalings(self) -> list[tuple[np.ndarray, float]]:
        def scaling(directions: np.ndarray) -> tuple[np.ndarray, float]:
            # The variance of unit vectors is the mean of 1 - cosine over all their pairs.
            variance = max(float(directions.var(axis=0).sum()), 1e-6)
            return directions.mean(axis=0), (2 * variance * len(self.vectors)) ** -0.5

        return [scaling(unit(own)) for own in self.vectors]

    @functools.cached_property
    def _search(self) -> NearestNeighbors:
        return NearestNeighbors(algorithm="brute", metric="sqeuclidean").fit(
            self.points(self.vectors)
        )
