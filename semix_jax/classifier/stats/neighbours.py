"""The training rows nearest to a text, and how near they are."""

import dataclasses
import functools
from collections.abc import Sequence
from typing import Any

import numpy as np

from semix_jax.classifier.stats.heads import unit

SAME = 1e-3  # A distance at which two texts differ only by rounding.
# Informal English lies up to so much nearer to a foreign text than to a row. Past that, it counts.
FOREIGN_MARGIN, FOREIGN_WEIGHT = 0.1, 6.0
_DISTANCES_AT_ONCE = 2**22


def points(vectors: Sequence[Any], centres: Any, scales: Any) -> Any:
    """Joins the encoders' vectors. An exported graph traces this and `novelty` too."""
    xp = vectors[0].__array_namespace__()
    return (xp.concatenate([unit(own) for own in vectors], axis=1) - centres) * scales


def distances(texts: Any, rows: Any) -> Any:
    """Returns the [texts, rows] squared distances between points."""
    xp = texts.__array_namespace__()
    products = xp.matmul(rows, texts.T).T  # Quantisation leaves weights on the left alone.
    squares = xp.square(texts).sum(axis=1, keepdims=True) + xp.square(rows).sum(axis=1)
    return xp.maximum(squares - 2 * products, 0.0)


def novelty(texts: Any, rows: Any, foreign: Any) -> Any:
    """Returns each point's distance to the nearest row, and more if a `foreign` one is nearer.

    An encoder puts a language that it cannot read in the middle of everything else, so distance
    alone would miss it.
    """
    xp, nearest = texts.__array_namespace__(), distances(texts, rows).min(axis=1)
    if not foreign.shape[0]:
        return nearest
    lead = nearest - distances(texts, foreign).min(axis=1)
    return nearest + FOREIGN_WEIGHT * xp.maximum(lead - FOREIGN_MARGIN, 0.0)


@dataclasses.dataclass(frozen=True)
class NeighbourIndex:
    """A distance is 1 - cosine, over its mean between training rows, averaged over the encoders.

    So 0 is the same text, 1 is as far as two training rows usually are, and an encoder whose
    vectors all lie close together counts as much as any other.
    """

    vectors: Sequence[np.ndarray]  # For each encoder, [rows, width].
    foreign: Sequence[np.ndarray] = ()  # The same, of texts in languages that they cannot read.

    def points(self, vectors: Sequence[np.ndarray]) -> np.ndarray:
        """Returns points whose squared Euclidean distances are the distances."""
        return points(vectors, *self.scaling)

    def nearest(self, vectors: Sequence[np.ndarray], count: int) -> tuple[np.ndarray, np.ndarray]:
        """Returns [texts, count] distances and rows, nearest first."""
        found, rows = [], []
        for block in self._blocks(vectors):
            gaps = distances(block, self.own_points)
            rows.append(gaps.argsort(axis=1, kind="stable")[:, :count])
            found.append(np.take_along_axis(gaps, rows[-1], axis=1))
        return np.vstack(found), np.vstack(rows)

    def novelty(self, vectors: Sequence[np.ndarray]) -> np.ndarray:
        known = self.own_points, self.foreign_points
        return np.concatenate([novelty(block, *known) for block in self._blocks(vectors)])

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

    @functools.cached_property
    def foreign_points(self) -> np.ndarray:
        return self.points(self.foreign).astype(float) if self.foreign else self.own_points[:0]

    def _blocks(self, vectors: Sequence[np.ndarray]) -> list[np.ndarray]:
        texts = self.points(vectors).astype(float)
        step = max(_DISTANCES_AT_ONCE // len(self.own_points), 64)
        return np.split(texts, range(step, len(texts), step))
