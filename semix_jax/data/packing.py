"""Texts laid end to end in one flat array, so that no work is spent on padding.

Arrays have a leading axis of tokens or of text slots. Either axis is cut into equal
shards, one a device, and a text never crosses a shard, so attention needs no traffic.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from flax import struct

from semix_jax.data.tokens import TOKEN

Array = Any
"""A field of a batch: NumPy's array while the host fills it, and JAX's once it is sent."""


class Capacity(NamedTuple):
    """The room in one shard. Every distinct capacity costs a compilation."""

    tokens: int
    texts: int
    length: int


# Smaller shapes would save less time than it takes to compile them.
MIN_TOKENS, MIN_LENGTH = 64, 16


class Packing(struct.PyTreeNode):
    """Where each text lies among the tokens."""

    starts: Array  # [texts] index of the first token.
    lengths: Array  # [texts] 0 for an empty slot.
    ranks: Array  # [texts] the text's place in its batch, whatever its slot.
    slots: Array  # [tokens] the text that each token belongs to.
    positions: Array  # [tokens] place within the text; `length` for filler.
    length: int = struct.field(pytree_node=False)
    shards: int = struct.field(pytree_node=False)

    @property
    def mask(self) -> jax.Array:
        """[texts, length], true at real tokens."""
        return jnp.arange(self.length) < self.lengths[:, None]

    def to_texts(self, values: jax.Array) -> jax.Array:
        """[tokens, ...] to [texts, length, ...], with zeros past each text's end."""
        return self._take(values, self.starts[:, None] + jnp.arange(self.length), self.mask)

    def to_tokens(self, values: jax.Array) -> jax.Array:
        """[texts, n, ...] to [tokens, ...], with zeros for filler and from position n on."""
        width = values.shape[1]
        flat = values.reshape(-1, *values.shape[2:])
        return self._take(flat, self.slots * width + self.positions, self.positions < width)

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
        """Gathers shard by shard, which shows the compiler that nothing need move."""
        size = len(values) // self.shards
        local = jnp.where(valid, jax.lax.rem(index, size), size).reshape(self.shards, -1)
        taken = jax.vmap(lambda rows, at: jnp.take(rows, at, axis=0, mode="fill", fill_value=0))(
            values.reshape(self.shards, size, *values.shape[1:]), local
        )
        return taken.reshape(*index.shape, *values.shape[1:])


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


def bucket(size: int) -> int:
    """Rounds up to one of four sizes an octave, which wastes a tenth on average."""
    step = 1 << max((size - 1).bit_length() - 3, 0)
    return max(-(-size // step) * step, 1)


def power_of_two(size: int) -> int:
    return 1 << max(size - 1, 0).bit_length()


class Layout:
    """Deals tokenised texts to shards, longest first, each to the lightest shard."""

    def __init__(self, tokens: Sequence[np.ndarray], shards: int):
        self._tokens = tokens
        self._shards: list[list[int]] = [[] for _ in range(shards)]
        most_texts = bucket(-(-len(tokens) // shards))
        loads = np.zeros(shards, int)
        for rank in sorted(range(len(tokens)), key=lambda rank: -len(tokens[rank])):
            has_room = [len(ranks) < most_texts for ranks in self._shards]
            shard = np.argmin(np.where(has_room, loads, np.inf))
            self._shards[shard].append(rank)
            loads[shard] += len(tokens[rank])
        self.longest = max([MIN_LENGTH, *map(len, tokens)])
        self.needs = Capacity(
            tokens=bucket(max(int(loads.max()), MIN_TOKENS)),
            texts=most_texts,
            length=power_of_two(self.longest),
        )

    def pack(self, capacity: Capacity) -> tuple[Texts, np.ndarray]:
        """Returns the packed texts, and the slot of each text in the order given."""
        shards = len(self._shards)
        flat = np.zeros(shards * capacity.tokens, TOKEN)
        token_slots = np.repeat(np.arange(shards, dtype=np.int32) * capacity.texts, capacity.tokens)
        positions = np.full(len(flat), capacity.length, np.int32)
        starts, lengths, ranks = np.zeros((3, shards * capacity.texts), np.int32)
        text_slots = np.zeros(len(self._tokens), np.int32)
        for shard, members in enumerate(self._shards):
            start = shard * capacity.tokens
            for slot, rank in enumerate(members, shard * capacity.texts):
                length = len(self._tokens[rank])
                span = slice(start, start + length)
                flat[span] = self._tokens[rank]
                token_slots[span], positions[span] = slot, np.arange(length)
                starts[slot], lengths[slot], ranks[slot] = start, length, rank
                text_slots[rank] = slot
                start += length
        arrays = (starts, lengths, ranks, token_slots, positions)
        packing = Packing(*arrays, length=capacity.length, shards=shards)
        ids, segments, sentences = (flat[field].astype(np.int32) for field in TOKEN.names or ())
        return Texts(ids, segments, sentences, packing), text_slots


class CapacityPool:
    """Keeps a long run to a handful of compiled shapes.

    The first two shapes fit exactly, because a few-shot stage alternates between two
    batches. Later batches reuse the smallest shape that holds them, or grow the largest.
    """

    _EXACT_SHAPES = 2

    def __init__(self) -> None:
        self._known: list[np.ndarray] = []

    def fit(self, *layouts: Layout) -> list[Capacity]:
        """Returns capacities for layouts that go through one compiled function together."""
        shape = np.array([layout.needs for layout in layouts])
        if len(self._known) >= self._EXACT_SHAPES:
            roomy = [known for known in self._known if (known >= shape).all()]
            shape = min(roomy, key=np.sum) if roomy else np.max([shape, *self._known], axis=0)
        if not any((shape == known).all() for known in self._known):
            self._known.append(shape)
        return [Capacity(*row) for row in shape.tolist()]
