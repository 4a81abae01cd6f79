"""DMix (Sawhney et al. 2022): distant partners, with mixing weights from hyperbolic distance."""

from collections.abc import Iterator

import jax
import numpy as np

from semix_jax.ops.hyperbolic import draw_far_partners, to_ball
from semix_jax.pairing.base import Evidence, Pairs, shuffled_batches
from semix_jax.runtime.seeding import draw_seed

LAYERS = tuple(range(11))  # Of a 12-layer encoder; 0 is the embedding output.
LOSS_WEIGHTS = (0.0, 1.0)


def distance_pairs(evidence: Evidence, size: int, rng: np.random.Generator) -> Iterator[Pairs]:
    """Draws fresh partners every epoch. Training scales each mixing weight by a learnt factor."""
    return _updates(to_ball(evidence.outputs().vectors), size, rng)


def _updates(points: jax.Array, size: int, rng: np.random.Generator) -> Iterator[Pairs]:
    while True:
        partners, shares = jax.device_get(draw_far_partners(points, jax.random.key(draw_seed(rng))))
        for anchors in shuffled_batches(np.arange(len(points)), size, rng):
            yield Pairs.of(anchors, partners[anchors], shares[anchors])
