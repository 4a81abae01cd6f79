"""Independent random streams from one seed."""

import zlib

import numpy as np


def generator(seed: int, *purpose: str) -> np.random.Generator:
    """Returns a generator that depends only on the seed and the named purpose.

    Changing the method therefore does not change a seed's sample, initialisation or first stage.
    """
    return np.random.default_rng([seed, *(zlib.crc32(word.encode()) for word in purpose)])


def draw_seed(rng: np.random.Generator) -> np.uint32:
    """Draws a seed for randomness on the device."""
    return rng.integers(2**32, dtype=np.uint32)
