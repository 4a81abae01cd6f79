import chex
import jax.numpy as jnp
import numpy as np
from absl.testing import parameterized

from semix_jax.ops.difficulty import difficulty, margin, median_split, stratified_split


class DifficultyTest(chex.TestCase):
    @chex.variants(with_jit=True, without_jit=True)
    def test_each_true_class(self):
        probs = jnp.tile(jnp.array([0.7, 0.2, 0.1]), (3, 1))
        scores = self.variant(difficulty)(probs, jnp.arange(3))
        # The margins are 0.7 - 0.2, 0.2 - 0.7 and 0.1 - 0.7.
        np.testing.assert_allclose(scores, [0.5, 1.5, 1.6], atol=1e-6)

    @chex.variants(with_jit=True, without_jit=True)
    def test_logit_margins_may_have_negative_rivals(self):
        logits = jnp.array([[1, 2, 0], [2, 1, 0.5], [3, 0, 1], [1, -2, -3]])
        margins = self.variant(margin)(logits, jnp.zeros(4, int))
        np.testing.assert_allclose(margins, [-1, 1, 2, 3])

    def test_refuses_labels_of_another_shape(self):
        with self.assertRaises(AssertionError):
            difficulty(jnp.ones((3, 2)), jnp.zeros(2, int))

    @chex.variants(with_jit=True, without_jit=True)
    @parameterized.parameters(
        ((0.2, 1.6, 0.6, 0.4), 0.5, [0, 3]),
        ((0.5, 1.5, 0.9, 0.9, 0.2), 0.9, [0, 2, 3, 4]),
        ((1.0, 1.0, 1.0), 1.0, [0, 1, 2]),
        ((0.3,), 0.3, [0]),
        ((1 + 2**-23, 1 + 2**-22), 1.0, [0]),  # Their midpoint rounds to the second.
    )
    def test_median_split(self, values, median, easy):
        found, is_easy = self.variant(median_split)(jnp.array(values))
        np.testing.assert_allclose(found, median, atol=1e-6)
        np.testing.assert_array_equal(np.flatnonzero(is_easy), easy)

    @chex.variants(with_jit=True, without_jit=True)
    @parameterized.parameters(
        ([0.1, 0.2, 1.9, 1.8], [0, 0, 1, 1], [1, 0, 0, 1]),
        ([0.0, 0.0, 0.0, 0.0], [0, 1, 1, 0], [1, 1, 0, 0]),  # Ties still fill both halves.
        ([0.1, 0.9, 1.0, 0.4, 0.5, 0.6], [0, 0, 0, 1, 1, 1], [1, 0, 0, 1, 1, 0]),  # 0.5 < 0.9.
        ([0.3, 0.1, 0.2], [0, 1, 2], [0, 1, 1]),
    )
    def test_stratified_split(self, values, strata, easy):
        is_easy = self.variant(stratified_split)(jnp.array(values), jnp.array(strata))
        np.testing.assert_array_equal(is_easy, easy)
