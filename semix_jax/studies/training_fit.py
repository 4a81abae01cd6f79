"""A trained model's accuracy on its own rows, which shows whether it trained for long enough."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from semix_jax.encoders.base import Model
from semix_jax.experiment.setup import Setup
from semix_jax.runtime.seeding import generator
from semix_jax.training.course import Pupil
from semix_jax.training.inference import infer

_MOST_ROWS = 1000


def measure(setup: Setup, pupil: Pupil, model: Model) -> Iterator[dict[str, Any]]:
    tokens, labels = sample(pupil)
    logits = infer(model, tokens, setup.mesh, None, setup.outlook.task.lane).logits
    yield {"accuracy": float(np.mean(logits.argmax(axis=1) == labels))}


def sample(pupil: Pupil) -> tuple[list[np.ndarray], np.ndarray]:
    """Returns the tokens and labels of training rows, which are the same under every method."""
    originals = pupil.originals
    rows = generator(pupil.seed, "training rows").permutation(len(originals))[:_MOST_ROWS]
    return [originals.tokens[row] for row in rows], originals.labels[rows]
