"""The training loop."""

import dataclasses
import time
from collections.abc import Iterator
from typing import Any, NamedTuple

import jax
import numpy as np

from semix_jax.errors import UsageError
from semix_jax.runtime import progress
from semix_jax.runtime.devices import on_cpu
from semix_jax.training.step import CompiledStep, Metrics, Rates, State

_UPDATES_UNREAD = 25  # Reading a loss makes the host wait, and an accelerator then waits too.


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


class StepReport(NamedTuple):
    """What the loop yields whenever it has read the metrics from the devices."""

    updates: int  # In the stage so far.
    state: State  # Valid until the loop goes on.
    metrics: list[list[Metrics]]  # For each seed, those of each update since the last report.
    seconds: float  # That these updates took.


def train(
    state: State,
    step: CompiledStep,
    batches: Iterator[Any],
    schedule: Schedule,
    title: str,
    *,
    done: int = 0,
    report_every: int = 0,
) -> Iterator[StepReport]:
    """Runs a stage, reporting now and then and after its last update.

    Args:
        state: its arrays are donated, so it must not be used again.
        step: the metrics of its loss include `loss`.
        batches: the group's inputs, on the host.
        schedule: the number of updates and their rates.
        title: names the stage to the user.
        done: the updates that `state` has had.
        report_every: report also after each multiple of this.
    """
    # On CPU, a queued step would only hold a second block of scratch memory.
    periods = (1 if on_cpu(step.group.mesh) else _UPDATES_UNREAD, report_every, schedule.updates)
    unread, started = [], time.perf_counter()
    with progress.bar(title, schedule.updates - done, "update") as bar:
        for update in range(done + 1, schedule.updates + 1):
            state, metrics = step(state, next(batches), schedule.rates(update - 1))
            unread.append(metrics)
            if all(update % period for period in periods if period):
                continue
            read = jax.device_get(unread)
            for number, metrics in enumerate(read, update - len(read) + 1):
                if not np.isfinite(metrics["loss"]).all():
                    raise UsageError(
                        f"The loss is not finite at update {number} of {title}. "
                        "Lower that stage's learning_rate."
                    )
            bar.set_postfix(loss=f"{np.mean(metrics['loss']):.3f}", refresh=False)
            bar.update(len(read))
            by_seed = list(map(list, zip(*map(step.group.split, read), strict=True)))
            yield StepReport(update, state, by_seed, time.perf_counter() - started)
            unread, started = [], time.perf_counter()
