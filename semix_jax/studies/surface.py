"""The training loss around a model, along two filter-normalised directions.

After Li et al. (2018), "Visualizing the loss landscape of neural nets", arXiv:1712.09913.
"""

import itertools
from collections.abc import Iterator
from typing import Any

import jax
import numpy as np

from semix_jax.encoders.base import Model
from semix_jax.experiment.setup import Setup
from semix_jax.inference import infer
from semix_jax.runtime import progress
from semix_jax.runtime.seeding import generator
from semix_jax.studies import training_fit
from semix_jax.training.trainer import SeedData


def measure(points: int, setup: Setup, data: SeedData, model: Model) -> Iterator[dict[str, Any]]:
    """Covers [-1, 1]². A seed has the same draws and rows under every method."""
    rng = generator(data.seed, "surface")
    first, second = direction(model, rng), direction(model, rng)
    rows = training_fit.sample(data)
    with progress.bar(f"seed {data.seed} surface", points**2, "point") as bar:
        for a, b in itertools.product(np.linspace(-1, 1, points).round(6).tolist(), repeat=2):
            logits = infer(_moved(model, first, second, a, b), rows.tokens, setup.mesh).logits
            logs = rows.target.log_likelihood(logits, rows.targets)
            yield {"a": a, "b": b, "loss": round(float(-logs.mean()), 5)}
            bar.update()


def direction(model: Model, rng: np.random.Generator) -> Model:
    """Draws a Gaussian direction in which each filter is as long as the model's own."""

    def draw(path: Any, weights: jax.Array) -> jax.Array:
        if weights.ndim < 2:
            return jax.numpy.zeros_like(weights)
        # A filter is one output unit, which in a table of embeddings is one row.
        is_table = "embedding" in jax.tree_util.keystr(path[-2:])
        axes = (1,) if is_table else tuple(range(weights.ndim - 1))
        noise = rng.standard_normal(weights.shape, np.float32)
        own, drawn = (np.sqrt(np.square(x).sum(axes, keepdims=True)) for x in (weights, noise))
        return jax.numpy.asarray(noise * own / (drawn + 1e-10))

    return jax.tree.map_with_path(draw, model)


@jax.jit
def _moved(model: Model, first: Model, second: Model, a: float, b: float) -> Model:
    return jax.tree.map(lambda w, x, y: w + a * x + b * y, model, first, second)
