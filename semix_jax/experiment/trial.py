"""One group of seeds, from their samples to their files."""

import contextlib
import functools
import logging
import time
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from semix_jax.augment.base import Copy
from semix_jax.encoders.base import Model
from semix_jax.experiment.setup import Setup
from semix_jax.inference import infer
from semix_jax.results import board, records, scores
from semix_jax.results.workdir import Workdir
from semix_jax.runtime import hosts
from semix_jax.training.checkpoints import CheckpointTrigger
from semix_jax.training.monitor import Monitor
from semix_jax.training.seed_group import SeedGroup
from semix_jax.training.trainer import SeedData, Trainer

_log = logging.getLogger(__name__)


class Trial:
    def __init__(
        self,
        setup: Setup,
        seeds: Sequence[int],
        group: SeedGroup,
        workdir: Workdir,
        trigger: CheckpointTrigger,
    ):
        self._setup, self._seeds, self._group = setup, seeds, group
        self._workdir, self._trigger = workdir, trigger
        # What the folds so far have given, and cost.
        self._totals: dict[str, Any] = {
            "probabilities": np.zeros((len(seeds), *setup.truth.shape)),
            "train_seconds": 0.0,
            "eval_seconds": 0.0,
        }
        self._clock = time.perf_counter()

    def run(self, record: dict[str, Any] | None = None) -> None:
        """Trains each fold, from the record's on, and scores their predictions together."""
        if record:
            self._totals, first, training = record["tally"], record["fold"], record["course"]
            updates, stage = training["updates"], training["stage"] + 1
            _log.info("Going on after update %d of stage %d.", updates, stage)
        else:
            self._trigger.stop_if_told()
            self._workdir.remove_checkpoints()  # They are of seeds that have finished.
            first, training = 0, None
            for seed in self._seeds:
                self._workdir.start_seed(seed)
        for fold in range(first, len(self._setup.samples[self._seeds[0]])):
            self._run_fold(fold, training if fold == first else None)
        for index, seed in enumerate(self._seeds):
            if seed not in self._workdir.finished:
                self._finish(seed, self._totals["probabilities"][index])

    def _run_fold(self, fold: int, record: dict[str, Any] | None) -> None:
        setup, seeds = self._setup, self._seeds
        title = f"seed {seeds[0]}" if len(seeds) == 1 else f"seeds {seeds[0]} to {seeds[-1]}"
        data = [self._seed_data(seed, fold) for seed in seeds]
        trainer = Trainer(setup.recipe.stages, data, setup.lengths, self._group, title)
        with self._trigger.deferring_sigterm():
            self._train(trainer, fold, record)
            for index, own in enumerate(data):
                self._evaluate(index, own, fold, trainer.model(index))

    def _seed_data(self, seed: int, fold: int) -> SeedData:
        setup, (train, dev, scored) = self._setup, self._setup.samples[seed][fold]
        made = hosts.on_leader(lambda: setup.recipe.augmenter.copies(train, seed))
        if copies := [Copy(source, tuple(text)) for source, text in made]:
            lines = records.augmented(copies, train)
            self._workdir.write_lines(self._name(seed, fold, "augmented.jsonl"), lines)
        monitor = Monitor(
            setup.config.measure_every,
            None if dev is None else setup.corpus(dev),
            setup.corpus(setup.task.scorable.take(setup.rows[scored])),
            self._group.mesh,
            setup.lengths.task.lane,
        )
        return SeedData(seed, setup.corpus(train, copies), monitor)

    def _train(self, trainer: Trainer, fold: int, record: dict[str, Any] | None) -> None:
        # The cache holds one model a seed, so it cannot serve cross-validation.
        cache = None if self._setup.task.evaluation is None else self._setup.extras.stage_cache
        if not record and cache and all(seed in cache for seed in self._seeds):
            training = trainer.run(cache.restore(trainer), first=1)
        else:
            training = trainer.run(map(self._setup.recipe.new_model, self._seeds), record=record)
        with contextlib.ExitStack() as opened:
            folders = [self._workdir.path / self._name(s, fold, "tensorboard") for s in self._seeds]
            boards = [
                opened.enter_context(contextlib.closing(board.Board(folder)))
                for folder in (folders if hosts.is_leader() and board.is_available() else [])
            ]
            for stage, schedule, report, describe in training:
                for own, metrics in zip(boards, report.metrics, strict=False):
                    own.write(stage.name, schedule, report, metrics)
                ends_stage_1 = stage is trainer.stages[0] and report.updates == schedule.updates
                if ends_stage_1 and cache is not None:
                    cache.store(trainer, report.state)
                self._trigger.poll(functools.partial(self._save, fold, describe))
        self._add_time("train_seconds")

    def _save(self, fold: int, describe: Callable[[], dict[str, Any]]) -> None:
        self._add_time("train_seconds")
        record = {"seeds": self._seeds, "team_size": self._group.size, "tally": self._totals}
        self._workdir.save_checkpoint(record | {"fold": fold, "course": describe()})

    def _evaluate(self, index: int, data: SeedData, fold: int, model: Model) -> None:
        assert data.monitor is not None
        setup, seed, rows = self._setup, data.seed, data.monitor.evaluation
        title, lane = f"seed {seed} evaluation", setup.lengths.task.lane
        logits = infer(model, rows.tokens, self._group.mesh, title, lane).logits
        scored = setup.samples[seed][fold].scored
        self._totals["probabilities"][index, scored] = rows.target.predict(logits).probabilities
        self._add_time("eval_seconds")
        if curve := data.monitor.curve():
            self._workdir.write_lines(self._name(seed, fold, "curve.jsonl"), curve)
        for name, instrument in setup.extras.instruments.items():
            lines = list(instrument(setup, data, model))
            self._workdir.write_lines(self._name(seed, fold, f"{name}.jsonl"), lines)
            self._add_time("eval_seconds")
        if setup.config.save_weights:
            self._workdir.write_weights(self._name(seed, fold, "weights"), model)
            tokenizer = setup.recipe.backbone.tokenizer.to_str()
            self._workdir.write_text(self._name(seed, fold, "tokenizer.json"), [tokenizer])

    def _finish(self, seed: int, probabilities: np.ndarray) -> None:
        setup, target = self._setup, self._setup.task.target
        prediction = target.decide(probabilities)
        lines = records.predictions(setup.rows, setup.truth, prediction, target)
        self._workdir.write_lines(f"seed_{seed}/predictions.jsonl", lines)
        result = target.scores(setup.truth, prediction.chosen)
        _log.info("Seed %d: accuracy %.1f%%.", seed, 100 * result["accuracy"])
        result["collapsed"] = scores.is_collapsed(setup.truth, prediction.chosen)
        if result["collapsed"]:
            _log.warning("Warning: seed %d gives nearly every row the same answer.", seed)
        examples = len(setup.samples[seed][0].train)
        updates = sum(stage.schedule(examples).updates for stage in setup.recipe.stages)
        times = {name: self._totals[name] for name in ("train_seconds", "eval_seconds")}
        self._workdir.finish_seed({"seed": seed, **result, "updates": updates, **times})

    def _add_time(self, name: str) -> None:
        """Shares the time since the last call among the seeds."""
        before, self._clock = self._clock, time.perf_counter()
        self._totals[name] += (self._clock - before) / len(self._seeds)

    def _name(self, seed: int, fold: int, file: str) -> str:
        is_cross_validated = self._setup.task.evaluation is None
        return f"seed_{seed}/fold_{fold}/{file}" if is_cross_validated else f"seed_{seed}/{file}"
