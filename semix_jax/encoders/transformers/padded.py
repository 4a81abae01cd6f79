"""A transformer on a padded batch of any size, which is the form that ONNX takes.

The sizes may be symbolic. Hidden states are [tokens, width], as the blocks expect.
"""

import functools
import math
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp

from semix_jax.encoders.checkpoints import saved
from semix_jax.encoders.layers.blocks import Tokens
from semix_jax.encoders.layers.dropout import NO_DROPOUT
from semix_jax.encoders.readouts.readout import Readout
from semix_jax.encoders.transformers.transformer import Transformer

Arrays = Mapping[str, jax.Array]
Function = Callable[[Arrays, Arrays], Arrays]
"""From inputs and weights to outputs, each by name."""


class Padded(NamedTuple):
    """[texts, length] integers, as a tokenizer gives them and transformers names them."""

    input_ids: jax.Array
    token_type_ids: jax.Array
    attention_mask: jax.Array
    special_tokens_mask: jax.Array


def vectors(encoder: Transformer, batch: Padded) -> jax.Array:
    """Returns [texts, width] sentence vectors."""
    spec, readout, (texts, length) = encoder.spec, encoder.spec.readout, batch.input_ids.shape
    positions = jax.lax.broadcasted_iota(jnp.int32, (texts, length), 1).ravel()
    is_real = batch.attention_mask > 0
    words = encoder.words(batch.input_ids.ravel())
    hidden = encoder.embedding_norm(encoder.placed(words, positions, batch.token_type_ids.ravel()))
    bias = jnp.where(is_real, 0.0, -1e30)[:, None, None]
    if (relative := encoder.attention_bias(length)) is not None:
        bias += relative

    @functools.cache
    def bias_within(window: int | None) -> jax.Array:
        if window is None:
            return bias
        queries, keys = (jax.lax.broadcasted_iota(jnp.int32, (length, length), at) for at in (0, 1))
        return bias + jnp.where(jnp.abs(keys - queries) <= window, 0.0, -1e30)

    def attend(
        queries: jax.Array, keys: jax.Array, values: jax.Array, window: int | None = None
    ) -> jax.Array:
        shape = texts, length, spec.heads, spec.width // spec.heads
        queries, values = (x.reshape(shape).transpose(0, 2, 1, 3) for x in (queries, values))
        scores = jnp.matmul(queries, keys.reshape(shape).transpose(0, 2, 3, 1))
        weights = jax.nn.softmax(scores / math.sqrt(shape[-1]) + bias_within(window))
        return jnp.matmul(weights, values).transpose(0, 2, 1, 3).reshape(hidden.shape)

    for block in encoder.blocks:
        tokens = Tokens(hidden, positions)
        hidden = block.forward(tokens, tokens, attend, NO_DROPOUT)

    is_read = is_real
    if readout.mask_id is not None:
        is_read = (batch.input_ids == readout.mask_id) & (batch.special_tokens_mask > 0)
    return encoder.pool(hidden.reshape(texts, length, spec.width), is_read)


def of_saved(config: Mapping[str, Any], readout: Mapping[str, Any]) -> Function:
    """Returns `vectors` for a `SavedEncoder` of that architecture."""
    build = saved.builder(config, Readout.from_json(readout))
    return lambda inputs, weights: {"vectors": vectors(build(weights), Padded(**inputs))}
