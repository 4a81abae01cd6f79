"""How the classifier did on training rows that it had not seen, and the limits that follow."""

import logging
from typing import Any, NamedTuple

import numpy as np

from semix_jax.errors import UsageError

_log = logging.getLogger(__name__)


class Limits(NamedTuple):
    novelty: float
    confidence: float

    def exclude(self, novelty: Any, confidence: Any) -> Any:
        return (novelty > self.novelty) | (confidence < self.confidence)


class HeldOut(NamedTuple):
    """One entry for each row that was held out. There are none if no class has two rows."""

    truth: np.ndarray
    predicted: np.ndarray
    confidence: np.ndarray
    novelty: np.ndarray

    def limits(self, rate: float) -> Limits:
        """Half of the rate goes to the most novel rows, and half to the least sure of the rest."""
        if not len(self.truth):
            raise UsageError(
                "Abstaining needs two examples of some class. Add examples and fit again."
            )
        if rate < (lowest := 2 / (len(self.truth) + 1)):
            _log.warning(
                "Warning: %d held-out rows cannot set a rate of abstaining below about %.2g. "
                "Fit on more examples for a lower one.",
                *(len(self.truth), lowest),
            )
        # Weibull's quantiles are those that a new row passes with the stated chance.
        novelty = np.quantile(self.novelty, 1 - rate / 2, method="weibull")
        familiar = self.confidence[self.novelty <= novelty]
        return Limits(novelty, np.quantile(familiar, rate / (2 - rate), method="weibull"))
