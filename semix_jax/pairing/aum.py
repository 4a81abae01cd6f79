"""Pairing by the area under the margin (Park and Caragea 2022)."""

import dataclasses
from collections.abc import Iterator

import jax
import numpy as np

from semix_jax.ops.difficulty import median_split
from semix_jax.pairing.base import Beta, Evidence, Pairs, Shares, shuffled_batches
from semix_jax.pairing.neighbours import nearest_among

SHARES = Beta(0.4, folded=False)
LOSS_WEIGHTS = (0.8, 0.2)  # Each of the two mixtures gets 0.1.


@dataclasses.dataclass(frozen=True)
class AreaUnderMargin:
    """Mixes each example with the most and the least similar of the opposite set."""

    shares: Shares

    def __call__(self, evidence: Evidence, size: int, rng: np.random.Generator) -> Iterator[Pairs]:
        (logits, vectors), target, targets = evidence.outputs(), evidence.target, evidence.targets
        # A short stage 1 may not reach every example; its final margin stands in.
        unseen = np.isnan(evidence.mean_margins)
        areas = np.where(unseen, target.margin(logits, targets), evidence.mean_margins)
        _, is_easy = jax.device_get(median_split(-areas))
        easy, hard = np.flatnonzero(is_easy), np.flatnonzero(~is_easy)

        # With two classes both entries of |p - y| are equal, and every cosine would be 1.
        if logits.shape[1] > 2:
            vectors = np.abs(target.probabilities(logits) - targets.astype(np.float32))
        partners = np.empty((2, len(areas)), int)
        for own, opposite in ((easy, hard), (hard, easy)):
            for kind, sign in enumerate((1, -1)):
                partners[kind, own] = nearest_among(own, opposite, vectors, evidence.sources, sign)
        return self._updates(partners, size, rng)

    def _updates(
        self, partners: np.ndarray, size: int, rng: np.random.Generator
    ) -> Iterator[Pairs]:
        while True:
            for rows in shuffled_batches(np.arange(partners.shape[1]), size, rng):
                shares = self.shares.draw(rng, 2 * len(rows))
                yield Pairs.of(np.tile(rows, 2), partners[:, rows].ravel(), shares)
