"""ModernBERT's block (Warner et al. 2024, arXiv:2412.13663)."""

import dataclasses
from collections.abc import Callable

import jax
import jax.numpy as jnp
import numpy as np
from flax import nnx

from semix_jax.encoders.layers.blocks import ACTIVATIONS, Block, Spec, Tokens, layer_norm, linear
from semix_jax.encoders.layers.dropout import DropoutKey


@dataclasses.dataclass(frozen=True, kw_only=True)
class ModernSpec(Spec):
    windows: tuple[int | None, ...]  # For each layer, how far a token sees each way, if not all.
    rotary_bases: tuple[float, ...]  # For each layer.
    attention_bias: bool
    mlp_bias: bool


class ModernBlock(Block):
    """Attention with rotary positions, then a gated MLP, each on normalised states."""

    def __init__(self, spec: ModernSpec, index: int, rngs: nnx.Rngs):
        super().__init__(spec, index, rngs)
        self.window, self.rotary_base = spec.windows[index], spec.rotary_bases[index]
        # The first block's input is normalised already.
        self.attention_norm = nnx.data(layer_norm(spec, rngs) if index else None)
        self.query_key_value = linear(spec, spec.width, 3 * spec.width, rngs, spec.attention_bias)
        self.output = linear(spec, spec.width, spec.width, rngs, spec.attention_bias)
        self.mlp_norm = layer_norm(spec, rngs)
        self.up = linear(spec, spec.width, 2 * spec.mlp_width, rngs, spec.mlp_bias)
        self.down = linear(spec, spec.mlp_width, spec.width, rngs, spec.mlp_bias)
        self.final_norm = nnx.data(layer_norm(spec, rngs) if index == spec.depth - 1 else None)

    def forward(
        self, targets: Tokens, sources: Tokens, attend: Callable[..., jax.Array], key: DropoutKey
    ) -> jax.Array:
        spec, (queries, keys, values) = self.spec, self._project(sources)
        if targets.states is not sources.states:
            queries, _, _ = self._project(targets)
        update = self.output(attend(queries, keys, values, window=self.window))
        states = targets.states + key.fold(0).dropout(update, spec.attention_dropout)
        inner, gate = jnp.split(self.up(self.mlp_norm(states)), 2, axis=1)
        inner = key.fold(1).dropout(ACTIVATIONS[spec.activation](inner) * gate, spec.dropout)
        states += self.down(inner)
        return states if self.final_norm is None else self.final_norm(states)

    def _project(self, tokens: Tokens) -> tuple[jax.Array, jax.Array, jax.Array]:
        states, positions = tokens
        states = states if self.attention_norm is None else self.attention_norm(states)
        queries, keys, values = jnp.split(self.query_key_value(states), 3, axis=1)
        rotary = positions, self.spec.heads, self.rotary_base
        return rotate(queries, *rotary), rotate(keys, *rotary), values


def rotate(values: jax.Array, positions: jax.Array, heads: int, base: float) -> jax.Array:
    """Turns channels i and i + h of each head of 2h by the angle position / base^(i / h).

    The product of a query and a key then depends only on their distance (Su et al. 2021,
    arXiv:2104.09864).
    """
    tokens, half = values.shape[0], values.shape[1] // heads // 2
    rates = (base ** -(np.arange(half) / half)).astype(np.float32)
    angles = positions.astype(jnp.float32)[:, None, None] * rates
    cos, sin = jnp.cos(angles), jnp.sin(angles)
    first, second = jnp.split(values.reshape(tokens, heads, 2 * half), 2, axis=2)
    turned = jnp.concatenate([first * cos - second * sin, second * cos + first * sin], axis=2)
    return turned.reshape(values.shape).astype(values.dtype)
