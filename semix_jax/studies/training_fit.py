"""A trained model's accuracy on its own rows, which shows whether it trained for long enough."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from semix_jax.data.tokenization.tokens import Corpus
from semix_jax.encoders.base import Model
from semix_jax.experiment.setup import Setup
from semix_jax.inference import infer
from semix_jax.runtime.seeding import generator
from semix_jax.targets import is_right
from semix_jax.training.trainer import SeedData

_MOST_ROWS = 1000


def measure(setup: Setup, data: SeedData, model: Model) -> Iterator[dict[str, Any]]:
    rows = sample(data)
    logits = infer(model, rows.tokens, setup.mesh, None, setup.lengths.task.lane).logits
    yield {"accuracy": float(is_right(rows.targets, rows.target.predict(logits).chosen).mean())}


def sample(data: SeedData) -> Corpus:
    """Returns training rows, which are the same under every method."""
    originals = data.corpus.originals
    rows = generator(data.seed, "training rows").permutation(len(originals))[:_MOST_ROWS]
    return originals.take(np.sort(rows))
