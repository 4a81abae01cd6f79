"""The researcher's door: a config in, scores over seeds out."""

import dataclasses
import logging
import time
from pathlib import Path
from typing import Any, NamedTuple

import jax
import numpy as np
from jax.sharding import Mesh
from ml_collections import ConfigDict

from semix_jax import atomic, recipe, validation
from semix_jax.data import sampling, tasks
from semix_jax.data.examples import Examples
from semix_jax.data.tokens import Corpus
from semix_jax.results import records, scores
from semix_jax.results.workdir import Workdir
from semix_jax.training import stages, weights
from semix_jax.training.inference import infer
from semix_jax.training.mesh import data_mesh
from semix_jax.training.monitor import Monitor

_log = logging.getLogger(__name__)


def run(config: ConfigDict, path: Path, mesh: Mesh | None = None) -> dict[str, Any]:
    """Runs the seeds that `path` does not hold yet, and returns what `results.json` holds."""
    validation.check(config)
    recipe.split_method(config.method)
    mesh = mesh or data_mesh()
    task = tasks.load(config)
    workdir = Workdir(path, config, task.fingerprint())
    rows = sampling.evaluation_rows(task, config.data.eval_limit)

    if len(workdir.results["runs"]) == len(config.seeds):
        _log.info("Every seed has finished already.")
        return workdir.results
    plans = {seed: sampling.folds(task, config.data, seed) for seed in config.seeds}
    trained_on = [fold.train for folds in plans.values() for fold in folds]
    experiment = _Experiment(config, task, rows, recipe.build(config, task, trained_on, mesh), mesh)

    with workdir.claim():
        for seed, folds in plans.items():
            if seed in workdir.finished:
                _log.info("Seed %d has finished already.", seed)
            else:
                workdir.finish_seed(experiment.run_seed(seed, folds, workdir.start_seed(seed)))
        runs = [workdir.finished[seed] for seed in config.seeds]
        results = records.summary(config, task, task.scorable.labels[rows], runs, mesh)
        workdir.write_results(results)
    return results


class _Outcome(NamedTuple):
    probabilities: np.ndarray
    updates: int
    train_seconds: float
    eval_seconds: float


@dataclasses.dataclass(frozen=True)
class _Experiment:
    config: ConfigDict
    task: tasks.Task
    rows: np.ndarray  # The evaluation rows.
    recipe: recipe.Recipe
    mesh: Mesh

    def run_seed(self, seed: int, folds: list[sampling.Fold], folder: Path) -> dict[str, Any]:
        """Trains each fold and scores their predictions together."""
        probabilities = np.empty((len(self.rows), len(self.task.classes)))
        outcomes = []
        for index, fold in enumerate(folds):
            fold_folder = folder / f"fold_{index}" if self.task.evaluation is None else folder
            outcomes.append(self._run_fold(seed, fold, fold_folder))
            probabilities[fold.scored] = outcomes[-1].probabilities
        truth = self.task.scorable.labels[self.rows]
        lines = records.predictions(self.rows, truth, probabilities, self.task.classes)
        atomic.write_json_lines(folder / "predictions.jsonl", lines)
        result = scores.score(truth, probabilities.argmax(axis=-1))
        _log.info("Seed %d: accuracy %.1f%%.", seed, 100 * result["accuracy"])
        return {
            "seed": seed,
            **result,
            "updates": outcomes[0].updates,
            "train_seconds": sum(outcome.train_seconds for outcome in outcomes),
            "eval_seconds": sum(outcome.eval_seconds for outcome in outcomes),
        }

    def _run_fold(self, seed: int, fold: sampling.Fold, folder: Path) -> _Outcome:
        evaluation = self._corpus(self.task.scorable.take(self.rows[fold.scored]))
        dev = None if fold.dev is None else self._corpus(fold.dev)
        monitor = Monitor(self.config.measure_every, dev, evaluation, self.mesh)

        started = time.perf_counter()
        originals = self._corpus(fold.train)
        augmented = self._augment(originals, fold.train, seed, folder)
        model = self.recipe.new_model(seed)
        model = stages.fit(
            model, self.recipe.stages, originals, augmented, seed, self.mesh, monitor
        )
        trained = time.perf_counter()
        logits = infer(model, evaluation.tokens, self.mesh, f"seed {seed} evaluation").logits
        evaluated = time.perf_counter()

        if curve := monitor.curve():
            atomic.write_json_lines(folder / "curve.jsonl", curve)
        if self.config.save_weights:
            weights.save(model, folder / "weights")
            atomic.write_text(folder / "tokenizer.json", [self.recipe.backbone.tokenizer.to_str()])
        updates = sum(stage.schedule(len(originals)).updates for stage in self.recipe.stages)
        probabilities = np.asarray(jax.nn.softmax(logits))
        return _Outcome(probabilities, updates, trained - started, evaluated - trained)

    def _augment(self, corpus: Corpus, examples: Examples, seed: int, folder: Path) -> Corpus:
        if not (copies := self.recipe.augmenter.copies(examples, seed)):
            return corpus
        lines = records.augmented(copies, examples, self.task.classes)
        atomic.write_json_lines(folder / "augmented.jsonl", lines)
        return corpus.with_copies(copies, self.recipe.backbone.tokenizer)

    def _corpus(self, examples: Examples) -> Corpus:
        return Corpus.of(examples, self.recipe.backbone.tokenizer)
