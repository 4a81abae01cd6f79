"""One team of seeds, from their samples to their files."""

import contextlib
import functools
import logging
import time
from collections.abc import Sequence
from typing import Any

import jax
import numpy as np

from semix_jax.augment.base import Copy
from semix_jax.encoders.base import Model
from semix_jax.experiment.setup import Setup
from semix_jax.results import records, scores
from semix_jax.results.board import Board
from semix_jax.results.workdir import Workdir
from semix_jax.runtime import hosts
from semix_jax.training.course import Course, Progress, Pupil
from semix_jax.training.inference import infer
from semix_jax.training.keeper import Keeper
from semix_jax.training.monitor import Monitor
from semix_jax.training.team import Team

_log = logging.getLogger(__name__)


class Trial:
    def __init__(
        self, setup: Setup, seeds: Sequence[int], team: Team, workdir: Workdir, keeper: Keeper
    ):
        self._setup, self._seeds, self._team = setup, seeds, team
        self._workdir, self._keeper = workdir, keeper
        # What the folds so far have given, and cost.
        self._tally: dict[str, Any] = {
            "probabilities": np.zeros((len(seeds), len(setup.rows), len(setup.task.classes))),
            "train_seconds": 0.0,
            "eval_seconds": 0.0,
        }
        self._clock = time.perf_counter()

    def run(self, record: dict[str, Any] | None = None) -> None:
        """Trains each fold, from the record's on, and scores their predictions together."""
        if record:
            self._tally, first, course = record["tally"], record["fold"], record["course"]
            updates, stage = course["updates"], course["stage"] + 1
            _log.info("Going on after update %d of stage %d.", updates, stage)
        else:
            self._keeper.stop_if_told()
            self._workdir.remove_checkpoints()  # They are of seeds that have finished.
            first, course = 0, None
            for seed in self._seeds:
                self._workdir.start_seed(seed)
        for fold in range(first, len(self._setup.folds[self._seeds[0]])):
            self._run_fold(fold, course if fold == first else None)
        for index, seed in enumerate(self._seeds):
            if seed not in self._workdir.finished:
                self._finish(seed, self._tally["probabilities"][index])

    def _run_fold(self, fold: int, record: dict[str, Any] | None) -> None:
        setup, pupils = self._setup, [self._pupil(seed, fold) for seed in self._seeds]
        kept = None if setup.task.evaluation is None else setup.extras.first_stages  # One a seed.
        course = Course(
            setup.recipe.stages, setup.recipe.new_model, pupils, setup.outlook, self._team, kept
        )
        with self._keeper.deferring_sigterm():
            self._train(course, fold, record)
            for index, pupil in enumerate(pupils):
                self._evaluate(index, pupil, fold, course.model(index))

    def _pupil(self, seed: int, fold: int) -> Pupil:
        setup, (train, dev, scored) = self._setup, self._setup.folds[seed][fold]
        made = hosts.on_leader(lambda: setup.recipe.augmenter.copies(train, seed))
        if copies := [Copy(source, tuple(text)) for source, text in made]:
            lines = records.augmented(copies, train, setup.task.classes)
            self._workdir.write_lines(self._name(seed, fold, "augmented.jsonl"), lines)
        monitor = Monitor(
            setup.config.measure_every,
            None if dev is None else setup.corpus(dev),
            setup.corpus(setup.task.scorable.take(setup.rows[scored])),
            self._team.mesh,
            setup.outlook.task.lane,
        )
        originals = setup.corpus(train)
        augmented = originals.with_copies(copies, setup.recipe.backbone.tokenizer)
        return Pupil(seed, originals, augmented, monitor)

    def _train(self, course: Course, fold: int, record: dict[str, Any] | None) -> None:
        with contextlib.ExitStack() as opened:
            folders = [self._workdir.path / self._name(s, fold, "tensorboard") for s in self._seeds]
            boards = [
                opened.enter_context(contextlib.closing(Board(folder)))
                for folder in (folders if hosts.is_leader() else [])
            ]
            for progress in course.run(record):
                for board, metrics in zip(boards, progress.pause.metrics, strict=False):
                    board.write(progress.stage.name, progress.schedule, progress.pause, metrics)
                self._keeper.poll(functools.partial(self._save, fold, progress))
        self._charge("train_seconds")

    def _save(self, fold: int, progress: Progress) -> None:
        self._charge("train_seconds")
        record = {"seeds": self._seeds, "team_size": self._team.size, "tally": self._tally}
        self._workdir.save_checkpoint(record | {"fold": fold, "course": progress.record()})

    def _evaluate(self, index: int, pupil: Pupil, fold: int, model: Model) -> None:
        setup, seed, rows = self._setup, pupil.seed, pupil.monitor.evaluation
        title, lane = f"seed {seed} evaluation", setup.outlook.task.lane
        logits = infer(model, rows.tokens, self._team.mesh, title, lane).logits
        self._tally["probabilities"][index, setup.folds[seed][fold].scored] = jax.nn.softmax(logits)
        self._charge("eval_seconds")
        if curve := pupil.monitor.curve():
            self._workdir.write_lines(self._name(seed, fold, "curve.jsonl"), curve)
        for name, instrument in setup.extras.instruments.items():
            lines = list(instrument(setup, pupil, model))
            self._workdir.write_lines(self._name(seed, fold, f"{name}.jsonl"), lines)
            self._charge("eval_seconds")
        if setup.config.save_weights:
            self._workdir.write_weights(self._name(seed, fold, "weights"), model)
            tokenizer = setup.recipe.backbone.tokenizer.to_str()
            self._workdir.write_text(self._name(seed, fold, "tokenizer.json"), [tokenizer])

    def _finish(self, seed: int, probabilities: np.ndarray) -> None:
        setup = self._setup
        lines = records.predictions(setup.rows, setup.truth, probabilities, setup.task.classes)
        self._workdir.write_lines(f"seed_{seed}/predictions.jsonl", lines)
        result = scores.score(setup.truth, probabilities.argmax(axis=-1))
        _log.info("Seed %d: accuracy %.1f%%.", seed, 100 * result["accuracy"])
        examples = len(setup.folds[seed][0].train)
        updates = sum(stage.schedule(examples).updates for stage in setup.recipe.stages)
        times = {name: self._tally[name] for name in ("train_seconds", "eval_seconds")}
        self._workdir.finish_seed({"seed": seed, **result, "updates": updates, **times})

    def _charge(self, account: str) -> None:
        """Shares the time since the last charge among the seeds."""
        before, self._clock = self._clock, time.perf_counter()
        self._tally[account] += (self._clock - before) / len(self._seeds)

    def _name(self, seed: int, fold: int, file: str) -> str:
        is_cross_validated = self._setup.task.evaluation is None
        return f"seed_{seed}/fold_{fold}/{file}" if is_cross_validated else f"seed_{seed}/{file}"
