"""Labels as arrays, and how their rows came to be labelled."""

import dataclasses
import functools

import numpy as np

from semix_jax.targets import Target, strata

FEWEST_CHECKS = 20  # Fewer say less of a model than its examples do, so they count as examples.


@dataclasses.dataclass(frozen=True)
class Rows:
    target: Target
    targets: np.ndarray  # [rows, classes]
    weights: np.ndarray

    def __len__(self) -> int:
        return len(self.targets)

    @property
    def strata(self) -> np.ndarray:
        return strata(self.targets)

    @property
    def shares(self) -> np.ndarray:
        """How common each class is among the rows. None is 0 or 1."""
        return self.target.as_shares((self.targets.sum(axis=0) + 0.5) / (len(self) + 1))

    @functools.cached_property
    def balanced_weights(self) -> np.ndarray:
        return self.target.balance(self.targets, self.weights)

    def take(self, rows: np.ndarray) -> "Rows":
        return Rows(self.target, self.targets[rows], self.weights[rows])

    def joined(self, other: "Rows") -> "Rows":
        targets = np.vstack([self.targets, other.targets])
        return Rows(self.target, targets, np.r_[self.weights, other.weights])


@dataclasses.dataclass(frozen=True)
class TrainingRows(Rows):
    is_picked: np.ndarray  # Labelled because of a model's answer. It teaches, but tests nothing.
    is_check: np.ndarray  # Drawn at random from the texts to come.
    groups: np.ndarray  # Near-copies share a number.

    @property
    def has_checks(self) -> bool:
        return bool(self.is_check.sum() >= FEWEST_CHECKS)

    @property
    def picked_share(self) -> float:
        has_peers = self.targets @ self.targets.sum(axis=0) > 1  # A class's name has none.
        return float(np.mean(self.is_picked & has_peers))

    @property
    def is_evidence(self) -> np.ndarray:
        """Marks the rows by which the model is calibrated and judged."""
        return self.is_check if self.has_checks else ~self.is_picked
