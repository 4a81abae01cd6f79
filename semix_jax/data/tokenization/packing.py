"""Sequence packing: a batch's texts are concatenated, so that each need not be padded.

An array's leading axis counts tokens, *slots* (one for each text, and some spare) or *lanes* (rows
of *cells* that each hold several whole texts, for attention). It is split into equal shards, one
for each device. No text crosses a shard, so attention needs no communication between devices.
"""

from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from flax import struct

Array = Any  # A NumPy array while the host fills a batch, and a JAX array on the device.
NO_TEXT = -1  # A text's rank is its index in the batch before packing. This is padding's.


class Lanes(struct.PyTreeNode):
    """Maps tokens to and from the rows that attention works on, which each hold several texts.

    Indices are relative to their shard. Padding has index 0, and what it gathers is never used.
    """

    tokens: Array  # [lanes, length] index of the token in each cell.
    ranks: Array  # [lanes, length] rank of that token's text, or `NO_TEXT`.
    positions: Array  # [lanes, length] position of that token in its text.
    cells: Array  # [tokens] index of each token's cell.


class Packing(struct.PyTreeNode):
    """Where each text lies among the tokens."""

    starts: Array  # [texts] index of the first token.
    lengths: Array  # [texts] 0 for an empty slot.
    ranks: Array  # [texts] the text's index in the batch before packing.
    slots: Array  # [tokens] slot of the token's text.
    positions: Array  # [tokens] position within the text; `length` for padding.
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
        """Gives each token the value `steps` positions later, or zeros past its text's end."""
        is_inside = self.positions + steps < self.lengths[self.slots]
        return self._take(values, jnp.arange(len(values)) + steps, is_inside)

    def to_tokens(self, values: jax.Array) -> jax.Array:
        """[texts, n, ...] to [tokens, ...], with zeros for padding and from position n on."""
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
        """Swaps each text's first token with its first token at which `chosen` is true."""
        leader, positions = jnp.argmax(self.to_texts(chosen), axis=1)[self.slots], self.positions
        sources = jnp.select([positions == 0, positions == leader], [leader, 0], positions)
        return self._take(values, self.starts[self.slots] + sources, positions < self.length)

    def tokens_at(self, values: jax.Array, slots: jax.Array, positions: jax.Array) -> jax.Array:
        """Gathers tokens from any shard by slot and position, with zeros past a text's end."""
        index = jnp.where(
            positions < self.lengths[slots], self.starts[slots] + positions, len(values)
        )
        return jnp.take(values, index, axis=0, mode="fill", fill_value=0)

    def _take(self, values: jax.Array, index: jax.Array, valid: jax.Array) -> jax.Array:
        size = len(values) // self.shards
        return self._gather(values, jnp.where(valid, jax.lax.rem(index, size), size), "fill")

    def _gather(self, values: jax.Array, local: jax.Array, mode: str) -> jax.Array:
        """Gathers within each shard, so the compiler adds no communication between devices."""
        taken = jax.vmap(lambda rows, at: jnp.take(rows, at, axis=0, mode=mode, fill_value=0))(
            self.by_shard(values), local.reshape(self.shards, -1)
        )
        return taken.reshape(*local.shape, *values.shape[1:])


class Texts(struct.PyTreeNode):
    """A packed batch of tokenised texts. `tokens.TOKEN` describes the per-token fields."""

    ids: Array
    segments: Array
    sentences: Array
    packing: Packing

    def in_slots(self, values: np.ndarray, slots: np.ndarray) -> Array:
        """Puts each text's value in its slot, and zeros in the empty slots."""
        dtype = jax.dtypes.canonicalize_dtype(values.dtype)
        placed = np.zeros((len(self.packing.lengths), *values.shape[1:]), dtype)
        placed[slots] = values
        return placed
