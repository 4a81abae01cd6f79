"""The classification loss: a mixer, a smoother and the weights of their terms."""

import dataclasses
from collections.abc import Callable

import jax
import jax.numpy as jnp
from flax import nnx, struct

from semix_jax.data.tokenization.packing import Array
from semix_jax.encoders.base import Model
from semix_jax.encoders.layers.dropout import NO_DROPOUT, DropoutKey
from semix_jax.mixers.base import Batch, Mixed, Mixer
from semix_jax.ops.labels import mix, smooth_by_instance
from semix_jax.training.step import Metrics

Logits = Callable[[], jax.Array]
"""Computes those of the batch's unmixed texts, with dropout off."""
Targets = tuple[jax.Array, jax.Array]
"""Those of the originals, and of the mixtures."""
Smoother = Callable[[Batch, Mixed, Logits, jax.Array], Targets]
"""Smooths with a weight alpha."""


def unsmoothed(batch: Batch, mixed: Mixed, logits: Logits, alpha: jax.Array) -> Targets:
    return _with_mixtures(batch.targets, batch, mixed)


def uniform(batch: Batch, mixed: Mixed, logits: Logits, alpha: jax.Array) -> Targets:
    return _with_mixtures(batch.target.smooth_uniformly(batch.targets, alpha), batch, mixed)


def instance(batch: Batch, mixed: Mixed, logits: Logits, alpha: jax.Array) -> Targets:
    """Leans towards the current model's prediction on the unmixed text."""
    targets = smooth_by_instance(batch.targets, batch.target.probabilities(logits()), alpha)
    return _with_mixtures(targets, batch, mixed)


def entropy(batch: Batch, mixed: Mixed, logits: Logits, alpha: jax.Array) -> Targets:
    """Leans towards the very predictions being trained, with their gradient, as SE's code does.

    That makes the loss (1 - alpha) CE + alpha H(p), which rewards confidence.
    """
    targets, mixed_targets = unsmoothed(batch, mixed, logits, alpha)
    return (
        (1 - alpha) * targets + alpha * batch.target.probabilities(mixed.original_logits),
        (1 - alpha) * mixed_targets + alpha * batch.target.probabilities(mixed.logits),
    )


SMOOTHERS: dict[str, Smoother] = {
    "none": unsmoothed,
    "uniform": uniform,
    "instance": instance,
    "entropy": entropy,
}


def _with_mixtures(targets: jax.Array, batch: Batch, mixed: Mixed) -> Targets:
    anchors, partners = targets[batch.mixtures.anchors], targets[batch.mixtures.partners]
    return targets, mix(anchors, partners, mixed.shares)


class FixedShares(nnx.Module):
    """Leaves the pairer's shares as they are."""

    def __init__(self, examples: int):
        del examples

    def __call__(self, shares: jax.Array, anchors: jax.Array) -> jax.Array:
        return shares


class LearntShares(FixedShares):
    """DMix's lambda = c_i M_ij, clipped to [0, 1], with one c_i for each example."""

    def __init__(self, examples: int):
        self.scales = nnx.Param(jnp.ones(examples))

    def __call__(self, shares: jax.Array, anchors: jax.Array) -> jax.Array:
        return jnp.clip(self.scales[anchors] * shares, 0, 1)


class Learner(nnx.Module):
    """All that a stage trains."""

    def __init__(self, model: Model, shares: FixedShares):
        self.model = model
        self.shares = shares


class Inputs(struct.PyTreeNode):
    batch: Batch
    rows: Array  # [texts] each text's row in the corpus.
    weights: Array  # [texts] 0 for empty slots, and for partners from outside the batch.
    mixture_weights: Array  # [mixtures] 0 for empty slots.
    key: DropoutKey
    alpha: Array  # The smoother's weight.
    head_l2: Array


@dataclasses.dataclass(frozen=True)
class Objective:
    """a CE(originals) + b CE(mixtures) + head_l2 |W|^2 / 2, for the mixer's weights (a, b)."""

    mixer: Mixer
    smoother: Smoother

    def __call__(self, learner: Learner, inputs: Inputs) -> tuple[jax.Array, Metrics]:
        model, batch, mixtures = learner.model, inputs.batch, inputs.batch.mixtures
        shares = learner.shares(mixtures.shares, inputs.rows[mixtures.anchors])
        batch = batch.replace(mixtures=mixtures.replace(shares=shares))
        mixed = self.mixer(model, batch, inputs.key.fold(0), inputs.key.fold(1))

        def predicted() -> jax.Array:
            if model.has_dropout:
                return jax.lax.stop_gradient(model)(batch.texts, NO_DROPOUT)
            return jax.lax.stop_gradient(mixed.original_logits)

        target = batch.target
        targets, mixed_targets = self.smoother(batch, mixed, predicted, inputs.alpha)

        # A term of weight zero is left out, so that the compiler drops its whole pass.
        on_originals, on_mixtures = self.mixer.loss_weights
        loss, metrics = jnp.zeros(()), {}
        if on_originals:
            logits = mixed.original_logits
            loss += on_originals * target.loss(logits, targets, inputs.weights)
            metrics["margins"] = target.margin(logits, batch.targets)
            metrics["rows"] = jnp.where(inputs.weights > 0, inputs.rows, -1)
        if on_mixtures:
            weights = inputs.mixture_weights
            loss += on_mixtures * target.loss(mixed.logits, mixed_targets, weights)
        penalty = 0.5 * inputs.head_l2 * jnp.sum(jnp.square(model.head.kernel[...]))
        return loss + penalty, {"loss": loss, **metrics}
