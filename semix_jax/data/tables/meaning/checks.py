"""`check_order`: a random order of a sheet's rows, whose labelled start is a random sample.

An order is an array with each row's place, from 1. A row that has none has 0.
"""

import numpy as np

from semix_jax.runtime.seeding import generator


def without_repeats(order: np.ndarray) -> np.ndarray:
    """Nothing tells a row from its copy, so neither keeps the place."""
    _, inverse, counts = np.unique(order, return_inverse=True, return_counts=True)
    return np.where(counts[inverse] == 1, order, 0)


def run_length(order: np.ndarray, is_labelled: np.ndarray) -> int:
    """Counts the checks. A missing place ends them: its row may have gone for want of a label."""
    places = np.sort(order[is_labelled & (order > 0)])
    return int(np.sum(places == np.arange(1, len(places) + 1)))


def refreshed(
    order: np.ndarray, is_drawn: np.ndarray, is_labelled: np.ndarray, seed: int
) -> np.ndarray:
    """Returns a random order of the rows that are drawn from, which keeps the order they had.

    New rows take places at random among the old ones. After them, they could never be checks.
    """
    old, new = (np.flatnonzero(is_drawn & has) for has in (order > 0, order == 0))
    if not len(new) and is_labelled[old].all():  # Closing the gaps would make every label a check.
        return np.where(is_drawn, order, 0)
    rng = generator(seed, f"check order of {len(old)} and {len(new)} rows")
    places, fresh = rng.permutation(len(old) + len(new)) + 1, np.zeros_like(order)
    fresh[new] = places[: len(new)]
    fresh[old[np.argsort(order[old])]] = np.sort(places[len(new) :])
    return fresh
