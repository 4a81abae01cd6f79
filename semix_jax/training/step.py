"""The train step: AdamW on any loss. It reuses the memory of the state that it is given."""

import functools
from collections.abc import Callable, Hashable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple

import jax
import optax
from flax import nnx, struct

from semix_jax.runtime import exports
from semix_jax.runtime.devices import compiler_options, on_cpu, place, replicated, shape_of
from semix_jax.training.seed_group import SeedGroup

_COMPILES_AT_ONCE = 2  # Each takes one core, and for BERT half a gigabyte.
_CPU_OPTIONS: dict[str, Any] = {
    # It takes a fifth less scratch memory, and no longer.
    "xla_cpu_scheduler_type": "CPU_SCHEDULER_TYPE_MEMORY_OPTIMIZED",
}
if jax.__version_info__ < (0, 11):  # It would remove optimisation barriers before it fuses.
    _CPU_OPTIONS["xla_disable_hlo_passes"] = "cse_barrier_expander"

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
    def create(cls, module: nnx.Module, group: SeedGroup) -> "State":
        """Takes over the arrays of the group's module: the first step overwrites them."""
        graph, variables = nnx.split(module)
        params, frozen = nnx.split_state(variables, nnx.Param, ...)
        params, frozen = place((params, frozen), group.state_shardings((params, frozen)))
        return cls(params, frozen, _init_optimizer(params, group), graph)

    @property
    def module(self) -> Any:
        return nnx.merge(self.graph, self.params, self.frozen)


def _adamw(rates: Rates) -> optax.GradientTransformation:
    def matrices(params: nnx.State) -> nnx.State:
        """Biases and norms do not decay."""
        return jax.tree.map(lambda leaf: leaf.ndim > 1, params)

    return optax.adamw(rates.learning_rate, weight_decay=rates.weight_decay, mask=matrices)


@functools.partial(jax.jit, static_argnames="group")
def _init_optimizer(params: nnx.State, group: SeedGroup) -> optax.OptState:
    return group.at_rest(group.each(_adamw(Rates(0.0, 0.0)).init)(params))


# The inner jit traces it once for every shape of batch.
@functools.partial(jax.jit, static_argnames="group")
def _update(state: State, gradients: nnx.State, rates: Rates, group: SeedGroup) -> State:
    updates, optimizer = group.each(_adamw(rates).update)(
        group.at_rest(gradients), state.optimizer, state.params
    )
    params = optax.apply_updates(state.params, updates)
    return group.at_rest(state.replace(params=params, optimizer=optimizer))


def train_step(
    state: State, inputs: Any, rates: Rates, *, loss: Loss, group: SeedGroup
) -> tuple[list[jax.Array], Metrics]:
    """Returns the leaves of the new state."""

    def loss_of(params: nnx.State, frozen: nnx.State, inputs: Any) -> tuple[jax.Array, Metrics]:
        return loss(nnx.merge(state.graph, params, frozen), inputs)

    weights = group.in_use((state.params, state.frozen))
    gradients, metrics = group.each(jax.grad(loss_of, has_aux=True))(*weights, inputs)
    if on_cpu(group.mesh):  # Else the update could overtake the gradients, and copies the weights.
        gradients, state = jax.lax.optimization_barrier((gradients, state))
    state = _update(state, gradients, rates, group)
    return jax.tree.leaves(state), jax.lax.with_sharding_constraint(metrics, replicated(group.mesh))


class CompiledStep:
    """`train_step`, compiled for each shape of input. JAX shares the results among instances."""

    def __init__(self, loss: Loss, group: SeedGroup):
        self.loss, self.group = loss, group
        self._by_shape: dict[Hashable, jax.stages.Compiled] = {}

    def __call__(self, state: State, inputs: Any, rates: Rates) -> tuple[State, Metrics]:
        if (shape := shape_of(inputs)) not in self._by_shape:
            self._by_shape[shape] = self.call(state, inputs).lower().compile(self._options)
        leaves, structure = jax.tree.flatten(state)
        sent = jax.tree.leaves(self.group.send(inputs))
        leaves, metrics = self._by_shape[shape](leaves, sent, list(rates))
        return jax.tree.unflatten(structure, leaves), metrics

    def prepare(self, state: State, examples: Iterable[Any]) -> None:
        """Compiles for inputs shaped like each example, several at a time.

        What an earlier run compiled is loaded only when a batch needs it.
        """
        with ThreadPoolExecutor(_COMPILES_AT_ONCE) as pool:
            jobs = {
                shape_of(inputs): pool.submit(call.lower().compile, self._options)
                for inputs in examples
                if not (call := self.call(state, inputs)).is_kept
            }
        self._by_shape |= {shape: job.result() for shape, job in jobs.items()}

    def call(self, state: State, inputs: Any) -> exports.Call:
        """Needs only the shapes of its arguments."""
        state = abstract(state, self.group.state_shardings(state))
        arguments = state, abstract(inputs, self.group.input_shardings(inputs)), Rates(0.0, 0.0)
        return exports.Call(train_step, *arguments, donates=True, loss=self.loss, group=self.group)

    @property
    def _options(self) -> dict[str, Any]:
        return _CPU_OPTIONS if on_cpu(self.group.mesh) else compiler_options(self.group.mesh)


def abstract(tree: Any, shardings: Any) -> Any:
    def describe(leaf: Any, sharding: jax.sharding.Sharding) -> jax.ShapeDtypeStruct:
        kind = jax.typeof(leaf)
        return jax.ShapeDtypeStruct(kind.shape, kind.dtype, sharding=sharding)

    return jax.tree.map(describe, tree, shardings)
