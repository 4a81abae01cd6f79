"""From scores to probabilities that other rows bear out. Every temperature is fitted here."""

from typing import NamedTuple

import numpy as np
import scipy.optimize

from semix_jax.classifier.stats.heads import Linear
from semix_jax.classifier.stats.rows import Rows
from semix_jax.targets import Target


class Scaling(NamedTuple):
    """Turns scores into calibrated logits."""

    target: Target  # With any threshold set.
    factor: float
    offsets: np.ndarray | float = 0.0

    def __call__(self, scores: np.ndarray) -> np.ndarray:
        return self.factor * scores + self.offsets

    def head(self, head: Linear, among: int = 1) -> Linear:
        """Scales one of several heads whose scores add up."""
        return Linear(self.factor * head.kernel, self.factor * head.bias + self.offsets / among)


def fit(
    scores: np.ndarray,
    rows: Rows,
    prior: Scaling,
    spread: float = 1.0,
    directions: np.ndarray | None = None,
    move_scores: bool = False,
) -> Scaling:
    """Finds the most probable scaling. The prior keeps it finite where every row is right.

    Args:
        scores: of rows that the model did not see.
        rows: their labels, which may be soft. A weight is a number of rows.
        prior: the scaling to expect.
        spread: the deviation of the factor's logarithm about the prior's.
        directions: [any, classes] ways in which the offsets may move, each one deviation long.
        move_scores: those ways grow with the factor, as if they were added to the scores.
    """
    moves = np.zeros((0, scores.shape[1])) if directions is None else directions
    target, scores = rows.target, scores.astype(float)

    def scaling(point: np.ndarray) -> Scaling:
        gain = np.exp(spread * point[0])
        offsets = prior.offsets + gain**move_scores * point[1:] @ moves
        return Scaling(prior.target, prior.factor * gain, offsets)

    def cost_and_slope(point: np.ndarray) -> tuple[float, np.ndarray]:
        logits = (own := scaling(point))(scores)
        errors = rows.weights[:, None] * (target.predict(logits).probabilities - rows.targets)
        by_moves = (own.factor / prior.factor) ** move_scores * moves @ errors.sum(axis=0)
        by_factor = own.factor * np.vdot(errors, scores) + move_scores * point[1:] @ by_moves
        slope = np.r_[spread * by_factor, by_moves]
        cost = point @ point / 2 - rows.weights @ target.log_likelihood(logits, rows.targets)
        return cost, point + slope

    start = np.zeros(1 + len(moves))
    bounds = [(-9, 9)] * len(start)
    return scaling(scipy.optimize.minimize(cost_and_slope, start, jac=True, bounds=bounds).x)
