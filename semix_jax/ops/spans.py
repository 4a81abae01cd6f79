"""Swapping spans of tokens by saliency, as SSMix does (Yoon et al. 2021)."""

import chex
import jax
import jax.numpy as jnp
from jax.typing import ArrayLike


def _best_window(scores: jax.Array, allowed: jax.Array, size: jax.Array) -> jax.Array:
    """Returns the start of the first window of allowed tokens with the highest total."""
    offsets = jnp.arange(len(scores)) - jnp.arange(len(scores))[:, None]
    windows = (offsets >= 0) & (offsets < size) & allowed
    totals = jnp.sum(jnp.where(windows, scores, 0), axis=-1)
    return jnp.argmax(jnp.where(jnp.sum(windows, axis=-1) == size, totals, -jnp.inf))


@jax.jit
def swap_salient_span(
    ids: jax.Array, saliency: jax.Array, allowed: jax.Array, ratio: ArrayLike
) -> tuple[jax.Array, jax.Array]:
    """Replaces the anchor's least salient window by the partner's most salient one.

    For n allowed tokens in the anchor, a window has m = max(floor(ratio n), 1) tokens.

    Args:
        ids: [2, length] token ids of the anchor, then of the partner.
        saliency: [2, length] how much each token matters.
        allowed: [2, length] true on the contiguous tokens of each text that may be swapped.
        ratio: the window's length, as a fraction of the anchor's allowed tokens.

    Returns:
        The anchor's new [length] ids, and m; or the old ids and 0 if a text is too short.
    """
    chex.assert_shape([ids, saliency, allowed], (2, None))
    chex.assert_equal_shape([ids, saliency, allowed])
    counts = jnp.sum(allowed, axis=-1)
    # The 1e-4 keeps a product such as 0.7 * 10 from rounding down to 6.
    size = jnp.maximum(jnp.floor(ratio * counts[0] + 1e-4).astype(int), 1)
    size = jnp.where(jnp.min(counts) >= size, size, 0)
    target = _best_window(-saliency[0], allowed[0], size)
    source = _best_window(saliency[1], allowed[1], size)
    offsets = jnp.arange(ids.shape[1]) - target
    donated = jnp.take(ids[1], source + offsets, mode="clip")
    return jnp.where((offsets >= 0) & (offsets < size), donated, ids[0]), size
