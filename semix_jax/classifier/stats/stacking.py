"""How much each head counts beside the others. Held-out rows say, under a prior (stacking)."""

from collections.abc import Sequence

import numpy as np
import scipy.optimize

from semix_jax.classifier.stats.by_target import statistics_for
from semix_jax.classifier.stats.cross_validation import Fit, held_out
from semix_jax.classifier.stats.rows import Rows, TrainingRows

SPREAD = 0.7  # Of the logarithm of a weight. A few rows thus leave the preset's nearly as they are.
TRUST = 4.0  # The held-out loss that it takes to move a share from one end to the other.


def weights(scores: np.ndarray, rows: Rows, train: Rows) -> np.ndarray:
    """Takes [heads, rows, classes] scores of rows that the heads did not see.

    Returns the most probable factor for each head. Their geometric mean is 1.
    """
    target, counts = rows.target, rows.balanced_weights * len(rows)
    scaling = statistics_for(target).scaling(scores.sum(axis=0), rows, train)

    def cost_and_slope(logs: np.ndarray) -> tuple[float, np.ndarray]:
        weighted = scaling.factor * np.exp(logs)[:, None, None] * scores
        logits = weighted.sum(axis=0) + scaling.offsets
        errors = counts[:, None] * (target.predict(logits).probabilities - rows.targets)
        cost = logs @ logs / 2 / SPREAD**2 - counts @ target.log_likelihood(logits, rows.targets)
        return cost, logs / SPREAD**2 + np.tensordot(weighted, errors, 2)

    start = np.zeros(len(scores))
    logs = scipy.optimize.minimize(cost_and_slope, start, jac=True, bounds=[(-9, 9)] * len(start)).x
    return np.exp(logs - logs.mean())


def between(
    train: TrainingRows, old: Sequence[Fit], new: Sequence[Fit], expected: float
) -> list[Fit]:
    """Moves the old heads towards the new ones, by the most probable share of the way."""

    def cost(share: float) -> float:
        scores = (1 - share) * before + share * after
        logits = statistics_for(train.target).scaling(scores, rows, train)(scores)
        logs = rows.target.log_likelihood(logits, rows.targets)
        return TRUST * abs(expected - share) - len(rows) * logs @ rows.balanced_weights

    (before, rows), (after, _) = held_out(train, old), held_out(train, new)
    share = min(np.linspace(0, 1, 5), key=cost) if len(rows) else expected
    return [own.towards(other, share) for own, other in zip(old, new, strict=True)]
