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
from semix_jax.results import scores
from semix_jax.training.course import Pupil
from semix_jax.training.inference import infer


def measure(
    targets: Sequence[str], setup: Setup, pupil: Pupil, model: Model
) -> Iterator[dict[str, Any]]:
    """Matches classes by their number, and leaves out texts of the source's training split."""
    shared = set(map(_letters, setup.task.train.texts))
    for name in targets:
        config = config_files.load(config_files.locate(name))
        config.data.dir = setup.config.data.dir
        target = tasks.load(config)
        if len(target.classes) != len(setup.task.classes):
            raise UsageError(f"{name} has another number of classes. Take it out of `transfer`.")
        rows = target.scorable.take(sampling.evaluation_rows(target, setup.config.data.eval_limit))
        rows = rows.take(np.flatnonzero([_letters(text) not in shared for text in rows.texts]))
        if not len(rows):
            raise UsageError(f"{name} has no texts of its own. Take it out of `transfer`.")
        predicted = infer(model, setup.corpus(rows).tokens, setup.mesh).logits.argmax(axis=1)
        majority = scores.majority(rows.labels)
        yield {
            "task": target.name,
            **scores.score(rows.labels, predicted),
            "eval_rows": len(rows),
            "majority": majority["accuracy"],
            "majority_macro_f1": majority["macro_f1"],
        }


def _letters(text: Text) -> str:
    """Copies of a sentence differ in case, spaces, punctuation and the treebank's brackets."""
    return re.sub(r"-[lr]rb-|\W", "", "".join(text).casefold())
