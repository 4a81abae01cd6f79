"""What stage 1 shows of each example."""

from typing import NamedTuple, Self

import numpy as np

from semix_jax.training.step import Metrics


class MarginLog(NamedTuple):
    """Each example's mean logit margin over the times that it was trained on."""

    totals: np.ndarray
    counts: np.ndarray

    @classmethod
    def empty(cls, examples: int) -> Self:
        return cls(*np.zeros((2, examples)))

    def record(self, metrics: Metrics) -> None:
        seen = metrics["rows"] >= 0
        self.totals[metrics["rows"][seen]] += metrics["margins"][seen]
        self.counts[metrics["rows"][seen]] += 1

    def means(self) -> np.ndarray:
        return self.totals / np.where(self.counts > 0, self.counts, np.nan)
