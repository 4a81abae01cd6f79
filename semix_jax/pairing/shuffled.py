"""Plain mixup's pairing: a random partner from the same batch."""

import dataclasses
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
