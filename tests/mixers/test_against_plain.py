"""The packed, layer-sharing loss and its gradients against padded, separate passes."""

import dataclasses

import chex
import jax
import jax.numpy as jnp
import numpy as np
import optax
import pytest

from semix_jax.encoders.layers.dropout import NO_DROPOUT
from semix_jax.mixers import MIXERS
from semix_jax.mixers.tmix import scale_layer
from semix_jax.pairing.base import Pairs
from semix_jax.training.objective import FixedShares, Learner, Objective, instance
from tests.support import plain, tiny

# Partners 4 and 5 are outside the batch, and 3 is unmixed. Some are longer than their anchors.
PAIRS = Pairs.of(np.array([2, 0, 1, 3]), np.array([4, 2, 5, 3]), np.array([0.7, 0.6, 0.9, 0.5]))
packed = jax.jit(
    lambda objective, *args: jax.value_and_grad(objective, has_aux=True)(*args), static_argnums=0
)


def plain_mixture(name, layer, model, anchors, partners):
    encoder = model.encoder
    (ids, segments, mask), (their_ids, their_segments, their_mask) = map(
        plain.pad, (anchors, partners)
    )
    words, their_words = encoder.word_table(ids), encoder.word_table(their_ids)
    own = plain.embed(encoder, words, segments)
    other = plain.embed(encoder, their_words, their_segments)

    def blend(first, second):
        share = PAIRS.shares[:, None, None]
        return share * first * mask[..., None] + (1 - share) * second * their_mask[..., None]

    if name == "tmix":
        own = plain.layers(encoder, own, mask, 0, layer)
        other = plain.layers(encoder, other, their_mask, 0, layer)
        return plain.vectors(encoder, blend(own, other), mask, layer)
    if name == "embedmix":
        return plain.vectors(encoder, blend(own, other), mask | their_mask)
    if name == "wordmixup":
        segments = np.where(mask, segments, their_segments)
        hidden = plain.embed(encoder, blend(words, their_words), segments)
        return plain.vectors(encoder, hidden, mask | their_mask)
    own, other = plain.vectors(encoder, own, mask), plain.vectors(encoder, other, their_mask)
    return PAIRS.shares[:, None] * own + (1 - PAIRS.shares[:, None]) * other


def plain_loss(model, name, layer, corpus):
    anchors, partners = ([corpus.tokens[row] for row in rows] for rows in PAIRS[:2])
    prior = jax.lax.stop_gradient(jax.nn.softmax(plain.logits(model, corpus.tokens)))
    targets = 0.8 * corpus.targets + 0.2 * prior
    share = PAIRS.shares[:, None]
    mixed_targets = share * targets[PAIRS.anchors] + (1 - share) * targets[PAIRS.partners]
    mixed = model.head(plain_mixture(name, layer, model, anchors, partners))
    on_originals = optax.softmax_cross_entropy(plain.logits(model, anchors), targets[PAIRS.anchors])
    on_mixtures = optax.softmax_cross_entropy(mixed, mixed_targets)
    penalty = 0.01 / 2 * jnp.sum(model.head.kernel[...] ** 2)
    return 0.3 * on_originals.mean() + 0.7 * on_mixtures.mean() + penalty


@pytest.mark.parametrize(
    ("name", "layer"),
    [
        *(("tmix", layer) for layer in range(3)),
        *(
            pytest.param(name, 0, marks=pytest.mark.full)
            for name in ("embedmix", "wordmixup", "senmixup")
        ),
    ],
)
def test_loss_and_gradients(name, layer, tiny_bert):
    backbone = tiny.backbone(tiny_bert)
    model, corpus = tiny.model(backbone), tiny.corpus(backbone.tokenizer, pairs=True)
    mixer = MIXERS[name](tiny.setting(backbone, layers=(0, 6, 12)))
    mixer = dataclasses.replace(mixer, loss_weights=(0.3, 0.7))
    inputs = tiny.inputs(corpus, mixer, PAIRS, 2, alpha=0.2, head_l2=0.01)
    batch = inputs.batch.replace(mixtures=inputs.batch.mixtures.replace(layer=np.int32(layer)))
    (loss, _), gradients = packed(
        Objective(mixer, instance),
        Learner(model, FixedShares(6)),
        inputs.replace(batch=batch, key=NO_DROPOUT),
    )
    expected = jax.jit(jax.value_and_grad(lambda m: plain_loss(m, name, layer, corpus)))(model)
    chex.assert_trees_all_close((loss, gradients.model), expected, atol=1e-5, rtol=1e-4)


@pytest.mark.parametrize(
    ("depth", "layers"), [(12, [7, 9, 12]), (6, [4, 5, 6]), (24, [14, 18, 24]), (1, [1, 1, 1])]
)
def test_tmix_layers_scale_with_depth(depth, layers):
    assert [scale_layer(layer, depth) for layer in (7, 9, 12)] == layers
