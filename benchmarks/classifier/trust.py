"""Whether what a classifier says of itself holds on evaluation rows. `fewshot` prints it."""

import numpy as np
from sklearn.metrics import recall_score

from semix_jax.classifier.model.ensemble import Ensemble
from semix_jax.classifier.model.settings import ABSTAIN_RATE
from semix_jax.targets import Prediction

_COLUMNS = {
    "ECE": lambda line: line["ece"],
    "Balanced accuracy": lambda line: line["balanced"],
    "Estimate": lambda line: line["estimate"],
    "Off by": lambda line: abs(line["estimate"] - line["balanced"]),
    "In the interval": lambda line: line["low"] <= line["balanced"] <= line["high"],
    "Its width": lambda line: line["high"] - line["low"],
    "Error of the mix": lambda line: line["mix_error"],
    "Abstained": lambda line: line["abstained"],
    "Gain from abstaining": lambda line: line["accuracy_answered"] - line["accuracy"],
}


def figures(
    ensemble: Ensemble, prediction: Prediction, vectors: list[np.ndarray], truth: np.ndarray
) -> dict[str, float]:
    if ensemble.target.is_multi_label or not (estimate := ensemble.estimate()):
        return {}
    limits, shares = ensemble.evidence.limits(ABSTAIN_RATE), truth.mean(axis=0)
    truth, predicted = truth.argmax(1), prediction.chosen.argmax(1)
    abstains = limits.exclude(ensemble.index.novelty(vectors), prediction.confidence)
    return {
        "balanced": recall_score(truth, predicted, labels=np.unique(truth), average="macro"),
        "estimate": estimate["balanced_accuracy"],
        **dict(zip(("low", "high"), estimate["interval"], strict=True)),
        "mix_error": np.abs(ensemble.class_mix - shares).sum() / 2,
        "abstained": abstains.mean(),
        "accuracy_answered": np.mean((predicted == truth)[~abstains]),
    }


def table(lines: list[dict]) -> str:
    """Takes one preset's lines. Each task counts once in the means, which are in per cent."""
    by_task: dict[str, list[list[float]]] = {}
    for line in lines:
        by_task.setdefault(line["task"], []).append([of(line) for of in _COLUMNS.values()])
    means = {task: np.mean(fits, axis=0) for task, fits in by_task.items()}
    means["**Mean**"] = np.mean([*means.values()], axis=0)
    rows = [["Task", *_COLUMNS], ["---", *["--:"] * len(_COLUMNS)]]
    rows += [[task, *(f"{100 * cell:.1f}" for cell in mean)] for task, mean in means.items()]
    return "".join(f"| {' | '.join(row)} |\n" for row in rows)
