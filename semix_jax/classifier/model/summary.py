"""What a model says of itself, in words."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from semix_jax.classifier.model.ensemble import Ensemble
from semix_jax.classifier.stats.estimates import LEVEL, wilson
from semix_jax.classifier.stats.rows import FEWEST_CHECKS
from semix_jax.data.labels import Label

_MEASURES = {
    "balanced_accuracy": (
        "balanced accuracy",
        "the share of a class's texts that get the right label, averaged over the classes",
    ),
    "micro_f1": ("micro-F1", "100% if no label is missed or wrongly given"),
}
_HOW_TO_CHECK = (
    f"For a firm figure, run `semix predict --out`, label {FEWEST_CHECKS} rows or more from the "
    "top of check_order, and fit again."
)
_LISTED = 5


def interval(share: float, low: float, high: float) -> str:
    return f"{share:.0%} ({LEVEL:.0%} interval {low:.0%} to {high:.0%})"


def headline(found: Mapping[str, Any]) -> str:
    (name,) = found.keys() & _MEASURES
    score = f"{_MEASURES[name][0]}: {interval(found[name], *found['interval'])}"
    if found["provisional"]:
        return f"Estimated {score}, provisional, from {found['rows']:,} held-out rows."
    return (
        f"Estimated accuracy: {interval(*found['accuracy'].values())}, from {found['rows']:,} "
        f"random checks.\nEstimated {score}."
    )


def of_estimate(ensemble: Ensemble) -> str:
    if not (found := ensemble.estimate()):
        return (
            "Accuracy cannot be estimated. That takes two unlike examples of some class, other "
            f"than corrections and suggested rows. {_HOW_TO_CHECK}"
        )
    lines = [headline(found), f"That is {_MEASURES[ensemble.target.measure][1]}."]
    if found["provisional"]:
        lines.append(f"Examples may be unlike the other texts. {_HOW_TO_CHECK}")
    by_reason: dict[str | None, list[Label]] = {}
    for label, reason in zip(ensemble.target.classes, ensemble.evidence.untested, strict=True):
        if label in found["untested"]:
            by_reason.setdefault(reason, []).append(label)
    for reason, labels in by_reason.items():
        lines.append(f"Not tested ({reason}): {', '.join(map(_quoted, labels))}.")
    if found["confused"]:
        lines.append("Most often confused:")
    for pair in found["confused"]:
        lines.append(f"  {' and '.join(map(_quoted, pair['classes']))}, {pair['rows']:,} row(s)")
    if needy := found["need_examples"]:
        more = f" and {len(needy) - _LISTED:,} more" if needy[_LISTED:] else ""
        lines.append(f"Add examples of: {', '.join(map(_quoted, needy[:_LISTED]))}{more}.")
    return "\n".join(lines)


def of_mix(classes: Sequence[Label], mix: np.ndarray) -> str:
    order = np.argsort(-mix, kind="stable")
    return ", ".join(f"{_quoted(classes[c])} {100 * mix[c]:.{int(mix[c] < 0.1)}f}%" for c in order)


def of_student(found: Mapping[str, Any]) -> str:
    low, high = wilson(found["agreement"], found["texts"])
    return (
        f"It agrees with its teacher on {found['agreement']:.0%} of {found['texts']:,} texts kept "
        f"aside ({LEVEL:.0%} interval {low:.0%} to {high:.0%})."
    )


def _quoted(label: Label) -> str:
    return json.dumps(label, ensure_ascii=False)
