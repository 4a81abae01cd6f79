"""What a model knows of itself: its accuracy, and the texts on which to doubt or abstain."""

import enum
import logging
import numbers
import statistics
from collections.abc import Sequence
from typing import Any, NamedTuple, Self

import numpy as np

from semix_jax.errors import UsageError
from semix_jax.targets import Target, is_right

_log = logging.getLogger(__name__)
LEVEL = 0.9
DOUBT_DEVIATIONS = 2.0, 4.0  # Of novelty, above the held-out rows' mean: where doubt starts, ends.
LEAST_ERROR_LEFT = 2 / 3  # A fold's share of the rows. Error falls no faster than rows grow.
_FEW_ROWS, _WEAK_RECALL, _LISTED = 5, 0.8, 5


class Untested(enum.StrEnum):
    """Why no held-out row tested a class."""

    ALONE = "fewer than two examples"
    COPIES = "its examples are near-copies of one text"
    PICKED = "its examples are all corrected, suggested or conflicting rows"
    UNCHECKED = "no check is of this class"
    NEEDED = "none of its examples was held out"


class Limits(NamedTuple):
    novelty: float
    confidence: float

    def exclude(self, novelty: Any, confidence: Any) -> Any:
        return (novelty > self.novelty) | (confidence < self.confidence)


class Doubt(NamedTuple):
    """Moves probabilities to chance as a text's novelty goes from `start` to `end`."""

    start: float
    end: float
    chance: Sequence[float]

    @classmethod
    def of(cls, usual: np.ndarray, chance: np.ndarray) -> Self | None:
        """Takes the novelty of usual texts that the model did not see."""
        if len(usual) < 2:
            return None
        deviation = max(usual.std(ddof=1) * (1 + 3 / len(usual)), 0.02)
        start, end = (float(usual.mean() + each * deviation) for each in DOUBT_DEVIATIONS)
        return cls(start, end, chance.tolist())

    def __call__(self, probabilities: np.ndarray, novelty: np.ndarray) -> np.ndarray:
        """Takes NumPy's arrays or JAX's."""
        xp, past = novelty.__array_namespace__(), (novelty - self.start) / (self.end - self.start)
        # A trace of the model's answer stays, so that there is still a likeliest class.
        share = xp.minimum(xp.maximum(past, 0.0), 0.99)[:, None]
        return (1 - share) * probabilities + share * np.array(self.chance, probabilities.dtype)


class HeldOut(NamedTuple):
    """One entry for each row that tested a fit which had not seen it."""

    truth: np.ndarray  # [rows, classes]
    chosen: np.ndarray  # [rows, classes]
    confidence: np.ndarray
    novelty: np.ndarray
    copies: np.ndarray  # The number of its near-copies here, itself included.

    @classmethod
    def none(cls, classes: int) -> Self:
        return cls(*np.zeros((2, 0, classes), bool), *np.zeros((3, 0)))


class Typical(NamedTuple):
    """One entry for each unlabelled text that was learnt from, as if it had been left out."""

    probabilities: np.ndarray  # [texts, classes]
    novelty: np.ndarray


class Evidence(NamedTuple):
    """What a fit found out about its model."""

    target: Target
    held_out: HeldOut
    typical: Typical
    doubt: Doubt | None = None
    is_checked: bool = False  # Whether the held-out rows are checks.
    untested: Sequence[str | None] = ()  # For each class, any reason from `Untested`.

    @property
    def usual_novelty(self) -> np.ndarray:
        return (self.typical if len(self.typical.novelty) else self.held_out).novelty

    def limits(self, rate: float) -> Limits:
        """Half of the rate goes to the most novel texts, and half to the least sure of the rest."""
        if not (isinstance(rate, numbers.Real) and 0 < rate < 1):
            raise UsageError(
                f"The rate of abstaining is {rate!r}. Give a share between 0 and 1, as 0.1."
            )
        if not len(novelty := self.usual_novelty):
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
        confidence = self.held_out.confidence
        if len(self.typical.novelty):
            confidence = self.target.decide(self.typical.probabilities).confidence
        # Weibull's quantiles are those that a new text passes with the stated chance.
        most = np.quantile(novelty, 1 - rate / 2, method="weibull")
        return Limits(
            most, np.quantile(confidence[novelty <= most], rate / (2 - rate), method="weibull")
        )

    def estimate(self, targets: np.ndarray) -> dict[str, Any] | None:
        """Takes the training rows' labels. Returns nothing if no row could be held out."""
        (truth, chosen, *_, copies), target = self.held_out, self.target
        if not len(truth):
            return None
        confusion, tried = target.confusion(truth, chosen), truth.sum(axis=0)
        recall, counts = confusion.diagonal() / np.maximum(tried, 1), targets.sum(axis=0)
        weights = target.balance(truth, 1 / copies)  # Near-copies together count as one row.
        score = target.weighted_score(truth, chosen, weights)
        low, high = _interval(score, 1 / (copies @ weights**2))
        # A class that was not tested could be all right or all wrong.
        parts = target.balance(targets, np.ones(len(targets))) @ targets
        unknown = float(parts[tried == 0].sum() / parts.sum())

        mistakes = np.triu(confusion + confusion.T, 1)
        worst = sorted(np.argwhere(mistakes).tolist(), key=lambda pair: -mistakes[*pair])[:_LISTED]
        is_needy = (counts < _FEW_ROWS) | ((recall < _WEAK_RECALL) & (tried > 0))
        classes = target.classes
        return {
            target.measure: score,
            "interval": ((1 - unknown) * low, (1 - unknown) * high + unknown),
            "provisional": not self.is_checked,
            "accuracy": self._accuracy() if self.is_checked else None,
            "rows": len(truth),
            "untested": [classes[c] for c in np.flatnonzero(tried == 0).tolist()],
            "confused": [
                {"classes": (classes[a], classes[b]), "rows": int(mistakes[a, b])} for a, b in worst
            ],
            "need_examples": [classes[c] for c in np.lexsort((counts, recall)) if is_needy[c]],
        }

    def _accuracy(self) -> dict[str, float]:
        truth, chosen, *_, copies = self.held_out
        share = float(is_right(truth, chosen).mean())
        low, high = _interval(share, len(truth) ** 2 / copies.sum())
        return {"estimate": share, "low": low, "high": high}


def wilson(share: float, rows: float) -> tuple[float, float]:
    """Unlike share ± error, this interval keeps a width when every row is right."""
    pull = statistics.NormalDist().inv_cdf((1 + LEVEL) / 2) ** 2 / rows
    middle, half = share + pull / 2, np.sqrt(pull * share * abs(1 - share) + pull**2 / 4)
    low, high = np.clip(np.array([middle - half, middle + half]) / (1 + pull), 0, 1).tolist()
    return min(low, share), max(high, share)  # Rounding could leave a share of 0 or 1 outside.


def _interval(share: float, rows: float) -> tuple[float, float]:
    """Takes the folds' score. The final fit has more rows, so it may be better than they can be."""
    step = 0.5 / rows  # The correction for continuity.
    low, high = wilson(max(share - step, 0), rows)[0], wilson(min(share + step, 1), rows)[1]
    return low, 1 - LEAST_ERROR_LEFT * (1 - high)
