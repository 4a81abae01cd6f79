import chex
import jax.numpy as jnp
import numpy as np

from semix_jax.ops.spans import swap_salient_span

IDS = jnp.array([[11, 12, 13, 14, 15, 16], [21, 22, 23, 24, 25, 0]])
SALIENCY = jnp.array([[0.5, 0.1, 0.4, 0.2, 0.2, 0.9], [0.6, 0.7, 0.1, 0.9, 0.3, 9.0]])


class SpansTest(chex.TestCase):
    @chex.variants(with_jit=True, without_jit=True)
    def test_worked_example(self):
        # The window means are (.3, .25, .3, .2, .55) and (.65, .4, .5, .6).
        ids, size = self.variant(swap_salient_span)(IDS, SALIENCY, IDS > 0, 0.4)
        np.testing.assert_array_equal(ids, [11, 12, 13, 21, 22, 16])
        self.assertEqual(size, 2)

    def test_ties_go_to_the_first_allowed_window(self):
        ids, _ = swap_salient_span(IDS, jnp.ones((2, 6)), IDS % 10 > 1, 0.1)
        np.testing.assert_array_equal(ids, [11, 22, 13, 14, 15, 16])

    def test_a_short_partner_or_an_empty_anchor_swaps_nothing(self):
        for allowed in ((IDS > 0) & (IDS <= 21), IDS > 20):
            ids, size = swap_salient_span(IDS, SALIENCY, allowed, 0.4)
            np.testing.assert_array_equal(ids, IDS[0])
            self.assertEqual(size, 0)
