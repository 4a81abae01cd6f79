"""Kim's (2014) convolutional sentence encoder."""

import jax
import jax.numpy as jnp
from flax import nnx

from semix_jax.data.tokenization.packing import Packing
from semix_jax.encoders.word_level.words import WordEncoder

_WIDTHS = (3, 4, 5)
_MAPS = 100


class Filters(nnx.Module):
    """A zero-padded convolution of one width, with ReLU and max-pooling over time."""

    def __init__(self, width: int, channels: int, rngs: nnx.Rngs):
        init = nnx.initializers.variance_scaling(1 / 3, "fan_in", "uniform")
        self.kernel = nnx.Param(init(rngs(), (width, channels, _MAPS)))
        self.bias = nnx.Param(jnp.zeros(_MAPS))

    def __call__(self, words: jax.Array, packing: Packing) -> jax.Array:
        # Each kernel position is multiplied with the packed tokens, and the products are shifted
        # and summed. Windows start either at a word or in the zeros before the text.
        width, channels, _ = self.kernel.shape
        kernel = self.kernel[...].swapaxes(0, 1).reshape(channels, -1)
        products = jnp.matmul(words, kernel, precision="highest")
        taps = list(enumerate(jnp.split(products, width, axis=1)))
        sums = sum((packing.ahead(tap, at) for at, tap in taps[1:]), taps[0][1])
        at_words = packing.to_texts(sums)
        before_text = sum(
            jnp.pad(packing.to_texts(tap, at), ((0, 0), (width - 1 - at, 0), (0, 0)))
            for at, tap in taps[1:]
        )
        # A window of zeros always takes part, so that the amount of padding changes nothing.
        maxima = [jnp.max(windows, axis=1, initial=0) for windows in (at_words, before_text)]
        return jax.nn.relu(jnp.maximum(*maxima) + self.bias[...])


class CNN(WordEncoder):
    def __init__(self, table: nnx.Variable, rngs: nnx.Rngs):
        super().__init__(table, len(_WIDTHS) * _MAPS)
        self.filters = nnx.List([Filters(width, table.shape[1], rngs) for width in _WIDTHS])

    def read(self, hidden: jax.Array, packing: Packing) -> jax.Array:
        return jnp.concatenate([filters(hidden, packing) for filters in self.filters], axis=-1)
