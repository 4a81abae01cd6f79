"""Dropout whose masks do not depend on how a batch is packed or sharded.

A mask is a hash of the step's seed, the text, the position and the channel, so padding and the
number of devices change no result. The hash is a few integer operations, which XLA fuses with
the operations around them; drawing from `jax.random` would cost several times as much.
"""

import jax
import jax.numpy as jnp
from flax import struct
from jax.typing import ArrayLike

from semix_jax.data.tokenization.packing import Array, Packing


def _hash(bits: jax.Array) -> jax.Array:
    """MurmurHash3's finaliser: a bijection in which each input bit affects every output bit."""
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
        return DropoutKey(_hash(self.seeds ^ salt))

    def by_text(self, packing: Packing) -> "DropoutKey":
        """Derives a seed for each text."""
        return self.fold(packing.ranks)

    def by_token(self, packing: Packing) -> "DropoutKey":
        """Derives a seed for each token."""
        return self.fold(packing.ranks[packing.slots]).fold(packing.positions)

    def stored(self) -> "DropoutKey":
        """Keeps a CPU's compiler from fusing the seeds' derivation into whatever reads them.

        Each layer's number would otherwise be a constant in its kernels, and no two layers could
        share their compiled code.
        """
        barrier = jax.lax.optimization_barrier
        return jax.lax.platform_dependent(self, cpu=barrier, default=lambda key: key)

    def dropout(self, values: jax.Array, rate: float, channels: Array | None = None) -> jax.Array:
        """Applies dropout to [..., n] values, given [...] seeds. `channels` numbers the n."""
        if self.seeds is None or rate == 0:
            return values
        channels = jnp.arange(values.shape[-1]) if channels is None else channels
        bits = DropoutKey(self.seeds[..., None]).stored().fold(channels).seeds
        return jnp.where(jnp.uint32(rate * 2**32) <= bits, values / (1 - rate), 0)


NO_DROPOUT = DropoutKey(None)
