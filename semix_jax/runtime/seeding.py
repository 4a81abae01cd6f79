"""Independent random streams from one seed."""

import zlib

import numpy as np


def generator(seed: int, *purpose: str) -> np.random.Generator:
    """Returns a stream that depends on nothing but the seed and what it is drawn for.

    So a change of method leaves a seed's sample, initialisation and first stage alone.
    """
    return np.random.default_rng([seed, *(zlib.crc32(word.encode()) for word in purpose)])


def draw_seed(rng: np.random.Generator) -> np.uint32:
    """Draws a seed for randomness on the device."""
    return rng.integers(2**32, dtype=np.uint32)
