"""From a transformer's last hidden states to a sentence vector."""

import dataclasses
import math
from collections.abc import Callable

import jax
import jax.numpy as jnp

from semix_jax.data.packing import Packing
from semix_jax.ops.neighbours import normalize


def _first(hidden: jax.Array, packing: Packing) -> jax.Array:
    return packing.first_tokens(hidden)


def _mean(hidden: jax.Array, packing: Packing) -> jax.Array:
    return packing.to_texts(hidden).sum(axis=1) / jnp.maximum(packing.lengths, 1)[:, None]


def _mean_sqrt(hidden: jax.Array, packing: Packing) -> jax.Array:
    return _mean(hidden, packing) * jnp.sqrt(packing.lengths)[:, None]


def _max(hidden: jax.Array, packing: Packing) -> jax.Array:
    states = jnp.where(packing.mask[..., None], packing.to_texts(hidden), -jnp.inf)
    return jnp.where(packing.lengths[:, None] > 0, states.max(axis=1), 0)


POOLINGS: dict[str, Callable[[jax.Array, Packing], jax.Array]] = {
    "cls": _first,
    "max": _max,
    "mean": _mean,
    "mean_sqrt_len_tokens": _mean_sqrt,
}


@dataclasses.dataclass(frozen=True)
class Readout:
    """The default is BERT's: the first token, through the pooler."""

    poolings: tuple[str, ...] = ("cls",)  # Their results are concatenated.
    pooler: bool = True
    normalized: bool = False
    # Once embedded, this special token trades places with the first. So `cls` reads it, the
    # last layer computes it alone, and a mixture blends one mask with another.
    mask_id: int | None = None

    @property
    def reads_first_token_only(self) -> bool:
        return self.poolings == ("cls",)

    def pool(self, hidden: jax.Array, packing: Packing) -> jax.Array:
        vectors = jnp.concatenate([POOLINGS[name](hidden, packing) for name in self.poolings], -1)
        # Unit length would leave the logits too small for a few updates to move them.
        return normalize(vectors) * math.sqrt(vectors.shape[-1]) if self.normalized else vectors
