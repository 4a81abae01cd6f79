"""bfloat16 matmuls, written so that a CPU's own bfloat16 instructions run them.

XLA uses those instructions only if the result is float32 and neither operand is transposed.
Otherwise it converts the operands to float32, at half the speed. Other platforms get the plain
matmul.
"""

import functools
from typing import Any

import jax
import jax.numpy as jnp


def dot_general(inputs: jax.Array, kernel: jax.Array, *_: Any, **__: Any) -> jax.Array:
    """Replaces `nnx.Linear`'s, for [tokens, width] inputs. The result has the operands' type."""
    return _dense(inputs, kernel)


@jax.custom_vjp
def _dense(inputs: jax.Array, kernel: jax.Array) -> jax.Array:
    return _forward(inputs, kernel)[0]


def _forward(inputs: jax.Array, kernel: jax.Array) -> tuple[jax.Array, tuple[jax.Array, ...]]:
    operands = inputs.astype(jnp.bfloat16), kernel.astype(jnp.bfloat16)
    return _product(*operands, inputs.dtype), operands


def _gradients(operands: tuple[jax.Array, ...], cotangent: jax.Array) -> tuple[jax.Array, ...]:
    (inputs, kernel), above, dtype = operands, cotangent.astype(jnp.bfloat16), cotangent.dtype
    return _product(above, kernel.T, dtype), _product(inputs.T, above, dtype)


_dense.defvjp(_forward, _gradients)


def _product(left: jax.Array, right: jax.Array, dtype: jnp.dtype) -> jax.Array:
    def on_cpu(*operands: jax.Array) -> jax.Array:
        # A barrier on the flat array keeps a transpose from being folded into the matmul.
        stored = (jax.lax.optimization_barrier(x.ravel()).reshape(x.shape) for x in operands)
        return jnp.matmul(*stored, preferred_element_type=jnp.float32).astype(dtype)

    plain = functools.partial(jnp.matmul, preferred_element_type=dtype)
    return jax.lax.platform_dependent(left, right, cpu=on_cpu, default=plain)
