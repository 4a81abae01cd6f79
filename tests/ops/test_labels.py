import chex
import jax
import jax.numpy as jnp
import numpy as np

from semix_jax.ops.labels import mix, smooth_by_instance, smooth_uniformly, soft_cross_entropy

ONE = jnp.ones(1)


class LabelsTest(chex.TestCase):
    @chex.variants(with_jit=True, without_jit=True)
    def test_uniform_smoothing(self):
        smoothed = self.variant(smooth_uniformly)(jnp.eye(4)[:1], 0.1)
        np.testing.assert_allclose(smoothed, [[0.925, 0.025, 0.025, 0.025]], atol=1e-6)

    @chex.variants(with_jit=True, without_jit=True)
    def test_instance_smoothing(self):
        probs = jnp.array([[0.7, 0.2, 0.1], [0.5, 0.3, 0.2]])
        smoothed = self.variant(smooth_by_instance)(jnp.eye(3)[:2], probs, 0.1)
        np.testing.assert_allclose(smoothed, [[0.97, 0.02, 0.01], [0.05, 0.93, 0.02]], atol=1e-6)

    @chex.variants(with_jit=True, without_jit=True)
    def test_instance_smoothing_stops_the_gradient(self):
        def loss(logits):
            targets = smooth_by_instance(jnp.eye(3)[:1], jax.nn.softmax(logits), 0.1)
            return soft_cross_entropy(logits, targets, ONE)

        gradient = self.variant(jax.grad(loss))(jnp.log(jnp.array([[0.7, 0.2, 0.1]])))
        # 0.9 (p - y). With the gradient left in, it would be (-0.3012, 0.1962, 0.1050).
        np.testing.assert_allclose(gradient, [[-0.27, 0.18, 0.09]], atol=1e-6)

    @chex.variants(with_jit=True, without_jit=True)
    def test_mixed_label(self):
        anchor, partner = jnp.array([[0.97, 0.02, 0.01]]), jnp.array([[0.05, 0.93, 0.02]])
        mixed = self.variant(mix)(anchor, partner, 0.8 * ONE)
        np.testing.assert_allclose(mixed, [[0.786, 0.202, 0.012]], atol=1e-6)

    @chex.variants(with_jit=True, without_jit=True)
    def test_soft_cross_entropy_ignores_filler(self):
        logits = jnp.array([[2.0, 1.0, 0.0], [9.0, -9.0, 0.0]])
        targets = jnp.array([[0.786, 0.202, 0.012], [0.0, 1.0, 0.0]])
        loss, gradient = self.variant(jax.value_and_grad(soft_cross_entropy))(
            logits, targets, jnp.array([1.0, 0.0])
        )
        # log(e^2 + e + 1) - (2 * 0.786 + 0.202) = 2.4076 - 1.774; the gradient is p - t.
        np.testing.assert_allclose(loss, 0.6336, atol=1e-4)
        np.testing.assert_allclose(gradient, [[-0.1208, 0.0427, 0.0780], [0, 0, 0]], atol=1e-4)

    def test_no_real_rows_cost_nothing(self):
        self.assertEqual(soft_cross_entropy(jnp.ones((1, 2)), jnp.eye(2)[:1], 0 * ONE), 0)
