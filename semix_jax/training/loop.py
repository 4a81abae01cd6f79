"""The training loop."""

import collections
import dataclasses
from collections.abc import Callable, Hashable, Iterator
from typing import Any, TypeVar

import jax
import numpy as np
from flax import nnx
from jax.sharding import Mesh

from semix_jax import allocator, progress
from semix_jax.errors import UsageError
from semix_jax.training.mesh import on_cpu, shard
from semix_jax.training.step import Loss, Metrics, Rates, State, train_step

ModuleT = TypeVar("ModuleT", bound=nnx.Module)


@dataclasses.dataclass(frozen=True)
class Schedule:
    """A linear rise over the first `warmup` of the updates, then a linear fall or none."""

    updates: int
    learning_rate: float
    weight_decay: float
    warmup: float
    decays: bool

    def rates(self, update: int) -> Rates:
        rising = int(self.warmup * self.updates)
        # Neither end touches zero: a stage of three updates cannot spare one.
        if update < rising:
            factor = (update + 1) / (rising + 1)
        else:
            factor = (self.updates - update) / (self.updates - rising) if self.decays else 1.0
        return Rates(float(self.learning_rate * factor), float(self.weight_decay))


class _Executables:
    """The train step, compiled ahead for each shape so that its need for memory is known."""

    def __init__(self, loss: Loss, mesh: Mesh):
        self._loss, self._mesh = loss, mesh
        self._by_shape: dict[Hashable, tuple[jax.stages.Compiled, int]] = {}
        self._scratch = allocator.Scratch()

    def __call__(self, state: State, inputs: Any, rates: Rates) -> tuple[State, Metrics]:
        leaves, structure = jax.tree.flatten(inputs)
        if (shape := (structure, *map(np.shape, leaves))) not in self._by_shape:
            lowered = train_step.lower(state, inputs, rates, loss=self._loss, mesh=self._mesh)
            step = lowered.compile()
            self._by_shape[shape] = step, getattr(step.memory_analysis(), "temp_size_in_bytes", 0)
        step, scratch_size = self._by_shape[shape]
        if on_cpu(self._mesh):
            self._scratch.expect(scratch_size)
        return step(state, inputs, rates)


def train(
    module: ModuleT,
    loss: Loss,
    batches: Iterator[Any],
    schedule: Schedule,
    mesh: Mesh,
    title: str,
    on_metrics: Callable[[Metrics], None] = lambda metrics: None,
    on_state: Callable[[int, State], None] = lambda updates, state: None,
) -> ModuleT:
    """Runs one stage with a fresh optimiser, and returns the trained module.

    Args:
        module: its arrays are donated, so it must not be used again.
        loss: its metrics include `loss`.
        batches: the loss's inputs, on the host.
        schedule: the number of updates and their rates.
        mesh: the devices.
        title: names the stage to the user.
        on_metrics: gets each update's metrics, in order but a little late.
        on_state: gets the updates so far and the state, which lasts until it returns.
    """
    if not schedule.updates:
        return module
    state = State.create(module, mesh)
    pending: collections.deque[Metrics] = collections.deque()
    # Reading only older steps' metrics leaves an accelerator with work to do. On CPU, a queued
    # step would only hold a second block of scratch memory.
    in_flight = 0 if on_cpu(mesh) else 2
    step = _Executables(loss, mesh)
    with progress.bar(title, schedule.updates, "update") as bar:
        for update in range(schedule.updates):
            state, metrics = step(state, shard(next(batches), mesh), schedule.rates(update))
            pending.append(metrics)
            on_state(update + 1, state)
            while len(pending) > (in_flight if update + 1 < schedule.updates else 0):
                metrics = jax.device_get(pending.popleft())
                if not np.isfinite(metrics["loss"]):
                    raise UsageError(
                        f"The loss is not finite at update {update + 1 - len(pending)} of "
                        f"{title}. Lower that stage's learning_rate."
                    )
                on_metrics(metrics)
                bar.set_postfix(loss=f"{metrics['loss']:.3f}", refresh=False)
                bar.update()
    allocator.release_freed_memory()
    return state.module
