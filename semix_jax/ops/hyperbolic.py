"""Distances in the Poincare ball, as DMix uses them (Sawhney et al. 2022)."""

import functools

import chex
import jax
import jax.numpy as jnp

from semix_jax.ops.neighbours import normalize


@jax.jit
def to_ball(vectors: jax.Array) -> jax.Array:
    """Maps [n, width] vectors v to tanh(|v|) v / |v|, after scaling the longest to 1.

    Unscaled, tanh would round to 1 in float32 and every distance would be infinite.
    """
    chex.assert_rank(vectors, 2)
    norms = jnp.linalg.norm(vectors, axis=-1, keepdims=True)
    return jnp.tanh(norms / jnp.maximum(jnp.max(norms), 1e-30)) * normalize(vectors)


@jax.jit
def distances(point: jax.Array, points: jax.Array) -> jax.Array:
    """Returns arcosh(1 + 2 |u - v|^2 / ((1 - |u|^2)(1 - |v|^2))) from one u to [n] points v."""
    chex.assert_rank([point, points], [1, 2])
    own, others = jnp.sum(point**2), jnp.sum(points**2, axis=-1)
    # Centring the points first limits cancellation error in the distances of close points.
    centroid = jnp.mean(points, axis=0)
    u, v = point - centroid, points - centroid
    gaps = jnp.sum(u**2) + jnp.sum(v**2, axis=-1) - 2 * jnp.dot(v, u, precision="highest")
    return 2 * jnp.arcsinh(jnp.sqrt(jnp.maximum(gaps, 0) / ((1 - own) * (1 - others))))


@functools.partial(jax.jit, static_argnames="block")
def draw_far_partners(
    points: jax.Array, key: jax.Array, threshold: float = 0.7, block: int = 128
) -> tuple[jax.Array, jax.Array]:
    """Draws a partner for each point, uniformly from the points that are far from it.

    Args:
        points: [n, width] points of the ball.
        key: the random key.
        threshold: a partner is farther than this fraction of the distance to the farthest point.
        block: at most block x n distances are held in memory at a time.

    Returns:
        [n] indices of the partners, and [n] distances to them, divided by the greatest distance
        between any two points. A point that has no far partner gets its own index and 1.
    """
    chex.assert_rank(points, 2)
    indices = jnp.arange(len(points))

    def draw(row: tuple[jax.Array, jax.Array]) -> tuple[jax.Array, jax.Array, jax.Array]:
        index, uniform = row
        away = jnp.where(indices == index, 0, distances(points[index], points))
        seen = jnp.cumsum(away > threshold * jnp.max(away))
        partner = jnp.argmax(seen > jnp.floor(uniform * seen[-1]))
        return jnp.where(seen[-1] > 0, partner, index), away[partner], jnp.max(away)

    uniforms = jax.random.uniform(key, indices.shape)
    partners, away, farthest = jax.lax.map(draw, (indices, uniforms), batch_size=block)
    return partners, jnp.where(partners == indices, 1.0, away / jnp.max(farthest))
