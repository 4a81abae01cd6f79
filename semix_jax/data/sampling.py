"""Which rows a seed trains on, tunes on and is scored on."""

from typing import NamedTuple

import numpy as np
from ml_collections import ConfigDict

from semix_jax.data.examples import Examples
from semix_jax.data.tasks import Task
from semix_jax.errors import UsageError
from semix_jax.runtime.seeding import generator


class Sample(NamedTuple):
    """The rows of one training. A seed has one sample, or one a fold under cross-validation."""

    train: Examples
    dev: Examples | None
    scored: np.ndarray  # Indices into the evaluation rows.


def evaluation_rows(task: Task, limit: int | None) -> np.ndarray:
    """Picks at most `limit` rows to score, in file order, the same for every seed."""
    order = generator(0, "evaluation").permutation(len(task.scorable))
    return np.sort(order[: limit or None])


def samples(task: Task, data: ConfigDict, seed: int) -> list[Sample]:
    scored = evaluation_rows(task, data.eval_limit)
    rows = np.arange(len(task.train))
    if task.evaluation is not None:
        parts = [(rows, np.arange(len(scored)))]
    else:
        if data.folds > len(rows):
            raise UsageError(f"data.folds exceeds the {len(rows)} rows. Lower it.")
        fold_of = deal(task.train.strata, data.folds, generator(seed, "folds"))
        parts = [
            (rows[fold_of != fold], np.flatnonzero(fold_of[scored] == fold))
            for fold in range(data.folds)
        ]
    rng = generator(seed, "sample")
    return [
        Sample(*_train_and_dev(task, task.train.take(pool), data, rng), held_out)
        for pool, held_out in parts
        if len(held_out)
    ]


def sample_shots(pool: Examples, shots: int, rng: np.random.Generator) -> np.ndarray:
    """Draws `shots` rows of each class."""
    classes, counts = pool.target.classes, pool.targets.sum(axis=0)
    if (fewest := counts.min()) < shots:
        raise UsageError(
            f"Class {classes[int(counts.argmin())]!r} has {fewest} training rows, but data.shots "
            f"is {shots}. Add rows or lower --config.data.shots (0 trains on every row)."
        )
    return _draw(pool.targets, np.full(len(classes), shots), rng)


def sample_fraction(strata: np.ndarray, fraction: float, rng: np.random.Generator) -> np.ndarray:
    """Draws that fraction of each class, and at least one row of it."""
    members = strata[:, None] == np.unique(strata)
    return _draw(members, np.maximum(np.rint(members.sum(axis=0) * fraction), 1).astype(int), rng)


def deal(strata: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    """Gives each row one of `count` folds, so that every class is spread evenly."""
    order = np.lexsort((rng.permutation(len(strata)), strata))
    return np.argsort(order) % count


def _train_and_dev(
    task: Task, pool: Examples, data: ConfigDict, rng: np.random.Generator
) -> tuple[Examples, Examples | None]:
    if data.fraction is not None:
        pool = pool.take(sample_fraction(pool.strata, data.fraction, rng))
    elif data.shots:
        pool = pool.take(sample_shots(pool, data.shots, rng))
    if task.dev is not None or not data.dev_fraction:
        return pool, task.dev
    size = min(max(round(len(pool) * data.dev_fraction), 1), len(pool) - 1)
    dev, train = np.split(rng.permutation(len(pool)), [size])
    return pool.take(np.sort(train)), pool.take(np.sort(dev)) if size else None


def _draw(members: np.ndarray, counts: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    # One shuffle serves every size, so a seed's larger samples contain its smaller ones.
    order = rng.permutation(len(members))
    drawn = [order[members[order, column]][:count] for column, count in enumerate(counts)]
    return np.unique(np.concatenate(drawn))
