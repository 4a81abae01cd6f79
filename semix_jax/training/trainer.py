"""The trainer. Experiments and the classifier both run their stages through it."""

import dataclasses
import functools
import itertools
import logging
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import jax
import numpy as np

from semix_jax.data.tokenization.tokens import Corpus
from semix_jax.encoders.base import Model
from semix_jax.inference import infer
from semix_jax.pairing.base import Outputs, Pairs
from semix_jax.runtime.devices import place
from semix_jax.training import loop
from semix_jax.training.batches import Batcher, BatchPlan
from semix_jax.training.monitor import MarginLog, Monitor
from semix_jax.training.objective import Inputs
from semix_jax.training.seed_group import SeedGroup
from semix_jax.training.shapes import LengthStats
from semix_jax.training.stage import Stage
from semix_jax.training.step import CompiledStep, State

_log = logging.getLogger(__name__)


class SeedData(NamedTuple):
    """What one seed trains on.

    Attributes:
        seed: fixes its pairs and its dropout.
        corpus: augmented copies among its rows join in the last stage only.
        monitor: watches the last stage, and may choose its best weights.
        outputs: what to pair the rows by, in place of a pass of the model. A model that has
            been fitted to the rows finds them all easy, so it should bring held-out scores.
    """

    seed: int
    corpus: Corpus
    monitor: Monitor | None = None
    outputs: Outputs | None = None


class Progress(NamedTuple):
    stage: Stage
    schedule: loop.Schedule
    report: loop.StepReport
    record: Callable[[], dict[str, Any]]  # Gives all that `Trainer.run` needs to go on from here.


@dataclasses.dataclass
class Trainer:
    """Takes seeds through the stages, side by side. The first sets the number of updates."""

    stages: Sequence[Stage]
    seeds: Sequence[SeedData]
    lengths: LengthStats
    group: SeedGroup
    title: str  # Of the progress bars.

    def __post_init__(self) -> None:
        self.margins = [MarginLog.empty(len(data.corpus)) for data in self.seeds]
        self._plans: dict[int, list[BatchPlan]] = {}  # By stage.
        self._padded_like: list[BatchPlan] = []

    @staticmethod
    def share_step(trainers: Sequence["Trainer"]) -> None:
        """Pads the batches of one-stage trainers alike, so that the step is compiled once.

        It pairs their rows at once, so their seeds must bring `outputs`.
        """
        plans = [plan for trainer in trainers for plan in trainer._planned(0)]
        for trainer in trainers:
            trainer._padded_like = plans

    def fit(self, model: Model) -> Model:
        """Trains a single seed to the end."""
        return next(self.fit_each([model]))

    def fit_each(self, models: Sequence[Model]) -> Iterator[Model]:
        for _ in self.run(models):
            pass
        return map(self.model, range(len(models)))

    def run(
        self, models: Iterable[Model], first: int = 0, record: dict[str, Any] | None = None
    ) -> Iterator[Progress]:
        """Trains from stage `first` on, or from a checkpoint's record. It uses up the models."""
        self._models, first = self.group.stack(models), record["stage"] if record else first
        for number in range(first, len(self.stages)):
            yield from self._run_stage(number, record if number == first else None)

    def model(self, index: int) -> Model:
        """Returns a seed's model, once `run` has ended."""
        final, monitor = self.group.member(self._models, index), self.seeds[index].monitor
        return monitor.choose(final) if monitor else final

    def _run_stage(self, number: int, record: dict[str, Any] | None) -> Iterator[Progress]:
        stage, corpus = self.stages[number], self._corpora(number)[0]
        if not (schedule := stage.schedule_for(corpus)).updates:
            return
        if record:
            state, plans = self._restore(number, record), self._plans[number]
        else:
            plans = self._planned(number)
            state = stage.state(self._models, self._originals(), self.group)
        del self._models

        step = CompiledStep(stage.method.objective, self.group)
        done = record["updates"] if record else 0
        batches, monitor = self._batches(stage, plans, step, state, done), self.seeds[0].monitor
        every = monitor.every if monitor and self._is_last(number) else 0
        title = f"{self.title} {stage.name}" if len(self.stages) > 1 else self.title
        for report in loop.train(
            state, step, batches, schedule, title, done=done, report_every=every
        ):
            state = report.state
            self._observe(number, report, schedule.updates)
            yield Progress(stage, schedule, report, functools.partial(self._record, number, report))
        self._models = state.module.model
        for moments in jax.tree.leaves(state.optimizer):  # The caller may hold the last report.
            moments.delete()

    def _is_last(self, number: int) -> bool:
        return number == len(self.stages) - 1

    def _originals(self) -> int:
        return max(len(data.corpus.originals) for data in self.seeds)

    def _corpora(self, number: int) -> list[Corpus]:
        return [d.corpus if self._is_last(number) else d.corpus.originals for d in self.seeds]

    def _planned(self, number: int) -> list[BatchPlan]:
        def plan(index: int, corpus: Corpus) -> BatchPlan:
            outputs = functools.partial(self._outputs, index, corpus)
            seed = self.seeds[index].seed
            return self.stages[number].plan(corpus, outputs, self.margins[index], seed)

        if number not in self._plans:
            self._plans[number] = list(itertools.starmap(plan, enumerate(self._corpora(number))))
        return self._plans[number]

    def _outputs(self, index: int, corpus: Corpus) -> Outputs:
        if given := self.seeds[index].outputs:
            return given
        model, title = self.group.member(self._models, index), f"{self.title} pairing"
        outputs = infer(model, corpus.tokens, self.group.mesh, title, self.lengths.task.lane)
        # If these lie close together, a split into easy and hard is mostly chance.
        spread = np.quantile(corpus.target.difficulty(outputs.logits, corpus.targets), [0, 1, 0.5])
        _log.info("Difficulty runs from %.3f to %.3f, with median %.3f.", *spread)
        return outputs

    def _batches(
        self, stage: Stage, plans: Sequence[BatchPlan], step: CompiledStep, state: State, done: int
    ) -> Iterator[Inputs]:
        """Compiles the step for the likely shapes, and returns the coming updates' inputs."""
        group, batchers = self.group, [stage.batcher(plan, self.group) for plan in plans]
        shapes = stage.shapes(state, self._padded_like or plans, self.lengths, group)
        step.prepare(state, (group.join([batchers[0].blank(each)]) for each in shapes.foreseen()))

        def batch(*pairs: Pairs) -> Inputs:
            updates = list(map(Batcher.draft, batchers, pairs))
            shape = itertools.repeat(shapes.of(updates))
            return group.join(list(map(Batcher.pack, batchers, updates, shape)))

        return map(batch, *(plan.pairs[done:] for plan in plans))

    def _observe(self, number: int, report: loop.StepReport, last: int) -> None:
        for index, data in enumerate(self.seeds):
            if not self._is_last(number):
                for metrics in report.metrics[index]:
                    self.margins[index].record(metrics)
            elif data.monitor:
                for metrics in report.metrics[index]:
                    data.monitor.record(metrics)
                if data.monitor.is_due(report.updates, last):
                    model = self.group.member(report.state.module.model, index)
                    data.monitor.measure(report.updates, model)

    def _record(self, number: int, report: loop.StepReport) -> dict[str, Any]:
        return {
            "stage": number,
            "updates": report.updates,
            "state": dict(_named_leaves(report.state)),
            "feeds": [plan.record() for plan in self._plans[number]],
            "margins": self.margins,
            "monitors": [data.monitor and data.monitor.history for data in self.seeds],
        }

    def _restore(self, number: int, record: dict[str, Any]) -> State:
        stage, corpora = self.stages[number], self._corpora(number)
        like = jax.eval_shape(lambda m: stage.state(m, self._originals(), self.group), self._models)
        # Popped, so that the record does not hold a second copy for the rest of the run.
        leaves = [record["state"].pop(name) for name, _ in _named_leaves(like)]
        state = jax.tree.unflatten(jax.tree.structure(like), leaves)
        self.margins = [MarginLog(*arrays) for arrays in record["margins"]]
        self._plans[number] = list(map(BatchPlan.restore, corpora, record["feeds"]))
        for data, history in zip(self.seeds, record["monitors"], strict=True):
            if data.monitor:
                data.monitor.history = history
        return place(state, self.group.state_shardings(state))


def _named_leaves(state: State) -> Iterator[tuple[str, Any]]:
    for path, leaf in jax.tree.leaves_with_path(state):
        yield jax.tree_util.keystr(path, simple=True, separator="/"), leaf
