"""The end of stage 1, kept for other methods that would train it alike."""

from collections.abc import Iterator

import jax
import numpy as np

from semix_jax.encoders.base import Model
from semix_jax.training.monitor import MarginLog
from semix_jax.training.step import State
from semix_jax.training.trainer import Trainer

_MOST_BYTES = 2**33  # Five seeds of BERT-large. Further seeds train their stage 1 again.


class StageCache(dict[int, tuple[Model, MarginLog]]):
    """By seed, in the host's memory. Its user sees to it that the settings are equal."""

    def store(self, trainer: Trainer, state: State) -> None:
        for index, (data, log) in enumerate(zip(trainer.seeds, trainer.margins, strict=True)):
            margins = MarginLog(*(column[: len(data.corpus.originals)] for column in log))
            entry = trainer.group.member(state.module.model, index), margins
            if sum(leaf.nbytes for leaf in jax.tree.leaves([entry, *self.values()])) <= _MOST_BYTES:
                self[data.seed] = jax.tree.map(np.array, entry)

    def restore(self, trainer: Trainer) -> Iterator[Model]:
        """Fills in the trainer's margins, and returns copies of the models for it to use up."""
        for data, log in zip(trainer.seeds, trainer.margins, strict=True):
            for column, known in zip(log, self[data.seed][1], strict=True):
                column[: len(known)] = known
        return (jax.tree.map(jax.numpy.array, self[data.seed][0]) for data in trainer.seeds)
