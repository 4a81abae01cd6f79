import functools

import chex
import jax
import jax.numpy as jnp
import numpy as np
from absl.testing import parameterized

from semix_jax.ops.neighbours import NO_NEIGHBOUR, nearest_neighbours

# Cosines: 01 = 0.8, 02 = 0.6, 03 = 0, 12 = 0.96, 13 = 0.6, 23 = 0.8.
VECTORS = jnp.array([[1.0, 0.0], [4.0, 3.0], [3.0, 4.0], [0.0, 2.0]])


class NeighboursTest(chex.TestCase):
    @chex.variants(with_jit=True, without_jit=True)
    @parameterized.parameters(
        ([0, 1, 2, 3], [1, 2, 1, 2]),
        ([0, 1, 1, 3], [1, 0, 3, 2]),  # 2 is a copy of 1.
        ([0, 0, 0, 0], [NO_NEIGHBOUR] * 4),
    )
    def test_worked_example(self, sources, partners):
        search = self.variant(functools.partial(nearest_neighbours, block=3))
        sources = jnp.array(sources)
        np.testing.assert_array_equal(search(VECTORS, VECTORS, sources, sources), partners)

    def test_equal_cosines_go_to_the_lowest_index_across_blocks(self):
        vectors, sources = jnp.ones((5, 2)), jnp.arange(5)
        found = nearest_neighbours(vectors, vectors, sources, sources, block=2)
        np.testing.assert_array_equal(found, [1, 0, 0, 0, 0])

    def test_blocks_match_the_whole_matrix(self):
        vectors, sources = np.random.default_rng(0).normal(size=(103, 8)), np.arange(103) // 2
        units = vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
        cosines = np.where(sources == sources[:, None], -np.inf, units @ units.T)
        found = nearest_neighbours(vectors, vectors, sources, sources, block=16)
        np.testing.assert_array_equal(found, cosines.argmax(axis=1))

    def test_holds_no_square_matrix(self):
        rows = 50_000
        vectors, sources = jax.ShapeDtypeStruct((rows, 8), "float32"), jnp.arange(rows)
        compiled = nearest_neighbours.lower(vectors, vectors, sources, sources).compile()
        self.assertLess(compiled.memory_analysis().temp_size_in_bytes, rows**2 / 50)
