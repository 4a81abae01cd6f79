"""How far to trust a source of scores, from rows that it did not see.

Every class counts equally, however many rows it has.
"""

import numpy as np
import scipy.special

_FACTORS = np.geomspace(1 / 20, 20, 121)


def size(scores: np.ndarray, labels: np.ndarray) -> float:
    """The root mean square of [rows, classes] scores, or 1 if there is nothing to scale."""
    found = np.sqrt(np.square(scores).mean(axis=1) @ _row_weights(labels))
    return found if found > 1e-6 else 1.0


def agreement(scores: np.ndarray, labels: np.ndarray) -> float:
    """The correlation of centred scores with one-hot labels, or 0 if that is negative."""
    own = scores[np.arange(len(labels)), labels] @ _row_weights(labels)
    return max(own / (size(scores, labels) * np.sqrt(scores.shape[1] - 1)), 0.0)


def sharpness(scores: np.ndarray, labels: np.ndarray) -> float:
    """Returns the most probable factor from scores to logits.

    Its prior is log-normal about 1 / size, so a few rows that are all right do not make it
    infinite. The only row of a class says nothing, and is left out.
    """
    unit, counts = size(scores, labels), np.bincount(labels)[labels]
    weights = _row_weights(labels) * len(labels) * (counts > 1)

    def cost(factor: float) -> float:
        logs = scipy.special.log_softmax(factor / unit * scores, axis=1)
        return 0.5 * np.log(factor) ** 2 - logs[np.arange(len(labels)), labels] @ weights

    return min(_FACTORS, key=cost) / unit


def _row_weights(labels: np.ndarray) -> np.ndarray:
    counts = np.bincount(labels)
    return 1 / (counts[labels] * np.count_nonzero(counts))
