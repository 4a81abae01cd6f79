"""What stage 1 ends with, kept for other methods that would train it alike."""

from typing import NamedTuple

import jax
import numpy as np

from semix_jax.encoders.base import Model
from semix_jax.training.margins import MarginLog

_MOST_BYTES = 2**33  # Five seeds of BERT-large. Further seeds train their stage 1 again.


class FirstStage(NamedTuple):
    model: Model
    margins: MarginLog  # Of the original rows.


class FirstStages(dict[int, FirstStage]):
    """By seed, in the host's memory. Their user sees to it that the settings are equal."""

    def offer(self, seed: int, first: FirstStage) -> None:
        if sum(leaf.nbytes for leaf in jax.tree.leaves([first, *self.values()])) <= _MOST_BYTES:
            self[seed] = jax.tree.map(np.array, first)

    def model(self, seed: int) -> Model:
        """Returns a copy, since the step takes over its arrays."""
        return jax.tree.map(jax.numpy.array, self[seed].model)
