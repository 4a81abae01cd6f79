"""What an untrained encoder makes of the training rows, and the heads that follow from it."""

import dataclasses
from typing import Self

import numpy as np

from semix_jax.classifier.discriminant import Frame, Linear, discriminant
from semix_jax.classifier.weighing import agreement, size

_BENEFIT_OF_DOUBT = 0.3  # Twenty rows measure a view's agreement only to about this much.
_START_LENGTH = 5.0  # Of each class's direction in the head that fine-tuning starts from.
_NAMES_AT_START = 2.0


@dataclasses.dataclass(frozen=True)
class Probe:
    """Trust is settled here, since an encoder that has trained on a row always agrees with it."""

    vectors: np.ndarray
    labels: np.ndarray
    names: np.ndarray  # [classes, width] the direction in which each class's name points.
    left_out: np.ndarray  # Each row's scores from the others, of unit size.

    @classmethod
    def of(cls, vectors: np.ndarray, labels: np.ndarray, names: np.ndarray) -> Self:
        left_out = discriminant(vectors, labels)[1]
        return cls(vectors, labels, names, left_out / size(left_out, labels))

    def take(self, rows: np.ndarray) -> Self:
        return self.of(self.vectors[rows], self.labels[rows], self.names)

    def held_out(self) -> np.ndarray:
        """Returns the training rows' scores as `head` would give them to new rows."""
        return self._trust * self.left_out + self._name_head(self.vectors)(self.vectors)

    def head(self, vectors: np.ndarray) -> Linear:
        """Fits the weighted head to the training rows' vectors, trained or not."""
        head, scores = discriminant(vectors, self.labels)
        return head.times(self._trust / size(scores, self.labels)).plus(self._name_head(vectors))

    def start_head(self) -> Linear:
        """Points at each class's mean, and towards its name."""
        frame = Frame.of(self.vectors, self.labels)
        head = frame.head(unit(frame.means))
        share = _NAMES_AT_START * size(head(self.vectors), self.labels)
        head = head.plus(self._name_head(self.vectors).times(share))
        length = np.linalg.norm(head.kernel, axis=0).mean() * frame.spread
        return head.times(_START_LENGTH / max(length, 1e-6))

    @property
    def _trust(self) -> float:
        return _BENEFIT_OF_DOUBT + agreement(self.left_out, self.labels)

    def _name_head(self, vectors: np.ndarray) -> Linear:
        before, head = (Frame.of(v, self.labels).head(self.names) for v in (self.vectors, vectors))
        trust = agreement(before(self.vectors), self.labels) ** 2
        return head.times(trust / size(head(vectors), self.labels))


def unit(rows: np.ndarray) -> np.ndarray:
    return rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-6)
