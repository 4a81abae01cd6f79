import chex
import jax
import jax.numpy as jnp
import numpy as np

from semix_jax.ops.hyperbolic import distances, draw_far_partners, to_ball

POINTS = jnp.array([[0.0, 0.0], [0.5, 0.0], [0.0, 0.5], [-0.8, 0.0]])


class HyperbolicTest(chex.TestCase):
    @chex.variants(with_jit=True, without_jit=True)
    def test_distances(self):
        measure = self.variant(distances)
        np.testing.assert_allclose(measure(POINTS[0], POINTS)[1:], np.log([3, 3, 9]), atol=1e-4)
        np.testing.assert_allclose(measure(POINTS[1], POINTS)[2:], [1.6807, np.log(27)], atol=1e-4)
        np.testing.assert_allclose(measure(POINTS[2], POINTS)[3], 2.7160, atol=1e-4)

    @chex.variants(with_jit=True, without_jit=True)
    def test_long_vectors_stay_inside_the_ball(self):
        points = self.variant(to_ball)(jnp.array([[0.0, 200.0], [100.0, 0.0], [0.0, 0.0]]))
        np.testing.assert_allclose(points, [[0, np.tanh(1)], [np.tanh(0.5), 0], [0, 0]], atol=1e-6)

    def test_partners_are_drawn_evenly_from_the_far_points(self):
        keys = jax.random.split(jax.random.key(0), 400)
        partners, shares = jax.vmap(lambda key: draw_far_partners(POINTS, key, block=3))(keys)
        np.testing.assert_array_equal(partners[:, :3], 3)
        np.testing.assert_allclose(np.bincount(partners[:, 3]) / 400, [0, 0.5, 0.5], atol=0.08)
        np.testing.assert_allclose(shares[0, :3], [2 / 3, 1, 0.8241], atol=1e-4)  # Over ln 27.

    def test_a_lone_point_stays_unmixed(self):
        partners, shares = draw_far_partners(POINTS[:1], jax.random.key(0))
        self.assertEqual((partners.tolist(), shares.tolist()), ([0], [1.0]))

    def test_holds_no_square_matrix(self):
        rows = 50_000
        points = jax.ShapeDtypeStruct((rows, 8), "float32")
        compiled = draw_far_partners.lower(points, jax.random.key(0)).compile()
        self.assertLess(compiled.memory_analysis().temp_size_in_bytes, rows**2 / 10)
