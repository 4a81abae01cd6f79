"""A dense layer's matrix products, written so that a CPU's quickest kernels run them.

XLA takes those kernels only if the left operand is not transposed, as it is in a kernel's gradient.
For bfloat16 neither may be, and the result must be float32. Other platforms get the plain matmul.
"""

import dataclasses
import functools
from typing import Any

import jax
import jax.numpy as jnp


@dataclasses.dataclass(frozen=True)
class DotGeneral:
    """Replaces `nnx.Linear`'s, for [tokens, width] inputs. It rounds the operands to `dtype`."""

    dtype: str

    def __call__(self, inputs: jax.Array, kernel: jax.Array, *_: Any, **__: Any) -> jax.Array:
        return _dense(inputs, kernel, self.dtype)


@functools.partial(jax.custom_vjp, nondiff_argnums=(2,))
def _dense(inputs: jax.Array, kernel: jax.Array, dtype: str) -> jax.Array:
    return _forward(inputs, kernel, dtype)[0]


def _forward(inputs: jax.Array, kernel: jax.Array, dtype: str) -> tuple[jax.Array, Any]:
    operands = inputs.astype(dtype), kernel.astype(dtype)
    return _product(*operands, inputs.dtype), operands


def _gradients(dtype: str, operands: Any, cotangent: jax.Array) -> tuple[jax.Array, jax.Array]:
    (inputs, kernel), above, result = operands, cotangent.astype(dtype), cotangent.dtype
    return _product(above, kernel.T, result), _product(_stored(inputs.T), above, result)


_dense.defvjp(_forward, _gradients)


def _product(left: jax.Array, right: jax.Array, result: jnp.dtype) -> jax.Array:
    if left.dtype == jnp.float32:
        # By default a GPU would multiply in TF32, and a TPU in bfloat16.
        return jnp.matmul(left, right, precision="highest")

    def matmul(left: jax.Array, right: jax.Array, dtype: Any = result) -> jax.Array:
        return jnp.matmul(left, right, preferred_element_type=dtype).astype(result)

    on_cpu = functools.partial(matmul, dtype=jnp.float32)
    return jax.lax.platform_dependent(_stored(left), _stored(right), cpu=on_cpu, default=matmul)


def _stored(matrix: jax.Array) -> jax.Array:
    """A barrier on the flat array keeps a transpose from being folded into the matmul."""

    def on_cpu(matrix: jax.Array) -> jax.Array:
        return jax.lax.optimization_barrier(matrix.ravel()).reshape(matrix.shape)

    return jax.lax.platform_dependent(matrix, cpu=on_cpu, default=lambda matrix: matrix)
