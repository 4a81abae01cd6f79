"""Multi-head attention on packed tokens, in which a token attends only to its own text."""

import dataclasses
import functools
import math
from typing import Literal, NamedTuple

import jax
import jax.numpy as jnp

from semix_jax.data.tokenization.packing import NO_TEXT, Packing
from semix_jax.encoders.layers.dropout import DropoutKey

Kernel = Literal["cudnn", "xla"]
"""An implementation of `jax.nn.dot_product_attention`. None of them offers dropout."""


class _TokenIndex(NamedTuple):
    """[rows, n] arrays that say which text, and which position, each query or key has."""

    ranks: jax.Array
    positions: jax.Array


@dataclasses.dataclass(frozen=True)
class Attention:
    """The methods take [tokens, width] keys and values, and a bias or None.

    The bias, [heads, length, length], must depend only on the distance between two tokens. A
    `window` is the greatest distance at which they see each other.
    """

    heads: int
    dropout: float
    kernel: Kernel | None
    precision: str | None

    def within_texts(
        self,
        queries: jax.Array,
        keys: jax.Array,
        values: jax.Array,
        packing: Packing,
        bias: jax.Array | None,
        dropout_key: DropoutKey,
        window: int | None = None,
    ) -> jax.Array:
        """Takes a query for each token, and attends in rows that each hold several texts."""
        queries, keys, values = (self._split(packing.to_lanes(x)) for x in (queries, keys, values))
        index = _TokenIndex(packing.lanes.ranks, packing.lanes.positions)
        if self.kernel and bias is None and (dropout_key.seeds is None or not self.dropout):
            # cuDNN's rule for vmap needs a mask for each head.
            mask = jnp.repeat(_visible(index, index, window), self.heads, axis=1)
            context = jax.nn.dot_product_attention(
                queries, keys, values, mask=mask, implementation=self.kernel
            )
        else:
            context = self._attend(queries, keys, values, index, index, bias, dropout_key, window)
        return packing.from_lanes(context.reshape(*context.shape[:2], -1))

    def from_first_tokens(
        self,
        queries: jax.Array,
        keys: jax.Array,
        values: jax.Array,
        packing: Packing,
        bias: jax.Array | None,
        dropout_key: DropoutKey,
        window: int | None = None,
    ) -> jax.Array:
        """Takes a query for each text. They are few, so a whole shard is one masked row."""
        ranks = jnp.where(packing.positions < packing.length, packing.ranks[packing.slots], NO_TEXT)
        key_index = _TokenIndex(packing.by_shard(ranks), packing.by_shard(packing.positions))
        own_ranks = packing.by_shard(packing.ranks)
        if bias is not None:
            bias = bias[:, 0].at[:, key_index.positions].get(mode="clip")
            bias = bias.swapaxes(0, 1)[:, :, None]
        queries, keys, values = (self._split(packing.by_shard(x)) for x in (queries, keys, values))
        query_index = _TokenIndex(own_ranks, jnp.zeros_like(own_ranks))
        context = self._attend(
            queries, keys, values, query_index, key_index, bias, dropout_key, window
        )
        return context.reshape(len(packing.ranks), -1)

    def _attend(
        self,
        queries: jax.Array,
        keys: jax.Array,
        values: jax.Array,
        query_index: _TokenIndex,
        key_index: _TokenIndex,
        bias: jax.Array | None,
        dropout_key: DropoutKey,
        window: int | None,
    ) -> jax.Array:
        queries, keys, values = (x.swapaxes(1, 2) for x in (queries, keys, values))
        einsum = functools.partial(jnp.einsum, precision=self.precision)
        scores = einsum("bhqd,bhkd->bhqk", queries, keys, preferred_element_type=jnp.float32)
        scores = scores / math.sqrt(queries.shape[-1]) + (0 if bias is None else bias)
        weights = jax.nn.softmax(jnp.where(_visible(query_index, key_index, window), scores, -1e30))
        by_query = (
            dropout_key.fold(query_index.ranks[:, None])
            .fold(jnp.arange(self.heads)[:, None])
            .fold(query_index.positions[:, None])
        )
        weights = by_query.dropout(weights, self.dropout, key_index.positions[:, None, None])
        return einsum("bhqk,bhkd->bqhd", weights.astype(values.dtype), values)

    def _split(self, values: jax.Array) -> jax.Array:
        """[rows, n, width] to [rows, n, heads, width / heads]."""
        return values.reshape(*values.shape[:2], self.heads, -1)


def _visible(queries: _TokenIndex, keys: _TokenIndex, window: int | None) -> jax.Array:
    """Returns a [rows, 1, queries, keys] mask."""
    same_text = queries.ranks[:, None, :, None] == keys.ranks[:, None, None]
    if window is None:
        return same_text
    distances = jnp.abs(queries.positions[:, None, :, None] - keys.positions[:, None, None])
    return same_text & (distances <= window)
