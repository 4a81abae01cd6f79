"""Dropout that depends on what a value is, and not on where it is stored.

A mask is a hash of the step's seed, the text, the position and the channel. Packing, filler
and the number of devices therefore change no result. The hash is a few integer operations,
which fuse into their neighbours; a Threefry draw would cost several times as much.
"""

import jax
import jax.numpy as jnp
from flax import struct
from jax.typing import ArrayLike

from semix_jax.data.packing import Array, Packing


def _scramble(bits: jax.Array) -> jax.Array:
    """A bijection in which each input bit flips half the output (MurmurHash3's constants)."""
    bits = (bits ^ (bits >> 16)) * jnp.uint32(0x85EBCA6B)
    bits = (bits ^ (bits >> 13)) * jnp.uint32(0xC2B2AE35)
    return bits ^ (bits >> 16)


class DropoutKey(struct.PyTreeNode):
    """An array of uint32 seeds, or none, which turns dropout off."""

    seeds: Array | None

    def fold(self, data: ArrayLike) -> "DropoutKey":
        """Derives independent seeds for each value of `data`, with broadcasting."""
        if self.seeds is None:
            return self
        salt = (jnp.asarray(data).astype(jnp.uint32) + 1) * jnp.uint32(0x9E3779B9)
        return DropoutKey(_scramble(self.seeds ^ salt))

    def by_text(self, packing: Packing) -> "DropoutKey":
        """[texts] seeds."""
        return self.fold(packing.ranks)

    def by_token(self, packing: Packing) -> "DropoutKey":
        """[tokens] seeds."""
        return self.fold(packing.ranks[packing.slots]).fold(packing.positions)

    def dropout(self, values: jax.Array, rate: float, channels: Array | None = None) -> jax.Array:
        """Drops entries of [..., channels] values, given [...] seeds. Channels count from 0."""
        if self.seeds is None or rate == 0:
            return values
        channels = jnp.arange(values.shape[-1]) if channels is None else channels
        bits = DropoutKey(self.seeds[..., None]).fold(channels).seeds
        return jnp.where(jnp.uint32(rate * 2**32) <= bits, values / (1 - rate), 0)


NO_DROPOUT = DropoutKey(None)
