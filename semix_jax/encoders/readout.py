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
    """How token states are pooled. The default is BERT's: the first token, then the pooler."""

    poolings: tuple[str, ...] = ("cls",)  # Their results are concatenated.
    pooler: bool = True
    normalized: bool = False
    # After the embedding layer, this token swaps places with the first. Then `cls` pools it, the
    # last layer computes nothing else, and mixup interpolates one text's mask with another's.
    mask_id: int | None = None
    skipped_tokens: int = 0  # How many at the start are left out of pooling, such as a prompt's.
    dimensions: int | None = None  # If set, the vector is truncated to this size.

    @property
    def reads_first_token_only(self) -> bool:
        return self.poolings == ("cls",) and not self.skipped_tokens

    def width(self, hidden_width: int) -> int:
        """Returns the size of the sentence vector."""
        whole = hidden_width * len(self.poolings)
        return min(whole, self.dimensions or whole)

    def pool(self, hidden: jax.Array, packing: Packing) -> jax.Array:
        if skip := self.skipped_tokens:
            lengths = jnp.maximum(packing.lengths - skip, 0)
            packing = packing.replace(starts=packing.starts + skip, lengths=lengths)
        vectors = jnp.concatenate([POOLINGS[name](hidden, packing) for name in self.poolings], -1)
        vectors = vectors[:, : self.dimensions]
        # Unit length would leave the logits too small for a few updates to move them.
        return normalize(vectors) * math.sqrt(vectors.shape[-1]) if self.normalized else vectors
