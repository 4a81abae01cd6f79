"""Scores, as fractions."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from semix_jax.targets import Target

TITLES = {"accuracy": "accuracy", "macro_f1": "macro-F1", "micro_f1": "micro-F1"}
COLLAPSED = "A collapsed seed gives nearly every row the same answer. It counts in the mean."


def majority(target: Target, truth: np.ndarray) -> dict[str, float]:
    """Scores always giving the commonest answer."""
    found = target.scores(truth, target.majority(truth))
    return {"majority": found.pop("accuracy")} | {f"majority_{k}": v for k, v in found.items()}


def is_collapsed(truth: np.ndarray, chosen: np.ndarray) -> bool:
    """Whether a model strays from one answer less than a tenth as often as the truth does."""
    true, given = (
        len(answers) - np.unique(answers, axis=0, return_counts=True)[1].max()
        for answers in (truth, chosen)
    )
    return bool(10 * given < true)


def reliability(
    is_right: np.ndarray, confidence: np.ndarray, bins: int = 10
) -> list[tuple[float, float, int]]:
    """Returns the (mean confidence, accuracy, rows) of bins that hold equally many rows."""
    binned = np.array_split(np.argsort(confidence, kind="stable"), min(bins, len(is_right)))
    return [(confidence[rows].mean(), is_right[rows].mean(), len(rows)) for rows in binned]


def calibration_error(is_right: np.ndarray, confidence: np.ndarray, bins: int = 10) -> float:
    """The mean gap between confidence and accuracy, over those bins."""
    gaps = [abs(sure - right) * n for sure, right, n in reliability(is_right, confidence, bins)]
    return float(sum(gaps) / len(is_right))


def mean(runs: Sequence[Mapping[str, Any]]) -> dict[str, float]:
    return {name: float(np.mean([run[name] for run in runs])) for name in TITLES if name in runs[0]}


def deviation(runs: Sequence[Mapping[str, Any]]) -> dict[str, float]:
    """The sample standard deviation; 0 for one run."""
    ddof = min(len(runs) - 1, 1)
    return {
        name: float(np.std([run[name] for run in runs], ddof=ddof))
        for name in TITLES
        if name in runs[0]
    }
