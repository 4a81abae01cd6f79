"""The arithmetic that a train step cannot do without, and the rate of a plain matmul."""

import time

import jax
import jax.numpy as jnp
import numpy as np

from semix_jax.encoders.layers.blocks import Spec
from semix_jax.training.objective import Inputs


def useful(spec: Spec, inputs: Inputs, mixes: bool) -> float:
    """Counts the matmuls' operations on real tokens: for plain training, or for TMix + SE."""
    lengths, mixtures = inputs.batch.texts.packing.lengths, inputs.batch.mixtures
    originals = _forward(spec, lengths, spec.depth)
    if not mixes:
        return 3 * originals  # The backward pass costs twice the forward.
    mixed = _forward(spec, mixtures.texts.packing.lengths, spec.depth - int(mixtures.layer))
    return 3 * (originals + mixed) + originals  # The smoother's pass has no gradient.


def _forward(spec: Spec, lengths: np.ndarray, layers: int) -> float:
    """The last of the layers needs keys and values for all tokens, and the rest for the first."""
    width, lengths = spec.width, lengths.astype(float)
    for_key, for_query = 4 * width**2, 4 * width**2 + 4 * width * spec.mlp_width
    whole = (for_key + for_query) * lengths.sum() + 4 * width * np.square(lengths).sum()
    last = (for_key + 4 * width) * lengths.sum() + for_query * np.count_nonzero(lengths)
    return (layers - 1) * whole + last if layers else 0.0


class Matmul:
    """Is timed in short bursts between updates, since a shared machine's speed drifts."""

    def __init__(self, dtype: str):
        on_cpu = jax.default_backend() == "cpu"
        rows, inner, columns, self._repeats = (1024, 768, 3072, 4) if on_cpu else (*[8192] * 3, 50)
        left, right = jax.random.split(jax.random.key(0))
        self._left = jax.random.normal(left, (rows, inner), dtype)
        self._right = jax.random.normal(right, (inner, columns), dtype)
        self._size, self._rates = 2 * rows * inner * columns, []
        jnp.matmul(self._left, self._right).block_until_ready()

    def sample(self) -> float:
        """Returns the seconds that it took."""
        started = time.perf_counter()
        for _ in range(self._repeats):
            product = jnp.matmul(self._left, self._right)
        product.block_until_ready()
        seconds = time.perf_counter() - started
        self._rates.append(self._repeats * self._size / seconds)
        return seconds

    @property
    def rate(self) -> float:
        return float(np.median(self._rates))
