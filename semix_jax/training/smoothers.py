"""Smoothers turn one-hot labels into targets, inside the step."""

from collections.abc import Callable

import jax

from semix_jax.data.packing import Texts
from semix_jax.encoders.base import Model
from semix_jax.encoders.dropout import NO_DROPOUT
from semix_jax.ops.labels import smooth_by_instance, smooth_uniformly

Smoother = Callable[[Model, Texts, jax.Array, jax.Array], jax.Array]
"""Takes the model, the texts, their one-hot labels and the weight alpha."""


def unsmoothed(model: Model, texts: Texts, labels: jax.Array, alpha: jax.Array) -> jax.Array:
    return labels


def uniform(model: Model, texts: Texts, labels: jax.Array, alpha: jax.Array) -> jax.Array:
    return smooth_uniformly(labels, alpha)


def instance(model: Model, texts: Texts, labels: jax.Array, alpha: jax.Array) -> jax.Array:
    """Leans towards the current model's prediction on the unmixed text, dropout off."""
    logits = jax.lax.stop_gradient(model)(texts, NO_DROPOUT)
    return smooth_by_instance(labels, jax.nn.softmax(logits), alpha)


SMOOTHERS: dict[str, Smoother] = {"none": unsmoothed, "uniform": uniform, "instance": instance}
