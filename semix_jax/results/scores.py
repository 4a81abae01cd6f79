"""Scores, as fractions."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

NAMES = ("accuracy", "macro_f1")


def score(truth: np.ndarray, predicted: np.ndarray) -> dict[str, float]:
    """Macro-F1 averages over the classes that occur in either array, as scikit-learn's does."""
    classes = max(truth.max(), predicted.max()) + 1
    hits = np.bincount(truth[truth == predicted], minlength=classes)
    counts = np.bincount(np.concatenate([truth, predicted]), minlength=classes)
    f1 = 2 * hits[counts > 0] / counts[counts > 0]
    return {"accuracy": float(np.mean(truth == predicted)), "macro_f1": float(f1.mean())}


def majority(truth: np.ndarray) -> dict[str, float]:
    """Scores always giving the commonest label."""
    return score(truth, np.full_like(truth, np.bincount(truth).argmax()))


def reliability(
    truth: np.ndarray, probabilities: np.ndarray, bins: int = 10
) -> list[tuple[float, float, int]]:
    """Returns the (mean confidence, accuracy, rows) of bins that hold equally many rows."""
    confidence, is_right = probabilities.max(axis=1), probabilities.argmax(axis=1) == truth
    binned = np.array_split(np.argsort(confidence, kind="stable"), min(bins, len(truth)))
    return [(confidence[rows].mean(), is_right[rows].mean(), len(rows)) for rows in binned]


def calibration_error(truth: np.ndarray, probabilities: np.ndarray, bins: int = 10) -> float:
    """The mean gap between confidence and accuracy, over those bins."""
    gaps = [abs(sure - right) * n for sure, right, n in reliability(truth, probabilities, bins)]
    return float(sum(gaps) / len(truth))


def mean(runs: Sequence[Mapping[str, Any]]) -> dict[str, float]:
    return {name: float(np.mean([run[name] for run in runs])) for name in NAMES}


def deviation(runs: Sequence[Mapping[str, Any]]) -> dict[str, float]:
    """The sample standard deviation; 0 for one run."""
    ddof = min(len(runs) - 1, 1)
    return {name: float(np.std([run[name] for run in runs], ddof=ddof)) for name in NAMES}
