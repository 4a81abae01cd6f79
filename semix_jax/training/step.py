"""The train step: AdamW on any loss, with the state donated."""

import functools
from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import optax
from flax import nnx, struct
from jax.sharding import Mesh

from semix_jax.training.mesh import replicated

Metrics = dict[str, jax.Array]
Loss = Callable[[Any, Any], tuple[jax.Array, Metrics]]
"""Takes a module and its inputs. It must be hashable; equal losses share executables."""


class Rates(NamedTuple):
    """These are traced, so a new value compiles nothing."""

    learning_rate: float
    weight_decay: float


class State(struct.PyTreeNode):
    params: nnx.State
    frozen: nnx.State
    optimizer: optax.OptState
    graph: nnx.GraphDef = struct.field(pytree_node=False)

    @classmethod
    def create(cls, module: nnx.Module, mesh: Mesh) -> "State":
        """Takes over the module's arrays: the first step overwrites them."""
        graph, variables = nnx.split(module)
        params, frozen = nnx.split_state(variables, nnx.Param, ...)
        state = cls(params, frozen, _init_optimizer(params), graph)
        return jax.device_put(state, replicated(mesh))

    @property
    def module(self) -> Any:
        return nnx.merge(self.graph, self.params, self.frozen)


def _adamw(rates: Rates) -> optax.GradientTransformation:
    def matrices(params: nnx.State) -> nnx.State:
        """Biases and norms do not decay."""
        return jax.tree.map(lambda leaf: leaf.ndim > 1, params)

    return optax.adamw(rates.learning_rate, weight_decay=rates.weight_decay, mask=matrices)


_init_optimizer = jax.jit(_adamw(Rates(0.0, 0.0)).init)


@functools.partial(jax.jit, static_argnames=("loss", "mesh"), donate_argnames="state")
def train_step(
    state: State, inputs: Any, rates: Rates, *, loss: Loss, mesh: Mesh
) -> tuple[State, Metrics]:
    def loss_of(params: nnx.State) -> tuple[jax.Array, Metrics]:
        return loss(state.replace(params=params).module, inputs)

    gradients, metrics = jax.grad(loss_of, has_aux=True)(state.params)
    updates, optimizer = _adamw(rates).update(gradients, state.optimizer, state.params)
    state = state.replace(params=optax.apply_updates(state.params, updates), optimizer=optimizer)
    return jax.lax.with_sharding_constraint((state, metrics), replicated(mesh))
