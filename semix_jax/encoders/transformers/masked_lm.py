"""A pretrained transformer with its masked-language-model head."""

import dataclasses

import jax
import jax.numpy as jnp
from flax import nnx

from semix_jax.data.tokenization.packing import Texts
from semix_jax.encoders.checkpoints.pretrained import Pretrained
from semix_jax.encoders.layers.blocks import ACTIVATIONS, Spec, layer_norm, linear
from semix_jax.encoders.layers.dropout import DropoutKey
from semix_jax.encoders.readouts.readout import Readout


class _Bias(nnx.Module):
    def __init__(self, size: int):
        self.bias = nnx.Param(jnp.zeros(size))


class Head(nnx.Module):
    def __init__(self, spec: Spec, rngs: nnx.Rngs):
        self.activation = spec.head_activation or spec.activation
        self.transform = linear(spec, spec.width, spec.width, rngs, spec.head_bias)
        self.norm = layer_norm(spec, rngs)
        self.output = _Bias(spec.vocabulary)  # Its weights are tied to the word embeddings.

    def __call__(self, hidden: jax.Array) -> jax.Array:
        """Returns the vectors whose products with the word embeddings are the logits."""
        return self.norm(ACTIVATIONS[self.activation](self.transform(hidden)))


def has_head(pretrained: Pretrained) -> bool:
    modules = pretrained.checkpoint.family.masked_lm.values()
    return pretrained.mask_id is not None and all(map(pretrained.checkpoint.has, modules))


def load_head(pretrained: Pretrained) -> Head:
    checkpoint = pretrained.checkpoint
    skeleton = nnx.eval_shape(lambda: Head(pretrained.spec, nnx.Rngs(0)))
    return checkpoint.fill(skeleton, lambda path: checkpoint.family.masked_lm[path[0]])


class MaskedLanguageModel(nnx.Module):
    def __init__(self, pretrained: Pretrained, rngs: nnx.Rngs):
        every_token = Readout(("mean",), pooler=False)
        self.encoder = pretrained.checkpoint.encoder(
            dataclasses.replace(pretrained.spec, readout=every_token), rngs
        )
        self.head = load_head(pretrained)

    def __call__(self, texts: Texts, key: DropoutKey) -> jax.Array:
        """Returns [tokens, vocabulary] logits."""
        encoder, head = self.encoder, self.head
        hidden = encoder.embed(encoder.words(texts.ids), texts, key)
        hidden = encoder.layers(hidden, texts.packing, key, 0, encoder.depth)
        words, precision = encoder.word_table.embedding[...], encoder.spec.precision
        return jnp.dot(head(hidden), words.T, precision=precision) + head.output.bias[...]
