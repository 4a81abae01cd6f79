"""A trained model's scores on other tasks, with no more training."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from semix_jax.config import files as config_files
from semix_jax.data import sampling, tasks
from semix_jax.data.labels import Text
from semix_jax.encoders.base import Model
from semix_jax.errors import UsageError
from semix_jax.experiment.setup import Setup
from semix_jax.inference import infer
from semix_jax.results import scores
from semix_jax.training.trainer import SeedData


def measure(
    names: Sequence[str], setup: Setup, data: SeedData, model: Model
) -> Iterator[dict[str, Any]]:
    """Matches classes by their number, and leaves out texts of the source's training split."""
    shared = set(map(_letters, setup.task.train.texts))
    for name in names:
        config = config_files.load(config_files.locate(name))
        config.data.dir = setup.config.data.dir
        task = tasks.load(config)
        if len(task.target.classes) != len(setup.task.target.classes):
            raise UsageError(f"{name} has another number of classes. Take it out of `transfer`.")
        rows = task.scorable.take(sampling.evaluation_rows(task, setup.config.data.eval_limit))
        rows = rows.take(np.flatnonzero([_letters(text) not in shared for text in rows.texts]))
        if not len(rows):
            raise UsageError(f"{name} has no texts of its own. Take it out of `transfer`.")
        logits = infer(model, setup.corpus(rows).tokens, setup.mesh).logits
        yield {
            "task": task.name,
            **task.target.scores(rows.targets, task.target.predict(logits).chosen),
            "eval_rows": len(rows),
            **scores.majority(task.target, rows.targets),
        }


def _letters(text: Text) -> str:
    """Copies of a sentence differ in case, spaces, punctuation and the treebank's brackets."""
    return re.sub(r"-[lr]rb-|\W", "", "".join(text).casefold())
