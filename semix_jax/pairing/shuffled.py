"""Shuffled batches: with plain mixup's random partners, or with none."""

import dataclasses
import math
from collections.abc import Iterator

import numpy as np

from semix_jax.pairing.base import Evidence, Pairs, Shares, shuffled_batches


@dataclasses.dataclass(frozen=True)
class Shuffled:
    """Pairs the two halves of each shuffled batch, in both directions."""

    shares: Shares

    def __call__(self, evidence: Evidence, size: int, rng: np.random.Generator) -> Iterator[Pairs]:
        while True:
            for anchors in shuffled_batches(np.arange(len(evidence.targets)), size, rng):
                partners = np.roll(anchors, len(anchors) // 2)
                yield Pairs.of(anchors, partners, self.shares.draw(rng, len(anchors)))


def even_lengths(evidence: Evidence, size: int, rng: np.random.Generator) -> Iterator[Pairs]:
    """Deals the examples into batches by length, and mixes none.

    Each batch has about as many tokens, so all can take one shape with little padding.
    """
    rows, lengths = len(evidence.targets), evidence.lengths
    batches = math.ceil(rows / size)
    while True:
        order = np.argsort(rng.random(rows) - lengths)
        # Each batch takes one of the longest, one of the next longest, and so on.
        dealt = np.concatenate([rng.permutation(batches) for _ in range(size)])[:rows]
        for anchors in np.split(order[dealt.argsort()], np.cumsum(np.bincount(dealt))[:-1]):
            yield Pairs.of(anchors, anchors, 1.0)
