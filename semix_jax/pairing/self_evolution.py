"""Self-evolution (Zheng et al. 2023): similar partners of like difficulty, easy first."""

import dataclasses
from collections.abc import Iterator

import jax
import numpy as np

from semix_jax.ops.difficulty import median_split
from semix_jax.pairing.base import Beta, Evidence, Pairs, shuffled_batches
from semix_jax.pairing.neighbours import nearest_among


@dataclasses.dataclass(frozen=True)
class SelfEvolution:
    """Splits the examples at the median difficulty and pairs neighbours within each set.

    Attributes:
        shares: the distribution of lambda.
        order: `easy_to_hard`, `hard_to_easy`, or `random`, which keeps the partners and
            the batch sizes but draws each batch from the whole set.
    """

    shares: Beta
    order: str

    def __call__(self, evidence: Evidence, size: int, rng: np.random.Generator) -> Iterator[Pairs]:
        outputs = evidence.outputs()
        difficulties = evidence.target.difficulty(outputs.logits, evidence.targets)
        _, is_easy = jax.device_get(median_split(difficulties))
        easy, hard = np.flatnonzero(is_easy), np.flatnonzero(~is_easy)
        partners = np.empty(len(is_easy), int)
        for members in (easy, hard):
            partners[members] = nearest_among(members, members, outputs.vectors, evidence.sources)
        return self._updates(easy, hard, partners, size, rng)

    def _updates(
        self,
        easy: np.ndarray,
        hard: np.ndarray,
        partners: np.ndarray,
        size: int,
        rng: np.random.Generator,
    ) -> Iterator[Pairs]:
        phases = [hard, easy] if self.order == "hard_to_easy" else [easy, hard]
        while True:
            if self.order == "random":
                phases = np.split(rng.permutation(len(partners)), [len(easy)])
            for phase in phases:
                for anchors in shuffled_batches(phase, size, rng):
                    yield Pairs.of(anchors, partners[anchors], self.shares.draw(rng))
