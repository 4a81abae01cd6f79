"""What a pairer is given and what it returns."""

import dataclasses
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from semix_jax.targets import Target


class Outputs(NamedTuple):
    """What a model makes of some texts, with dropout off."""

    logits: np.ndarray
    vectors: np.ndarray


class Evidence(NamedTuple):
    """What is known of the training examples when a stage starts."""

    target: Target
    targets: np.ndarray  # [examples, classes]
    strata: np.ndarray  # Each example's class, or its rarest.
    sources: np.ndarray  # The example that each is, or is an augmented copy of.
    outputs: Callable[[], Outputs]  # Costs a pass over the examples; call it before training.
    mean_margins: np.ndarray  # Logit margins while stage 1 trained; NaN for unseen examples.
    updates: int  # How many the stage will make.
    tokens: Sequence[np.ndarray]  # Each example's.

    @property
    def lengths(self) -> np.ndarray:
        return np.array(list(map(len, self.tokens)))


class Pairs(NamedTuple):
    """One update's mixtures, by example. An anchor that is its own partner stays unmixed."""

    anchors: np.ndarray
    partners: np.ndarray
    shares: np.ndarray  # The anchors' weights, lambda.

    @classmethod
    def of(cls, anchors: np.ndarray, partners: np.ndarray, shares: np.ndarray | float) -> "Pairs":
        return cls(anchors, partners, np.where(anchors == partners, 1.0, shares))


Pairer = Callable[[Evidence, int, np.random.Generator], Iterator[Pairs]]
"""Takes the evidence, the batch size and a generator; returns updates without end."""


@dataclasses.dataclass(frozen=True)
class Beta:
    """lambda ~ Beta(a, a); if folded, max(lambda, 1 - lambda), so that the anchor leads."""

    concentration: float
    folded: bool
    per_pair: bool = False  # Otherwise a batch's pairs share one draw.

    def draw(self, rng: np.random.Generator, pairs: int) -> np.ndarray:
        shares = rng.beta(self.concentration, self.concentration, pairs if self.per_pair else 1)
        return np.resize(np.maximum(shares, 1 - shares) if self.folded else shares, pairs)


@dataclasses.dataclass(frozen=True)
class Constant:
    """The same lambda for every pair."""

    share: float

    def draw(self, rng: np.random.Generator, pairs: int) -> np.ndarray:
        return np.full(pairs, self.share)


Shares = Beta | Constant


def shuffled_batches(rows: np.ndarray, size: int, rng: np.random.Generator) -> list[np.ndarray]:
    """One epoch over `rows`. The last batch may be short."""
    order = rng.permutation(rows)
    return [order[start : start + size] for start in range(0, len(order), size)]
