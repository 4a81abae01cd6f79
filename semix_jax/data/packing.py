"""Texts laid end to end in one flat array, so that no work is spent on padding.

Arrays have a leading axis of tokens, text slots or lanes. Each is cut into equal
shards, one a device, and a text never crosses a shard, so attention needs no traffic.
"""

from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from flax import struct

Array = Any
"""A field of a batch: NumPy's array while the host fills it, and JAX's once it is sent."""


NO_TEXT = -1  # The rank of filler.


class Lanes(struct.PyTreeNode):
    """The tokens again, in rows that each hold several whole texts. Attention works on these.

    Indices count within their shard. Filler points at the first, and is never read.
    """

    tokens: Array  # [lanes, length] the token in each cell.
    ranks: Array  # [lanes, length] its text's place in the batch, or `NO_TEXT`.
    positions: Array  # [lanes, length] its place in that text.
    cells: Array  # [tokens] the cell of each token.


class Packing(struct.PyTreeNode):
    """Where each text lies among the tokens."""

    starts: Array  # [texts] index of the first token.
    lengths: Array  # [texts] 0 for an empty slot.
    ranks: Array  # [texts] the text's place in its batch, whatever its slot.
    slots: Array  # [tokens] the text that each token belongs to.
    positions: Array  # [tokens] place within the text; `length` for filler.
    lanes: Lanes
    length: int = struct.field(pytree_node=False)
    shards: int = struct.field(pytree_node=False)

    @property
    def mask(self) -> jax.Array:
        """[texts, length], true at real tokens."""
        return jnp.arange(self.length) < self.lengths[:, None]

    def to_texts(self, values: jax.Array, length: int | None = None) -> jax.Array:
        """[tokens, ...] to [texts, length, ...], with zeros past each text's end."""
        positions = jnp.arange(length or self.length)
        return self._take(
            values, self.starts[:, None] + positions, positions < self.lengths[:, None]
        )

    def ahead(self, values: jax.Array, steps: int) -> jax.Array:
        """Gives each token the value so many further on, or zeros past its text's end."""
        is_inside = self.positions + steps < self.lengths[self.slots]
        return self._take(values, jnp.arange(len(values)) + steps, is_inside)

    def to_tokens(self, values: jax.Array) -> jax.Array:
        """[texts, n, ...] to [tokens, ...], with zeros for filler and from position n on."""
        width = values.shape[1]
        flat = values.reshape(-1, *values.shape[2:])
        return self._take(flat, self.slots * width + self.positions, self.positions < width)

    def to_lanes(self, values: jax.Array) -> jax.Array:
        """[tokens, ...] to [lanes, length, ...]."""
        return self._gather(values, self.lanes.tokens, "clip")

    def from_lanes(self, values: jax.Array) -> jax.Array:
        """[lanes, length, ...] to [tokens, ...]."""
        return self._gather(values.reshape(-1, *values.shape[2:]), self.lanes.cells, "clip")

    def by_shard(self, values: jax.Array) -> jax.Array:
        """[shards * n, ...] to [shards, n, ...]."""
        return values.reshape(self.shards, len(values) // self.shards, *values.shape[1:])

    def first_tokens(self, values: jax.Array) -> jax.Array:
        """[tokens, ...] to [texts, ...]."""
        return self._take(values, self.starts, self.lengths > 0)

    def of_first_tokens(self) -> "Packing":
        """The packing of what `first_tokens` returns."""
        slots = jnp.arange(len(self.lengths))
        lengths = jnp.minimum(self.lengths, 1)
        return self.replace(
            starts=slots, lengths=lengths, slots=slots, positions=1 - lengths, length=1
        )

    def lead_with(self, values: jax.Array, chosen: jax.Array) -> jax.Array:
        """Swaps each text's first token with the first of its `chosen` ones."""
        leader, positions = jnp.argmax(self.to_texts(chosen), axis=1)[self.slots], self.positions
        sources = jnp.select([positions == 0, positions == leader], [leader, 0], positions)
        return self._take(values, self.starts[self.slots] + sources, positions < self.length)

    def tokens_at(self, values: jax.Array, slots: jax.Array, positions: jax.Array) -> jax.Array:
        """Picks tokens from any shard by text and position, with zeros past a text's end."""
        index = jnp.where(
            positions < self.lengths[slots], self.starts[slots] + positions, len(values)
        )
        return jnp.take(values, index, axis=0, mode="fill", fill_value=0)

    def _take(self, values: jax.Array, index: jax.Array, valid: jax.Array) -> jax.Array:
        size = len(values) // self.shards
        return self._gather(values, jnp.where(valid, jax.lax.rem(index, size), size), "fill")

    def _gather(self, values: jax.Array, local: jax.Array, mode: str) -> jax.Array:
        """Gathers shard by shard, which shows the compiler that nothing need move."""
        taken = jax.vmap(lambda rows, at: jnp.take(rows, at, axis=0, mode=mode, fill_value=0))(
            self.by_shard(values), local.reshape(self.shards, -1)
        )
        return taken.reshape(*local.shape, *values.shape[1:])


class Texts(struct.PyTreeNode):
    """Packed tokens. See `tokens.TOKEN` for the fields."""

    ids: Array
    segments: Array
    sentences: Array
    packing: Packing

    def in_slots(self, values: np.ndarray, slots: np.ndarray) -> Array:
        """Lines up one value a text with these texts' slots, and zeros with the empty ones."""
        dtype = jax.dtypes.canonicalize_dtype(values.dtype)
        placed = np.zeros(len(self.packing.lengths), dtype)
        placed[slots] = values
        return placed
