"""The training rows as the encoders see them: what is near a text, and how near."""

import dataclasses
import functools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from semix_jax.classifier.held_out import HeldOut
from semix_jax.classifier.probe import unit
from semix_jax.data.labels import Text

_DISTANCES_AT_ONCE = 2**22


class Nearest(NamedTuple):
    """[texts, count], nearest first."""

    rows: np.ndarray
    distances: np.ndarray


@dataclasses.dataclass(frozen=True)
class Space:
    """A distance is 1 - cosine, over its mean between training rows, averaged over the encoders.

    So 0 is the same text, 1 is as far as two training rows usually are, and an encoder whose
    vectors huddle together has as much say as any other.
    """

    vectors: Sequence[np.ndarray]  # For each encoder, [rows, width].

    def place(self, vectors: Sequence[np.ndarray]) -> np.ndarray:
        """Returns points whose squared gaps are the distances."""
        parts = zip(vectors, self._frames, strict=True)
        return np.hstack([(unit(own) - centre) * scale for own, (centre, scale) in parts])

    def nearest(self, vectors: Sequence[np.ndarray], count: int = 1) -> Nearest:
        points, (keys, squares) = self.place(vectors), self._keys
        shape = len(points), min(count, len(keys))
        found = Nearest(np.empty(shape, int), np.empty(shape))
        block = max(_DISTANCES_AT_ONCE // len(keys), 1)
        for start in range(0, len(points), block):
            queries = points[start : start + block]
            gaps = squares - 2 * queries @ keys.T + np.square(queries).sum(axis=1, keepdims=True)
            for rank in range(shape[1]):
                cells = np.arange(len(gaps)), gaps.argmin(axis=1)
                found.rows[start : start + block, rank] = cells[1]
                found.distances[start : start + block, rank] = np.maximum(gaps[cells], 0)
                gaps[cells] = np.inf
        return found

    @functools.cached_property
    def _frames(self) -> list[tuple[np.ndarray, float]]:
        frames = []
        for directions in map(unit, self.vectors):
            # The variance of unit vectors is the mean of 1 - cosine over all their pairs.
            variance = max(float(directions.var(axis=0).sum()), 1e-6)
            frames.append((directions.mean(axis=0), (2 * variance * len(self.vectors)) ** -0.5))
        return frames

    @functools.cached_property
    def _keys(self) -> tuple[np.ndarray, np.ndarray]:
        points = self.place(self.vectors)
        return points, np.square(points).sum(axis=1)


class Memory(NamedTuple):
    """What a classifier keeps of its training rows."""

    held_out: HeldOut
    space: Space
    numbers: np.ndarray  # Of the rows, in the training file.
    labels: np.ndarray
    texts: Sequence[Text] | None  # Unless the user left them out.
