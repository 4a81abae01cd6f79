"""A pretrained transformer with its masked-language-model head."""

import dataclasses

import jax
import jax.numpy as jnp
from flax import nnx

from semix_jax.data.packing import Texts
from semix_jax.encoders.noise import Noise
from semix_jax.encoders.pretrained import Pretrained
from semix_jax.encoders.readout import Readout
from semix_jax.encoders.transformer import ACTIVATIONS, Spec, layer_norm, linear


class _Bias(nnx.Module):
    def __init__(self, size: int):
        self.bias = nnx.Param(jnp.zeros(size))


class _Head(nnx.Module):
    def __init__(self, spec: Spec, rngs: nnx.Rngs):
        self.transform = linear(spec, spec.width, spec.width, rngs)
        self.norm = layer_norm(spec, rngs)
        self.output = _Bias(spec.vocabulary)  # Its weights are the word vectors.


def has_head(pretrained: Pretrained) -> bool:
    modules = pretrained.checkpoint.family.masked_lm.values()
    return pretrained.mask_id is not None and all(map(pretrained.checkpoint.has, modules))


class MaskedLanguageModel(nnx.Module):
    def __init__(self, pretrained: Pretrained, rngs: nnx.Rngs):
        checkpoint = pretrained.checkpoint
        every_token = Readout(("mean",), pooler=False)
        self.encoder = checkpoint.encoder(
            dataclasses.replace(pretrained.spec, readout=every_token), rngs
        )
        self.head = checkpoint.fill(
            nnx.eval_shape(lambda: _Head(pretrained.spec, nnx.Rngs(0))),
            lambda path: checkpoint.family.masked_lm[path[0]],
        )

    def __call__(self, texts: Texts, noise: Noise) -> jax.Array:
        """Returns [tokens, vocabulary] logits."""
        encoder, head = self.encoder, self.head
        hidden = encoder.embed(encoder.words(texts.ids), texts, noise)
        hidden = encoder.layers(hidden, texts.packing, noise, 0, encoder.depth)
        hidden = head.norm(ACTIVATIONS[encoder.spec.activation](head.transform(hidden)))
        return encoder.word_table.attend(hidden) + head.output.bias[...]
