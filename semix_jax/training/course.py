"""Both stages for a team of seeds, from the start or from where a checkpoint left them."""

import dataclasses
import functools
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import jax

from semix_jax.data.tokens import Corpus
from semix_jax.encoders.base import Model
from semix_jax.pairing.base import Evidence
from semix_jax.runtime.devices import place
from semix_jax.training.first_stages import FirstStage, FirstStages
from semix_jax.training.inference import infer
from semix_jax.training.loop import Pause, Schedule
from semix_jax.training.margins import MarginLog
from semix_jax.training.monitor import Monitor
from semix_jax.training.shapes import Outlook
from semix_jax.training.stages import Feed, Stage
from semix_jax.training.step import State
from semix_jax.training.team import Team


class Pupil(NamedTuple):
    """One seed's part. Stage 1 trains on the originals, and stage 2 on them and their copies."""

    seed: int
    originals: Corpus
    augmented: Corpus
    monitor: Monitor


class Progress(NamedTuple):
    stage: Stage
    schedule: Schedule
    pause: Pause
    record: Callable[[], dict[str, Any]]  # Gives all that `Course.run` needs to go on from here.


@dataclasses.dataclass
class Course:
    """The pupils must have equally many originals, so that their schedules agree."""

    stages: tuple[Stage, Stage]
    new_model: Callable[[int], Model]
    pupils: Sequence[Pupil]
    outlook: Outlook
    team: Team
    first_stages: FirstStages | None = None  # It takes stage 1 from there, or leaves it there.

    def run(self, record: dict[str, Any] | None = None) -> Iterator[Progress]:
        """Trains, and reports at each pause."""
        self._margins = [MarginLog.empty(len(pupil.augmented)) for pupil in self.pupils]
        start, kept = record["stage"] if record else 0, self.first_stages
        if not record and kept and all(pupil.seed in kept for pupil in self.pupils):
            self._take_first_stages(kept)
            start = 1
        else:
            self._models = self.team.stack(self.new_model(pupil.seed) for pupil in self.pupils)
        for number in range(start, len(self.stages)):
            yield from self._run_stage(number, record if number == start else None)
            if number == 0 and kept is not None:
                self._leave_first_stages(kept)

    def model(self, index: int) -> Model:
        """Returns a pupil's model, once `run` has ended."""
        return self.pupils[index].monitor.choose(self.team.member(self._models, index))

    def _take_first_stages(self, kept: FirstStages) -> None:
        self._models = self.team.stack(kept.model(pupil.seed) for pupil in self.pupils)
        for pupil, log in zip(self.pupils, self._margins, strict=True):
            for column, known in zip(log, kept[pupil.seed].margins, strict=True):
                column[: len(known)] = known

    def _leave_first_stages(self, kept: FirstStages) -> None:
        for index, (pupil, log) in enumerate(zip(self.pupils, self._margins, strict=True)):
            margins = MarginLog(*(column[: len(pupil.originals)] for column in log))
            kept.offer(pupil.seed, FirstStage(self.team.member(self._models, index), margins))

    def _run_stage(self, number: int, record: dict[str, Any] | None) -> Iterator[Progress]:
        stage = self.stages[number]
        corpora = [pupil.augmented if number else pupil.originals for pupil in self.pupils]
        if not (schedule := stage.schedule_for(corpora[0])).updates:
            return
        if record:
            state, feeds = self._restore(stage, corpora, record)
        else:
            feeds = [self._feed(stage, index, corpus) for index, corpus in enumerate(corpora)]
            state = stage.start(self._models, len(corpora[0]), self.team)
        del self._models

        title = f"{_seeds([pupil.seed for pupil in self.pupils])} {stage.name}"
        done, every = record["updates"] if record else 0, number and self.pupils[0].monitor.every
        for pause in stage.run(
            state, feeds, self.outlook, self.team, title, done=done, pause_every=every
        ):
            state = pause.state
            self._note(number, pause, schedule.updates)
            describe = functools.partial(self._record, number, feeds, pause)
            yield Progress(stage, schedule, pause, describe)
        self._models = state.module.model
        for moments in jax.tree.leaves(state.optimizer):  # The caller may hold the last pause.
            moments.delete()

    def _feed(self, stage: Stage, index: int, corpus: Corpus) -> Feed:
        seed, lane = self.pupils[index].seed, self.outlook.task.lane

        def outputs() -> Any:
            model = self.team.member(self._models, index)
            return infer(model, corpus.tokens, self.team.mesh, f"seed {seed} pairing", lane)

        margins = self._margins[index].means()[: len(corpus)]
        return stage.feed(corpus, Evidence(corpus.labels, corpus.sources, outputs, margins), seed)

    def _note(self, number: int, pause: Pause, last: int) -> None:
        for index, pupil in enumerate(self.pupils):
            for metrics in pause.metrics[index]:
                (pupil.monitor if number else self._margins[index]).record(metrics)
            if number and pupil.monitor.is_due(pause.updates, last):
                model = self.team.member(pause.state.module.model, index)
                pupil.monitor.measure(pause.updates, model)

    def _record(self, number: int, feeds: Sequence[Feed], pause: Pause) -> dict[str, Any]:
        return {
            "stage": number,
            "updates": pause.updates,
            "state": dict(_named_leaves(pause.state)),
            "feeds": [feed.record() for feed in feeds],
            "margins": self._margins,
            "monitors": [pupil.monitor.history for pupil in self.pupils],
        }

    def _restore(
        self, stage: Stage, corpora: Sequence[Corpus], record: dict[str, Any]
    ) -> tuple[State, list[Feed]]:
        like = jax.eval_shape(lambda m: stage.start(m, len(corpora[0]), self.team), self._models)
        # Popped, so that the record does not hold a second copy for the rest of the run.
        leaves = [record["state"].pop(name) for name, _ in _named_leaves(like)]
        state = jax.tree.unflatten(jax.tree.structure(like), leaves)
        self._margins = [MarginLog(*arrays) for arrays in record["margins"]]
        for pupil, history in zip(self.pupils, record["monitors"], strict=True):
            pupil.monitor.history = history
        feeds = list(map(Feed.restore, corpora, record["feeds"]))
        return place(state, self.team.state_shardings(state)), feeds


def _named_leaves(state: State) -> Iterator[tuple[str, Any]]:
    for path, leaf in jax.tree.leaves_with_path(state):
        yield jax.tree_util.keystr(path, simple=True, separator="/"), leaf


def _seeds(seeds: Sequence[int]) -> str:
    return f"seed {seeds[0]}" if len(seeds) == 1 else f"seeds {seeds[0]} to {seeds[-1]}"
