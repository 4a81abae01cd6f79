"""What a model says of itself: its accuracy, when to abstain, and how many texts each class has."""

import json
import logging
import numbers
import statistics
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, Self

import numpy as np

from semix_jax.classifier import presets
from semix_jax.data.labels import Label
from semix_jax.errors import UsageError
from semix_jax.runtime.seeding import generator
from semix_jax.targets import Target

_log = logging.getLogger(__name__)
LEVEL = 0.9
_MEASURES = {
    "balanced_accuracy": (
        "balanced accuracy",
        "the share of a class's texts that get the right label, averaged over the classes",
    ),
    "micro_f1": ("micro-F1", "100% if no label is missed or wrongly given"),
}
_FEW_ROWS, _WEAK_RECALL, _LISTED, _DRAWS = 5, 0.8, 5, 1000


class Limits(NamedTuple):
    novelty: float
    confidence: float

    def exclude(self, novelty: Any, confidence: Any) -> Any:
        return (novelty > self.novelty) | (confidence < self.confidence)


class HeldOut(NamedTuple):
    """One entry for each row that was held out. There are none if no class has two rows."""

    truth: np.ndarray  # [rows, classes]
    chosen: np.ndarray  # [rows, classes]
    confidence: np.ndarray
    novelty: np.ndarray

    @classmethod
    def none(cls, classes: int) -> Self:
        return cls(*np.zeros((2, 0, classes), bool), *np.zeros((2, 0)))


class Typical(NamedTuple):
    """One entry for each unlabelled text that was learnt from, as if it had been left out."""

    probabilities: np.ndarray  # [texts, classes]
    novelty: np.ndarray


class Evidence(NamedTuple):
    """What a fit found out about its model."""

    target: Target
    held_out: HeldOut
    typical: Typical
    worth_of_confidence: int = presets.WORTH_OF_CONFIDENCE  # Stored, so an estimate never changes.

    @property
    def can_abstain(self) -> bool:
        return bool(len(self.held_out.novelty) or len(self.typical.novelty))

    def limits(self, rate: float) -> Limits:
        """Half of the rate goes to the most novel texts, and half to the least sure of the rest."""
        if not (isinstance(rate, numbers.Real) and 0 < rate < 1):
            raise UsageError(
                f"The rate of abstaining is {rate!r}. Give a share between 0 and 1, as 0.1."
            )
        _, _, confidence, novelty = self.held_out
        if len(self.typical.novelty):
            confidence = self.target.decide(self.typical.probabilities).confidence
            novelty = self.typical.novelty
        if not self.can_abstain:
            raise UsageError(
                "Abstaining needs two examples of some class, or unlabelled texts. Add some and "
                "fit again."
            )
        if rate < (lowest := 2 / (len(novelty) + 1)):
            _log.warning(
                "Warning: a fit on %d texts cannot set a rate of abstaining below about %.2g. "
                "Fit on more texts, labelled or not, for a lower one.",
                *(len(novelty), lowest),
            )
        # Weibull's quantiles are those that a new text passes with the stated chance.
        most = np.quantile(novelty, 1 - rate / 2, method="weibull")
        return Limits(
            most, np.quantile(confidence[novelty <= most], rate / (2 - rate), method="weibull")
        )

    def counts(self, given: np.ndarray, texts: int) -> np.ndarray:
        """Corrects how often each class was given to so many texts, for the model's mistakes.

        A class with the share p is given to p hits + (1 - p) false alarms of the texts (Forman
        2005). The interval follows from how few rows have measured those two rates.

        Returns:
            [classes, 3] counts: the estimate, and the ends of its interval.
        """
        truth, rates = self.held_out.truth, self._rates()
        rows = np.stack([truth.sum(axis=0), (~truth).sum(axis=0)]) + presets.WORTH_OF_RATES
        shape = _DRAWS, *rates.shape
        drawn = generator(0, "counts").beta(rows * rates + 0.1, rows * (1 - rates) + 0.1, shape)

        def shares(hits: np.ndarray, false_alarms: np.ndarray) -> np.ndarray:
            found = (given / texts - false_alarms) / np.maximum(hits - false_alarms, 0.01)
            return np.clip(found, 0, 1)

        best, levels = shares(*rates), [(1 - LEVEL) / 2, (1 + LEVEL) / 2]
        low, high = np.quantile(shares(*drawn.swapaxes(0, 1)), levels, axis=0)
        if not self.target.is_multi_label:
            best = best / best.sum() if best.any() else given / texts
        # Answers that are no better than chance say nothing of a class.
        is_blind = rates[0] - rates[1] < 0.05
        low, high = np.where(is_blind, 0, low), np.where(is_blind, 1, high)
        found = [best, np.minimum(low, best), np.maximum(high, best)]
        return np.rint(texts * np.column_stack(found)).astype(int)

    def estimate(self, counts: np.ndarray) -> dict[str, Any] | None:
        """Takes the training rows of each class. Returns nothing if no row could be held out."""
        truth, chosen, classes = self.held_out.truth, self.held_out.chosen, self.target.classes
        if not len(truth):
            return None
        confusion, tried = self.target.confusion(truth, chosen), truth.sum(axis=0)
        recall = confusion.diagonal() / np.maximum(tried, 1)
        if self.target.is_multi_label:
            name, rows = "micro_f1", len(truth)
            score, floor = self.target.scores(truth, chosen)[name], 1.0
        else:
            # A mean over classes is as precise as a plain share of this many rows.
            name, rows = (
                "balanced_accuracy",
                np.count_nonzero(tried) ** 2 / np.sum(1 / tried[tried > 0]),
            )
            hits, chance = recall[tried > 0].mean(), 1 / len(classes)
            score = self._blend(hits, rows)
            # Confidence presumes that something was learnt, which only the hits can show.
            floor = chance if _wilson(hits, rows)[0] <= chance else 1.0
        low, high = _wilson(score, 1 / (1 / rows + 1 / presets.MOST_PRECISE_ROWS))

        mistakes = np.triu(confusion + confusion.T, 1)
        worst = sorted(np.argwhere(mistakes).tolist(), key=lambda pair: -mistakes[*pair])[:_LISTED]
        is_needy = (counts < _FEW_ROWS) | ((recall < _WEAK_RECALL) & (tried > 0))
        return {
            name: score,
            "interval": (min(low, floor), high),
            "rows": len(truth),
            "untested": [classes[c] for c in np.flatnonzero(tried == 0).tolist()],
            "confused": [
                {"classes": (classes[a], classes[b]), "rows": int(mistakes[a, b])} for a, b in worst
            ],
            "need_examples": [classes[c] for c in np.lexsort((counts, recall)) if is_needy[c]],
        }

    def _blend(self, hits: float, rows: float) -> float:
        """With few rows, the calibrated probabilities are a steadier guide than the hits."""
        truth, tried = self.held_out.truth, self.held_out.truth.sum(axis=0)
        sureness = np.average(self.held_out.confidence, weights=1 / (truth @ tried))
        if len(self.typical.novelty):
            # Folds also agree on clusters that have nothing to do with the labels.
            most = _wilson(hits, rows)[1] + presets.FOLD_SHORTFALL
            sureness = min(self._rates()[0, tried > 0].mean(), most)
        return float(np.average([hits, sureness], weights=(rows, self.worth_of_confidence)))

    def _rates(self) -> np.ndarray:
        """Returns [2, classes] how often each class is given to its own texts, and to others."""
        truth, chosen = self.held_out.truth.astype(float), self.held_out.chosen
        if len(self.typical.novelty):
            truth, chosen, _ = self.target.decide(self.typical.probabilities)
        sides = np.stack([truth, 1 - truth])
        # Where there are no texts to tell, the answers count as right.
        return ((sides * chosen).sum(axis=1) + np.array([[1e-6], [0]])) / (sides.sum(axis=1) + 1e-6)


def headline(found: Mapping[str, Any]) -> str:
    (low, high), (name,) = found["interval"], found.keys() & _MEASURES
    return (
        f"Estimated {_MEASURES[name][0]}: {found[name]:.0%} "
        f"({LEVEL:.0%} interval {low:.0%} to {high:.0%}), from {found['rows']:,} held-out rows."
    )


def render_teacher(found: Mapping[str, Any]) -> str:
    low, high = _wilson(found["agreement"], found["texts"])
    return (
        f"It agrees with its teacher on {found['agreement']:.0%} of {found['texts']:,} texts kept "
        f"aside ({LEVEL:.0%} interval {low:.0%} to {high:.0%})."
    )


def render(found: Mapping[str, Any] | None) -> str:
    if found is None:
        return (
            "Accuracy cannot be estimated. That takes two examples of some class, other than "
            "corrections and suggested rows. Label 20 random texts or more, and fit again."
        )
    (name,) = found.keys() & _MEASURES
    meaning = f"That is {_MEASURES[name][1]}. Held-out rows test fits that did not see them."
    lines = [headline(found), meaning]
    if found["untested"]:
        lines.append(f"It leaves out classes with too few rows: {_some(found['untested'])}.")
    if found["confused"]:
        lines.append("Most often confused:")
    for pair in found["confused"]:
        lines.append(f"  {' and '.join(map(_quoted, pair['classes']))}, {pair['rows']:,} row(s)")
    if found["need_examples"]:
        lines.append(f"Add examples of: {_some(found['need_examples'])}.")
    return "\n".join(lines)


def render_mix(classes: Sequence[Label], mix: np.ndarray) -> str:
    order = np.argsort(-mix, kind="stable")[: 2 * _LISTED]
    more = f", and {len(mix) - len(order):,} rarer" if len(order) < len(mix) else ""
    return ", ".join(f"{_quoted(classes[c])} {mix[c]:.0%}" for c in order) + more


def _wilson(share: float, rows: float) -> tuple[float, float]:
    """Unlike share ± error, this interval keeps a width when every row is right."""
    pull = statistics.NormalDist().inv_cdf((1 + LEVEL) / 2) ** 2 / rows
    middle, half = share + pull / 2, np.sqrt(pull * share * (1 - share) + pull**2 / 4)
    low, high = np.clip(np.array([middle - half, middle + half]) / (1 + pull), 0, 1).tolist()
    return min(low, share), max(high, share)  # Rounding could leave a share of 0 or 1 outside.


def _some(labels: Sequence[Label]) -> str:
    more = f" and {len(labels) - _LISTED:,} more" if labels[_LISTED:] else ""
    return ", ".join(map(_quoted, labels[:_LISTED])) + more


def _quoted(label: Label) -> str:
    return json.dumps(label, ensure_ascii=False)
