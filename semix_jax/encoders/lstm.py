"""A one-layer LSTM, read at each text's last word."""

import jax
import jax.numpy as jnp
from flax import nnx

from semix_jax.data.packing import Packing
from semix_jax.encoders.words import WordEncoder

_UNITS = 100


class LSTM(WordEncoder):
    """The gates are ordered input, forget, candidate, output."""

    def __init__(self, table: nnx.Variable, rngs: nnx.Rngs):
        super().__init__(table, _UNITS)
        self.from_word = nnx.Linear(table.shape[1], 4 * _UNITS, rngs=rngs)
        self.from_word.bias = nnx.Param(jnp.repeat(jnp.array([0.0, 1.0, 0.0, 0.0]), _UNITS))
        self.from_state = nnx.Linear(
            _UNITS, 4 * _UNITS, use_bias=False, kernel_init=nnx.initializers.orthogonal(), rngs=rngs
        )

    def read(self, hidden: jax.Array, packing: Packing) -> jax.Array:
        def advance(
            carry: tuple[jax.Array, jax.Array], word: tuple[jax.Array, jax.Array]
        ) -> tuple[tuple[jax.Array, jax.Array], None]:
            (cell, state), (drive, is_word) = carry, word
            admit, keep, candidate, emit = jnp.split(drive + self.from_state(state), 4, axis=-1)
            cell = jax.nn.sigmoid(keep) * cell + jax.nn.sigmoid(admit) * jnp.tanh(candidate)
            state = jnp.where(is_word[:, None], jax.nn.sigmoid(emit) * jnp.tanh(cell), state)
            return (cell, state), None

        # The words' part of the gates needs no order, so it is one product on real tokens.
        drives = packing.to_texts(self.from_word(hidden)).swapaxes(0, 1)
        zeros = jnp.zeros((len(packing.lengths), _UNITS))
        (_, state), _ = jax.lax.scan(advance, (zeros, zeros), (drives, packing.mask.T))
        return state
