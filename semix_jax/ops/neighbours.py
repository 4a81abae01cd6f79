"""Nearest neighbours by cosine similarity, in memory linear in the number of vectors."""

import functools

import chex
import jax
import jax.numpy as jnp

NO_NEIGHBOUR = -1


@jax.jit
def normalize(vectors: jax.Array) -> jax.Array:
    """Scales each row to unit length. A zero row stays zero, with a finite gradient."""
    squares = jnp.sum(jnp.square(vectors), axis=-1, keepdims=True)
    return vectors * jax.lax.rsqrt(jnp.where(squares > 0, squares, 1))


@functools.partial(jax.jit, static_argnames="block")
def nearest_neighbours(
    queries: jax.Array,
    keys: jax.Array,
    query_sources: jax.Array,
    key_sources: jax.Array,
    block: int = 1024,
) -> jax.Array:
    """Finds each query's most similar key, skipping the keys that share its source example.

    Args:
        queries: [n, width] vectors.
        keys: [m, width] vectors, m > 0.
        query_sources: [n] the id of each query's example. Augmented copies share their source's.
        key_sources: [m] the same for the keys.
        block: at most block x block cosines are held in memory at a time.

    Returns:
        [n] indices into the keys, or `NO_NEIGHBOUR` if none is eligible. Ties go to the first.
    """
    chex.assert_rank([queries, keys], 2)
    chex.assert_equal_shape([queries, keys], dims=1)
    chex.assert_shape([query_sources, key_sources], [queries.shape[:1], keys.shape[:1]])
    size = min(block, len(keys))
    indices = jnp.arange(-(-len(keys) // size) * size).reshape(-1, size)
    # The last block is padded with the last key. Ties go to the first, so this is harmless.
    indices = jnp.minimum(indices, len(keys) - 1)
    blocks = (normalize(keys)[indices], key_sources[indices], indices)

    def search(row: tuple[jax.Array, jax.Array]) -> jax.Array:
        query, source = row

        def keep_best(
            best: tuple[jax.Array, jax.Array], candidates: tuple[jax.Array, jax.Array, jax.Array]
        ) -> tuple[tuple[jax.Array, jax.Array], None]:
            (best_cosine, best_index), (vectors, sources, index) = best, candidates
            cosines = jnp.dot(vectors, query, precision="highest")
            cosines = jnp.where(sources == source, -jnp.inf, cosines)
            top = jnp.max(cosines)
            best_index = jnp.where(top > best_cosine, index[jnp.argmax(cosines)], best_index)
            return (jnp.maximum(top, best_cosine), best_index), None

        nothing = (jnp.float32(-jnp.inf), jnp.int32(NO_NEIGHBOUR))
        (_, best_index), _ = jax.lax.scan(keep_best, nothing, blocks)
        return best_index

    # With a batch size, lax.map vmaps the search over one block of queries at a time.
    return jax.lax.map(search, (normalize(queries), query_sources), batch_size=block)
