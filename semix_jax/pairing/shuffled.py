"""Plain mixup's pairing: a random partner from the same batch."""

import dataclasses
from collections.abc import Iterator

import numpy as np

from semix_jax.pairing.base import Beta, Evidence, Pairs, shuffled_batches


@dataclasses.dataclass(frozen=True)
class Shuffled:
    """Pairs the two halves of each shuffled batch, in both directions."""

    shares: Beta

    def __call__(self, evidence: Evidence, size: int, rng: np.random.Generator) -> Iterator[Pairs]:
        while True:
            for anchors in shuffled_batches(np.arange(len(evidence.targets)), size, rng):
                yield Pairs.of(anchors, np.roll(anchors, len(anchors) // 2), self.shares.draw(rng))
