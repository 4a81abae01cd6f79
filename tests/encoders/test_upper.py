import dataclasses

import jax
import numpy as np
import pytest
from flax import nnx

from semix_jax.encoders.base import Model
from semix_jax.encoders.checkpoints import pretrained
from semix_jax.encoders.layers.dropout import NO_DROPOUT
from semix_jax.encoders.transformers.transformer import Transformer
from semix_jax.encoders.transformers.upper import CachedLayers, FrozenLayers, UpperLayers
from semix_jax.inference import cache_lower_layers
from semix_jax.runtime.devices import data_mesh
from tests.support import tiny


@pytest.mark.parametrize("cached", [True, False])
def test_upper_layers_give_the_outputs_and_gradients_of_the_whole_encoder(tiny_bert, cached):
    loaded = pretrained.load(tiny_bert, 64)
    whole = Transformer(dataclasses.replace(loaded.spec, relative_buckets=8), nnx.Rngs(0))
    tokens = tiny.corpus(loaded.tokenizer).tokens
    states, kept = cache_lower_layers(whole, tokens, 1, data_mesh(), None)
    lower, kept = (
        (CachedLayers(jax.device_get(states)), kept) if cached else (FrozenLayers(whole, 1), tokens)
    )
    top = UpperLayers(whole, 1, lower)
    kernel = np.random.default_rng(0).normal(size=(tiny.WIDTH, 3))

    def measure(encoder, tokens):
        texts, slots = tiny.pack(tokens)
        model = Model.with_head(encoder, kernel, kernel[0])
        return jax.jit(nnx.value_and_grad(lambda m: (m(texts, NO_DROPOUT)[slots] ** 2).sum()))(
            model
        )

    (loss, gradients), (full_loss, full) = measure(top, kept), measure(whole, tokens)
    np.testing.assert_allclose(loss, full_loss, rtol=1e-5)
    assert set(gradients["encoder"]) == {"blocks", "pooler"}
    pairs = (gradients["encoder"]["blocks"][0], full["encoder"]["blocks"][1])
    jax.tree.map(lambda a, b: np.testing.assert_allclose(a, b, atol=1e-5), *pairs)
