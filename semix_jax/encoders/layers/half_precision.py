"""bfloat16 matmuls, written so that a CPU's own bfloat16 instructions run them.

XLA uses those instructions only if the result is float32 and neither operand is transposed.
Otherwise it converts the operands to float32, at half the speed. Other platforms get the plain
matmul.
"""

from typing import Any

import jax
import jax.numpy as jnp


def dot_general(inputs: jax.Array, kernel: jax.Array, *_: Any, **__: Any) -> jax.Array:
    """Replaces `nnx.Linear`'s `dot_general`, for [tokens, width] inputs."""
    return _dense(inputs, kernel)


@jax.custom_vjp
def _dense(inputs: jax.Array, kernel: jax.Array) -> jax.Array:
    return _product(inputs, kernel)


def _gradients(
    operands: tuple[jax.Array, jax.Array], cotangent: jax.Array
) -> tuple[jax.Array, ...]:
    inputs, kernel = operands
    return _product(cotangent, kernel.T), _product(inputs.T, cotangent)


_dense.defvjp(lambda *operands: (_product(*operands), operands), _gradients)


def _product(left: jax.Array, right: jax.Array) -> jax.Array:
    return jax.lax.platform_dependent(left, right, cpu=_product_on_cpu, default=jnp.matmul)


def _product_on_cpu(left: jax.Array, right: jax.Array) -> jax.Array:
    # A barrier on the flat array keeps a transpose from being folded into the matmul.
    left, right = (jax.lax.optimization_barrier(x.ravel()).reshape(x.shape) for x in (left, right))
    return jnp.matmul(left, right, preferred_element_type=jnp.float32).astype(left.dtype)
