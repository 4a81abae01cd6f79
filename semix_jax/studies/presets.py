"""Scores one of the classifier's presets on the rows that an experiment would get."""

import time
from collections.abc import Iterator
from typing import Any

import numpy as np

from semix_jax.classifier.estimator import Classifier
from semix_jax.data import sampling, tasks
from semix_jax.data.examples import Examples
from semix_jax.data.labels import class_finder
from semix_jax.results import scores
from semix_jax.studies.grid import Cell
from semix_jax.studies.lines import Line


def run(cell: Cell) -> Iterator[Line]:
    """Fits a classifier for each seed and fold. It is shown no evaluation text."""
    assert cell.preset is not None
    task = tasks.load(cell.config)
    rows = task.scorable.take(sampling.evaluation_rows(task, cell.config.data.eval_limit))
    options: dict[str, Any] = cell.classifier_options
    for seed in cell.config.seeds:
        chosen, seconds = np.zeros_like(rows.targets), np.zeros(2)
        for train, _, scored in sampling.samples(task, cell.config.data, seed):
            started = time.perf_counter()
            classifier = Classifier(cell.preset, seed, **options)
            classifier.fit(_inputs(train), task.target.decode(train.targets))
            fitted = time.perf_counter()
            chosen[scored] = _predict(classifier, rows.take(scored))
            seconds += fitted - started, time.perf_counter() - fitted
        yield {
            "task": task.name,
            "method": cell.method,
            "encoder": options.get("encoder"),
            "preset": cell.preset,
            "eval_rows": len(rows),
            **scores.majority(task.target, rows.targets),
            "seed": seed,
            **dict.fromkeys(("updates", "train_accuracy")),  # They are an experiment's measures.
            **task.target.scores(rows.targets, chosen),
            **dict(zip(("train_seconds", "eval_seconds"), seconds.tolist(), strict=True)),
        }


def _inputs(rows: Examples) -> list[Any]:
    return list(rows.texts) if rows.has_pairs else [text for (text,) in rows.texts]


def _predict(classifier: Classifier, rows: Examples) -> np.ndarray:
    """Returns [rows, classes] answers, in the task's order of classes."""
    chosen, column_of = np.zeros_like(rows.targets), class_finder(rows.target.classes)
    for row, answer in zip(chosen, classifier.predict(_inputs(rows)).tolist(), strict=True):
        row[list(map(column_of, answer if isinstance(answer, list) else [answer]))] = True
    return chosen
