"""From a transformer's last hidden states to a sentence vector."""

from __future__ import annotations

import dataclasses
import math
from collections.abc import Callable, Mapping
from typing import Any

from etils import epy

with epy.lazy_imports():
    import jax
    import jax.numpy as jnp

    from semix_jax.ops import neighbours


def _first(states: jax.Array, mask: jax.Array) -> jax.Array:
    is_first = mask & (jnp.cumsum(mask.astype(jnp.int32), axis=1) == 1)
    return jnp.where(is_first, states, 0.0).sum(axis=1)


def _mean(states: jax.Array, mask: jax.Array) -> jax.Array:
    return jnp.where(mask, states, 0.0).sum(axis=1) / jnp.maximum(_lengths(mask), 1.0)


def _mean_sqrt(states: jax.Array, mask: jax.Array) -> jax.Array:
    return _mean(states, mask) * jnp.sqrt(_lengths(mask))


def _max(states: jax.Array, mask: jax.Array) -> jax.Array:
    return jnp.where(_lengths(mask) > 0, jnp.where(mask, states, -jnp.inf).max(axis=1), 0.0)


def _lengths(mask: jax.Array) -> jax.Array:
    return mask.astype(jnp.float32).sum(axis=1)


POOLINGS: dict[str, Callable[[jax.Array, jax.Array], jax.Array]] = {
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

    @classmethod
    def from_json(cls, fields: Mapping[str, Any]) -> Readout:
        return cls(**{**fields, "poolings": tuple(fields["poolings"])})

    @property
    def reads_first_token_only(self) -> bool:
        return self.poolings == ("cls",) and not self.skipped_tokens

    def width(self, hidden_width: int) -> int:
        """Returns the size of the sentence vector."""
        whole = hidden_width * len(self.poolings)
        return min(whole, self.dimensions or whole)

    def pool(self, states: jax.Array, mask: jax.Array) -> jax.Array:
        """Takes [texts, length, width] states, and a mask of the tokens that may be read."""
        if self.skipped_tokens:
            mask &= jax.lax.broadcasted_iota(jnp.int32, mask.shape, 1) >= self.skipped_tokens
        pooled = [POOLINGS[name](states, mask[..., None]) for name in self.poolings]
        vectors = jnp.concatenate(pooled, axis=1)[:, : self.dimensions]
        if not self.normalized:
            return vectors
        # Unit length would leave the logits too small for a few updates to move them.
        return neighbours.normalize(vectors) * math.sqrt(vectors.shape[-1])
