import jax.numpy as jnp
import numpy as np

from semix_jax.encoders.layers.dropout import NO_DROPOUT, DropoutKey


def kept(seed, site=0):
    key = DropoutKey(np.uint32(seed)).fold(site).fold(jnp.arange(500))
    return np.asarray(key.dropout(jnp.ones((500, 400)), 0.25))


def test_the_rate_and_the_scale():
    values = kept(0)
    np.testing.assert_allclose(np.unique(values), [0, 4 / 3])
    assert abs(np.mean(values == 0) - 0.25) < 0.005
    # Rows and columns vary as independent draws would.
    for axis, draws in ((0, 500), (1, 400)):
        spread = np.std(np.mean(values == 0, axis=axis))
        np.testing.assert_allclose(spread, np.sqrt(0.25 * 0.75 / draws), rtol=0.15)


def test_neighbours_in_seed_site_row_and_channel_are_uncorrelated():
    base = kept(0)
    others = [kept(1), kept(0, site=1), np.roll(base, 1, axis=0), np.roll(base, 1, axis=1)]
    assert all(abs(np.corrcoef(base.ravel(), other.ravel())[0, 1]) < 0.01 for other in others)


def test_silence_drops_nothing():
    np.testing.assert_array_equal(NO_DROPOUT.fold(3).dropout(jnp.ones(9), 0.5), 1)
