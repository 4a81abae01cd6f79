"""Kim's (2014) convolutional sentence encoder."""

import jax
import jax.numpy as jnp
from flax import nnx

from semix_jax.data.packing import Packing
from semix_jax.encoders.words import WordEncoder

_WIDTHS = (3, 4, 5)
_MAPS = 100


class Filters(nnx.Module):
    """Filters of one width, slid over a text with zeros on both sides; the maximum of each."""

    def __init__(self, width: int, channels: int, rngs: nnx.Rngs):
        init = nnx.initializers.variance_scaling(1 / 3, "fan_in", "uniform")
        self.kernel = nnx.Param(init(rngs(), (width, channels, _MAPS)))
        self.bias = nnx.Param(jnp.zeros(_MAPS))

    def __call__(self, words: jax.Array, packing: Packing) -> jax.Array:
        # Each tap multiplies real tokens only; a window is then a sum of shifted products.
        width, channels, _ = self.kernel.shape
        products = words @ self.kernel[...].swapaxes(0, 1).reshape(channels, -1)
        taps = list(enumerate(jnp.split(products, width, axis=1)))
        sums = sum((packing.ahead(tap, at) for at, tap in taps[1:]), taps[0][1])
        from_words = packing.to_texts(sums)
        from_before = sum(
            jnp.pad(packing.to_texts(tap, at), ((0, 0), (width - 1 - at, 0), (0, 0)))
            for at, tap in taps[1:]
        )
        # There is always an empty window, so that padding changes nothing.
        peaks = [jnp.max(windows, axis=1, initial=0) for windows in (from_words, from_before)]
        return jax.nn.relu(jnp.maximum(*peaks) + self.bias[...])


class CNN(WordEncoder):
    def __init__(self, table: nnx.Variable, rngs: nnx.Rngs):
        super().__init__(table, len(_WIDTHS) * _MAPS)
        self.filters = nnx.List([Filters(width, table.shape[1], rngs) for width in _WIDTHS])

    def read(self, hidden: jax.Array, packing: Packing) -> jax.Array:
        return jnp.concatenate([filters(hidden, packing) for filters in self.filters], axis=-1)
