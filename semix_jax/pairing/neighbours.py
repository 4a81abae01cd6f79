"""Chooses partners from a set of candidates, by cosine similarity."""

import numpy as np

from semix_jax.ops.neighbours import NO_NEIGHBOUR, nearest_neighbours


def nearest_among(
    anchors: np.ndarray,
    candidates: np.ndarray,
    vectors: np.ndarray,
    sources: np.ndarray,
    sign: int = 1,
) -> np.ndarray:
    """Returns each anchor's most similar candidate, or its least similar if `sign` is -1.

    An anchor's augmented copies are not eligible. With no eligible candidate, it gets itself.
    """
    if not len(anchors) or not len(candidates):
        return anchors
    found = np.asarray(
        nearest_neighbours(
            sign * vectors[anchors], vectors[candidates], sources[anchors], sources[candidates]
        )
    )
    return np.where(found == NO_NEIGHBOUR, anchors, candidates[found])
