"""How hard each example is, and the split into easy and hard."""

import chex
import jax
import jax.numpy as jnp


@jax.jit
def margin(scores: jax.Array, labels: jax.Array) -> jax.Array:
    """Returns s[y] - max_{c != y} s[c], the lead of the true class over its best rival.

    Args:
        scores: [batch, classes] logits or probabilities s, for two or more classes.
        labels: [batch] class ids y.
    """
    chex.assert_rank(scores, 2)
    chex.assert_shape(labels, scores.shape[:1])
    chex.assert_type([scores, labels], [float, int])
    is_label = jax.nn.one_hot(labels, scores.shape[-1], dtype=bool)
    own = jnp.sum(scores, axis=-1, where=is_label)
    return own - jnp.max(scores, axis=-1, where=~is_label, initial=-jnp.inf)


@jax.jit
def difficulty(probs: jax.Array, labels: jax.Array) -> jax.Array:
    """Returns d = 1 - margin(p, y), after Zheng et al. (2023), arXiv:2305.13547.

    0 is surely right, 1 is a tie and 2 is surely wrong.
    """
    return 1.0 - margin(probs, labels)


@jax.jit
def median_split(difficulties: jax.Array) -> tuple[jax.Array, jax.Array]:
    """Returns the median and the [batch] mask of easy examples. Ties are easy."""
    chex.assert_rank(difficulties, 1)
    chex.assert_type(difficulties, float)
    # The midpoint of two close values can round up to the upper one, which must stay hard.
    lower_middle = jnp.quantile(difficulties, 0.5, method="lower")
    return jnp.median(difficulties), difficulties <= lower_middle


@jax.jit
def stratified_split(difficulties: jax.Array, strata: jax.Array) -> jax.Array:
    """Returns the [batch] mask of the easier half of each stratum.

    Ties go by position, so a stratum of two or more is always in both halves. The middle
    examples of odd strata are shared out by difficulty, so the halves differ by at most one.
    """
    chex.assert_rank(difficulties, 1)
    chex.assert_equal_shape([difficulties, strata])
    chex.assert_type([difficulties, strata], [float, int])
    place, ordered = jnp.argsort(jnp.lexsort((difficulties, strata))), jnp.sort(strata)
    start, end = (jnp.searchsorted(ordered, strata, side=side) for side in ("left", "right"))
    past_middle = 2 * place - (start + end - 1)
    return jnp.argsort(jnp.lexsort((difficulties, past_middle))) < (len(strata) + 1) // 2
