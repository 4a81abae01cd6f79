import jax
import jax.numpy as jnp
import numpy as np
import pytest

from semix_jax.encoders.layers import half_precision


def with_gradients(dot, inputs, kernel, above):
    outputs, backward = jax.vjp(dot, inputs, kernel)
    return outputs, *backward(above)


@pytest.mark.parametrize("states", ["bfloat16", "float32"])
def test_products_and_gradients_are_those_of_the_plain_matmul(states):
    # Small whole numbers, whose sums bfloat16 holds exactly.
    rng, shapes = np.random.default_rng(0), [(2, 5, 7), (2, 7, 3), (2, 5, 3)]
    operands = [jnp.asarray(rng.integers(-4, 5, shape), states) for shape in shapes]
    by_seed = jax.jit(jax.vmap(with_gradients, (None, 0, 0, 0)), static_argnums=0)
    ours, plain = (by_seed(dot, *operands) for dot in (half_precision.dot_general, jnp.matmul))
    for found, expected in zip(ours, plain, strict=True):
        np.testing.assert_array_equal(found, expected, strict=True)


def test_only_a_cpu_copies_the_operands():
    square = jnp.ones((2, 2), jnp.bfloat16)
    step = jax.jit(with_gradients, static_argnums=0).trace(
        half_precision.dot_general, *[square] * 3
    )
    for platform in ("cpu", "cuda", "tpu"):
        text = step.lower(lowering_platforms=(platform,)).as_text()
        assert ("optimization_barrier" in text) == (platform == "cpu")
