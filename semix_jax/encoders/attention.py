"""Multi-head attention on packed tokens, in which no text sees another."""

import dataclasses
import math
from typing import Literal, NamedTuple

import jax
import jax.numpy as jnp

from semix_jax.data.packing import NO_TEXT, Packing
from semix_jax.encoders.dropout import DropoutKey

Kernel = Literal["cudnn", "xla"]
"""An implementation of `jax.nn.dot_product_attention`. None of them offers dropout."""


class _Places(NamedTuple):
    """[rows, n] arrays that say which token each query or key is."""

    ranks: jax.Array
    positions: jax.Array


@dataclasses.dataclass(frozen=True)
class Attention:
    """Its methods take [tokens, width] keys and values, and any [heads, length, length] bias."""

    heads: int
    dropout: float
    kernel: Kernel | None

    def within_texts(
        self,
        queries: jax.Array,
        keys: jax.Array,
        values: jax.Array,
        packing: Packing,
        bias: jax.Array | None,
        dropout_key: DropoutKey,
    ) -> jax.Array:
        """Takes a query for each token."""
        queries, keys, values = (self._split(packing.to_lanes(x)) for x in (queries, keys, values))
        places = _Places(packing.lanes.ranks, packing.lanes.positions)
        if self.kernel and bias is None and (dropout_key.seeds is None or not self.dropout):
            # cuDNN's rule for vmap needs a mask for each head.
            mask = jnp.repeat(_same_text(places, places), self.heads, axis=1)
            context = jax.nn.dot_product_attention(
                queries, keys, values, mask=mask, implementation=self.kernel
            )
        else:
            context = self._attend(queries, keys, values, places, places, bias, dropout_key)
        return packing.from_lanes(context.reshape(*context.shape[:2], -1))

    def from_first_tokens(
        self,
        queries: jax.Array,
        keys: jax.Array,
        values: jax.Array,
        packing: Packing,
        bias: jax.Array | None,
        dropout_key: DropoutKey,
    ) -> jax.Array:
        """Takes a query for each text. They are few, so a whole shard serves as one lane."""
        ranks = jnp.where(packing.positions < packing.length, packing.ranks[packing.slots], NO_TEXT)
        key_places = _Places(packing.by_shard(ranks), packing.by_shard(packing.positions))
        own_ranks = packing.by_shard(packing.ranks)
        if bias is not None:
            bias = bias[:, 0].at[:, key_places.positions].get(mode="clip")
            bias = bias.swapaxes(0, 1)[:, :, None]
        queries, keys, values = (self._split(packing.by_shard(x)) for x in (queries, keys, values))
        query_places = _Places(own_ranks, jnp.zeros_like(own_ranks))
        context = self._attend(queries, keys, values, query_places, key_places, bias, dropout_key)
        return context.reshape(len(packing.ranks), -1)

    def _attend(
        self,
        queries: jax.Array,
        keys: jax.Array,
        values: jax.Array,
        query_places: _Places,
        key_places: _Places,
        bias: jax.Array | None,
        dropout_key: DropoutKey,
    ) -> jax.Array:
        queries, keys, values = (x.swapaxes(1, 2) for x in (queries, keys, values))
        scores = jnp.einsum("bhqd,bhkd->bhqk", queries, keys, preferred_element_type=jnp.float32)
        scores = scores / math.sqrt(queries.shape[-1]) + (0 if bias is None else bias)
        weights = jax.nn.softmax(jnp.where(_same_text(query_places, key_places), scores, -1e30))
        by_query = (
            dropout_key.fold(query_places.ranks[:, None])
            .fold(jnp.arange(self.heads)[:, None])
            .fold(query_places.positions[:, None])
        )
        weights = by_query.dropout(weights, self.dropout, key_places.positions[:, None, None])
        return jnp.einsum("bhqk,bhkd->bqhd", weights.astype(values.dtype), values)

    def _split(self, values: jax.Array) -> jax.Array:
        """[rows, n, width] to [rows, n, heads, width / heads]."""
        return values.reshape(*values.shape[:2], self.heads, -1)


def _same_text(queries: _Places, keys: _Places) -> jax.Array:
    """[rows, 1, queries, keys]."""
    return queries.ranks[:, None, :, None] == keys.ranks[:, None, None]
