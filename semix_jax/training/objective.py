"""The classification loss: a mixer, a smoother and the weights of their terms."""

import dataclasses

import jax
import jax.numpy as jnp
from flax import nnx, struct

from semix_jax.data.packing import Array
from semix_jax.encoders.base import Model
from semix_jax.encoders.dropout import DropoutKey
from semix_jax.mixers.base import Batch, Mixer
from semix_jax.ops.difficulty import margin
from semix_jax.ops.labels import mix, soft_cross_entropy
from semix_jax.training.smoothers import Smoother
from semix_jax.training.step import Metrics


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
    weights: Array  # [texts] 0 for filler, and for partners from outside the batch.
    mixture_weights: Array  # [mixtures] 0 for filler.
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

        one_hot = jax.nn.one_hot(batch.labels, model.head.out_features)
        targets = self.smoother(model, batch.texts, one_hot, inputs.alpha)
        mixed_targets = mix(targets[mixtures.anchors], targets[mixtures.partners], mixed.shares)

        # A term of weight zero is left out, so that the compiler drops its whole pass.
        on_originals, on_mixtures = self.mixer.loss_weights
        loss, metrics = jnp.zeros(()), {}
        if on_originals:
            logits = mixed.original_logits
            loss += on_originals * soft_cross_entropy(logits, targets, inputs.weights)
            metrics["margins"] = margin(logits, batch.labels)
            metrics["rows"] = jnp.where(inputs.weights > 0, inputs.rows, -1)
        if on_mixtures:
            weights = inputs.mixture_weights
            loss += on_mixtures * soft_cross_entropy(mixed.logits, mixed_targets, weights)
        penalty = 0.5 * inputs.head_l2 * jnp.sum(jnp.square(model.head.kernel[...]))
        return loss + penalty, {"loss": loss, **metrics}
