import jax
import jax.numpy as jnp
import numpy as np
import pytest

from semix_jax.encoders.layers.products import DotGeneral


def with_gradients(dot, inputs, kernel, above):
    outputs, backward = jax.vjp(dot, inputs, kernel)
    return outputs, *backward(above)


@pytest.mark.parametrize(
    ("states", "operands"), [("bfloat16",) * 2, ("float32", "bfloat16"), ("float32",) * 2]
)
def test_products_and_gradients_are_those_of_the_plain_matmul(states, operands):
    # Small whole numbers, whose sums bfloat16 holds exactly.
    rng, shapes = np.random.default_rng(0), [(2, 5, 7), (2, 7, 3), (2, 5, 3)]
    arrays = [jnp.asarray(rng.integers(-4, 5, shape), states) for shape in shapes]
    by_seed = jax.jit(jax.vmap(with_gradients, (None, 0, 0, 0)), static_argnums=0)
    ours, plain = (by_seed(dot, *arrays) for dot in (DotGeneral(operands), jnp.matmul))
    for found, expected in zip(ours, plain, strict=True):
        np.testing.assert_array_equal(found, expected, strict=True)


@pytest.mark.parametrize("dtype", ["bfloat16", "float32"])
def test_only_a_cpu_copies_the_operands(dtype):
    square = jnp.ones((2, 2), dtype)
    step = jax.jit(with_gradients, static_argnums=0).trace(DotGeneral(dtype), *[square] * 3)
    for platform in ("cpu", "cuda", "tpu"):
        text = step.lower(lowering_platforms=(platform,)).as_text()
        assert ("optimization_barrier" in text) == (platform == "cpu")
