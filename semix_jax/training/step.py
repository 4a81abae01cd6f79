"""The train step: AdamW on any loss, with the state donated."""

import functools
from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import optax
from flax import nnx, struct

from semix_jax.runtime.devices import place, replicated
from semix_jax.training.team import Team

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
    def create(cls, module: nnx.Module, team: Team) -> "State":
        """Takes over the arrays of the team's module: the first step overwrites them."""
        graph, variables = nnx.split(module)
        params, frozen = nnx.split_state(variables, nnx.Param, ...)
        params, frozen = place((params, frozen), team.state_shardings((params, frozen)))
        return cls(params, frozen, _init_optimizer(params, team), graph)

    @property
    def module(self) -> Any:
        return nnx.merge(self.graph, self.params, self.frozen)


def _adamw(rates: Rates) -> optax.GradientTransformation:
    def matrices(params: nnx.State) -> nnx.State:
        """Biases and norms do not decay."""
        return jax.tree.map(lambda leaf: leaf.ndim > 1, params)

    return optax.adamw(rates.learning_rate, weight_decay=rates.weight_decay, mask=matrices)


@functools.partial(jax.jit, static_argnames="team")
def _init_optimizer(params: nnx.State, team: Team) -> optax.OptState:
    return team.at_rest(team.each(_adamw(Rates(0.0, 0.0)).init)(params))


# The inner jit traces it once for every shape of batch.
@functools.partial(jax.jit, static_argnames="team")
def _update(state: State, gradients: nnx.State, rates: Rates, team: Team) -> State:
    updates, optimizer = team.each(_adamw(rates).update)(
        team.at_rest(gradients), state.optimizer, state.params
    )
    params = optax.apply_updates(state.params, updates)
    return team.at_rest(state.replace(params=params, optimizer=optimizer))


@functools.partial(jax.jit, static_argnames=("loss", "team"), donate_argnames="state")
def train_step(
    state: State, inputs: Any, rates: Rates, *, loss: Loss, team: Team
) -> tuple[State, Metrics]:
    def loss_of(params: nnx.State, frozen: nnx.State, inputs: Any) -> tuple[jax.Array, Metrics]:
        return loss(nnx.merge(state.graph, params, frozen), inputs)

    weights = team.in_use((state.params, state.frozen))
    gradients, metrics = team.each(jax.grad(loss_of, has_aux=True))(*weights, inputs)
    state = _update(state, gradients, rates, team)
    return state, jax.lax.with_sharding_constraint(metrics, replicated(team.mesh))
