"""A one-layer LSTM, whose sentence vector is its state after the last word."""

import functools

import jax
import jax.numpy as jnp
from flax import nnx

from semix_jax.data.tokenization.packing import Packing
from semix_jax.encoders.word_level.words import WordEncoder

_UNITS = 100


class LSTM(WordEncoder):
    """The gates are ordered input, forget, candidate, output."""

    def __init__(self, table: nnx.Variable, rngs: nnx.Rngs):
        super().__init__(table, _UNITS)
        linear = functools.partial(nnx.Linear, precision="highest", rngs=rngs)
        self.from_word = linear(table.shape[1], 4 * _UNITS)
        self.from_word.bias = nnx.Param(jnp.repeat(jnp.array([0.0, 1.0, 0.0, 0.0]), _UNITS))
        self.from_state = linear(
            _UNITS, 4 * _UNITS, use_bias=False, kernel_init=nnx.initializers.orthogonal()
        )

    def read(self, hidden: jax.Array, packing: Packing) -> jax.Array:
        def step(
            carry: tuple[jax.Array, jax.Array], word: tuple[jax.Array, jax.Array]
        ) -> tuple[tuple[jax.Array, jax.Array], None]:
            (cell, state), (inputs, is_word) = carry, word
            i, f, g, o = jnp.split(inputs + self.from_state(state), 4, axis=-1)
            cell = jax.nn.sigmoid(f) * cell + jax.nn.sigmoid(i) * jnp.tanh(g)
            state = jnp.where(is_word[:, None], jax.nn.sigmoid(o) * jnp.tanh(cell), state)
            return (cell, state), None

        # The input projection is not recurrent, so it is one matmul on the packed tokens.
        projected = packing.to_texts(self.from_word(hidden)).swapaxes(0, 1)
        zeros = jnp.zeros((len(packing.lengths), _UNITS))
        (_, state), _ = jax.lax.scan(step, (zeros, zeros), (projected, packing.mask.T))
        return state
