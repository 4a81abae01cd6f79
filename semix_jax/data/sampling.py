"""Which rows a seed trains on, tunes on and is scored on."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from ml_collections import ConfigDict

from semix_jax.data.examples import Examples
from semix_jax.data.labels import Label
from semix_jax.data.tasks import Task
from semix_jax.errors import UsageError
from semix_jax.runtime.seeding import generator


class Fold(NamedTuple):
    """One training. A seed has one fold, or several under cross-validation."""

    train: Examples
    dev: Examples | None
    scored: np.ndarray  # Indices into the evaluation rows.


def evaluation_rows(task: Task, limit: int | None) -> np.ndarray:
    """Picks at most `limit` rows to score, in file order, the same for every seed."""
    order = generator(0, "evaluation").permutation(len(task.scorable))
    return np.sort(order[: limit or None])


def folds(task: Task, data: ConfigDict, seed: int) -> list[Fold]:
    scored = evaluation_rows(task, data.eval_limit)
    rows = np.arange(len(task.train))
    if task.evaluation is not None:
        parts = [(rows, np.arange(len(scored)))]
    else:
        if data.folds > len(rows):
            raise UsageError(f"data.folds exceeds the {len(rows)} rows. Lower it.")
        fold_of = deal(task.train.labels, data.folds, generator(seed, "folds"))
        parts = [
            (rows[fold_of != fold], np.flatnonzero(fold_of[scored] == fold))
            for fold in range(data.folds)
        ]
    rng = generator(seed, "sample")
    return [
        Fold(*_train_and_dev(task, task.train.take(pool), data, rng), held_out)
        for pool, held_out in parts
        if len(held_out)
    ]


def sample_shots(
    labels: np.ndarray, classes: Sequence[Label], shots: int, rng: np.random.Generator
) -> np.ndarray:
    """Draws `shots` rows of each class."""
    counts = np.bincount(labels, minlength=len(classes))
    if (fewest := counts.min()) < shots:
        raise UsageError(
            f"Class {classes[int(counts.argmin())]!r} has {fewest} training rows, but data.shots "
            f"is {shots}. Add rows or lower --config.data.shots (0 trains on every row)."
        )
    return _draw(labels, np.full(len(classes), shots), rng)


def sample_fraction(labels: np.ndarray, fraction: float, rng: np.random.Generator) -> np.ndarray:
    """Draws that fraction of each class, and at least one row of it."""
    return _draw(labels, np.maximum(np.rint(np.bincount(labels) * fraction), 1).astype(int), rng)


def deal(labels: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    """Gives each row one of `count` folds, so that every class is spread evenly."""
    order = np.lexsort((rng.permutation(len(labels)), labels))
    return np.argsort(order) % count


def _train_and_dev(
    task: Task, pool: Examples, data: ConfigDict, rng: np.random.Generator
) -> tuple[Examples, Examples | None]:
    if data.fraction is not None:
        pool = pool.take(sample_fraction(pool.labels, data.fraction, rng))
    elif data.shots:
        pool = pool.take(sample_shots(pool.labels, task.classes, data.shots, rng))
    if task.dev is not None or not data.dev_fraction:
        return pool, task.dev
    size = min(max(round(len(pool) * data.dev_fraction), 1), len(pool) - 1)
    dev, train = np.split(rng.permutation(len(pool)), [size])
    return pool.take(np.sort(train)), pool.take(np.sort(dev)) if size else None


def _draw(labels: np.ndarray, counts: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    # One shuffle serves every size, so a seed's larger samples contain its smaller ones.
    order = rng.permutation(len(labels))
    drawn = [order[labels[order] == label][:count] for label, count in enumerate(counts)]
    return np.sort(np.concatenate(drawn))
