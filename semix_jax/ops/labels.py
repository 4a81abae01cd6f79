"""Soft labels: smoothing, mixing and the loss against them."""

import chex
import jax
import jax.numpy as jnp
import optax


@jax.jit
def smooth_uniformly(targets: jax.Array, alpha: float | jax.Array) -> jax.Array:
    """Returns (1 - alpha) y + alpha / C for [batch, C] targets y."""
    chex.assert_rank([targets, alpha], [2, 0])
    return (1.0 - alpha) * targets + alpha / targets.shape[-1]


@jax.jit
def smooth_by_instance(targets: jax.Array, probs: jax.Array, alpha: float | jax.Array) -> jax.Array:
    """Returns (1 - alpha) y + alpha r, the instance-specific smoothing of Zheng et al.

    No gradient reaches r: with one, the loss would reward confidence for its own sake.

    Args:
        targets: [batch, classes] labels y.
        probs: [batch, classes] the model's own predictions r.
        alpha: the weight of r.
    """
    chex.assert_rank([targets, alpha], [2, 0])
    chex.assert_equal_shape([targets, probs])
    return (1.0 - alpha) * targets + alpha * jax.lax.stop_gradient(probs)


@jax.jit
def mix(anchors: jax.Array, partners: jax.Array, shares: jax.Array) -> jax.Array:
    """Returns lambda a + (1 - lambda) b row by row, for labels and hidden states alike.

    Args:
        anchors: [rows, width] values a.
        partners: [rows, width] values b.
        shares: [rows] the anchors' weights lambda.
    """
    chex.assert_rank(anchors, 2)
    chex.assert_equal_shape([anchors, partners])
    chex.assert_shape(shares, anchors.shape[:1])
    return shares[:, None] * anchors + (1.0 - shares[:, None]) * partners


@jax.jit
def soft_cross_entropy(logits: jax.Array, targets: jax.Array, weights: jax.Array) -> jax.Array:
    """Returns the weighted mean over rows of -sum_c t[c] log softmax(z)[c].

    Args:
        logits: [batch, classes] logits z.
        targets: [batch, classes] distributions t.
        weights: [batch] weights, zero for padding rows. If all are zero, so is the loss.
    """
    chex.assert_rank(logits, 2)
    chex.assert_equal_shape([logits, targets])
    chex.assert_shape(weights, logits.shape[:1])
    return _weighted_mean(-jnp.sum(targets * jax.nn.log_softmax(logits), axis=-1), weights)


@jax.jit
def binary_cross_entropy(logits: jax.Array, targets: jax.Array, weights: jax.Array) -> jax.Array:
    """The same for independent labels: a row's loss is the sum of its classes' binary losses."""
    chex.assert_equal_shape([logits, targets])
    chex.assert_shape(weights, logits.shape[:1])
    return _weighted_mean(optax.sigmoid_binary_cross_entropy(logits, targets).sum(-1), weights)


def _weighted_mean(losses: jax.Array, weights: jax.Array) -> jax.Array:
    total = jnp.sum(weights)
    return jnp.sum(weights * losses) / jnp.where(total > 0, total, 1)
