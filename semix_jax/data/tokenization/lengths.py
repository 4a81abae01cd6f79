"""Estimates the token counts of a task's texts, from a sample that is the same for every seed."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
import tokenizers

from semix_jax.data.labels import Text
from semix_jax.data.tokenization.layout import MIN_LENGTH, Layout, bucket
from semix_jax.data.tokenization.tokens import tokenize

_SAMPLE = 256


class Lengths(NamedTuple):
    mean: float
    deviation: float
    lane: int  # A lane length that fits the longest text, unless the sample missed it.
    slack: float  # Lane cells per token; above 1 where lanes are not full.

    @classmethod
    def of(cls, texts: Sequence[Text], tokenizer: tokenizers.Tokenizer) -> Self:
        rows = np.linspace(0, len(texts) - 1, min(len(texts), _SAMPLE)).astype(int)
        sample = tokenize(tokenizer, [texts[row] for row in rows])
        wordiest = sorted(texts, key=lambda text: sum(map(len, text)))[-_SAMPLE:]
        lane = bucket(max(MIN_LENGTH, *map(len, sample + tokenize(tokenizer, wordiest))))
        sizes = np.array([len(text) for text in sample])
        cells = (Layout(sample, 1).lanes(lane) - 1) * lane  # The last lane is counted apart.
        return cls(sizes.mean(), sizes.std(), lane, max(cells / max(sizes.sum(), 1), 1.0))

    def total(self, count: int, deviations: float, among: float = np.inf) -> float:
        """Estimates a quantile of the total tokens in `count` distinct texts out of `among`."""
        spread = self.deviation * np.sqrt(count * max(1 - count / among, 0))
        return count * self.mean + deviations * spread
