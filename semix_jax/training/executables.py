"""The train step, compiled for each shape of its inputs."""

from collections.abc import Hashable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import jax
import numpy as np

from semix_jax.runtime import allocator
from semix_jax.runtime.devices import on_cpu
from semix_jax.training.step import Loss, Metrics, Rates, State, train_step
from semix_jax.training.team import Team

_COMPILES_AT_ONCE = 2  # Each takes one core, and for BERT half a gigabyte.
# It takes a fifth less scratch memory, and no longer.
_CPU_OPTIONS: dict[str, Any] = {"xla_cpu_scheduler_type": "CPU_SCHEDULER_TYPE_MEMORY_OPTIMIZED"}


class Executables:
    """JAX keeps what is compiled here, so a later instance compiles only new shapes."""

    def __init__(self, loss: Loss, team: Team):
        self.loss, self.team = loss, team
        self._by_shape: dict[Hashable, tuple[jax.stages.Compiled, int]] = {}

    def __call__(self, state: State, inputs: Any, rates: Rates) -> tuple[State, Metrics]:
        if (shape := shape_of(inputs)) not in self._by_shape:
            self.prepare(state, [inputs])
        step, scratch_size = self._by_shape[shape]
        if on_cpu(self.team.mesh):
            allocator.expect(scratch_size)
        return step(state, self.team.send(inputs), rates)

    def prepare(self, state: State, examples: Iterable[Any]) -> None:
        """Compiles for inputs shaped like each example, several at a time."""
        options = _CPU_OPTIONS if on_cpu(self.team.mesh) else None
        with ThreadPoolExecutor(_COMPILES_AT_ONCE) as pool:
            jobs = {
                shape_of(inputs): pool.submit(self.trace(state, inputs).lower().compile, options)
                for inputs in examples
            }
        for shape, job in jobs.items():
            step = job.result()
            self._by_shape[shape] = step, getattr(step.memory_analysis(), "temp_size_in_bytes", 0)

    def trace(self, state: State, inputs: Any) -> jax.stages.Traced:
        """Needs only the shapes of its arguments."""
        shapes = abstract(inputs, self.team.input_shardings(inputs))
        return train_step.trace(state, shapes, Rates(0.0, 0.0), loss=self.loss, team=self.team)


def abstract(tree: Any, shardings: Any) -> Any:
    def describe(leaf: Any, sharding: jax.sharding.Sharding) -> jax.ShapeDtypeStruct:
        kind = jax.typeof(leaf)
        return jax.ShapeDtypeStruct(kind.shape, kind.dtype, sharding=sharding)

    return jax.tree.map(describe, tree, shardings)


def shape_of(inputs: Any) -> Hashable:
    leaves, structure = jax.tree.flatten(inputs)
    return structure, *map(np.shape, leaves)
