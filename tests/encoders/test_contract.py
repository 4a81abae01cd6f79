"""What holds for every encoder."""

import dataclasses
import functools
import re

import jax
import jax.numpy as jnp
import numpy as np
import pytest
import transformers
from flax import nnx

from semix_jax.data.tokenization.layout import Capacity, Layout
from semix_jax.encoders.backbones import WORD_ENCODERS
from semix_jax.encoders.checkpoints.families import FAMILIES
from semix_jax.encoders.layers.dropout import NO_DROPOUT, DropoutKey
from semix_jax.encoders.readouts.readout import POOLINGS, Readout
from semix_jax.encoders.transformers.transformer import Transformer
from semix_jax.encoders.word_level import words
from tests.support import tiny

run = jax.jit(lambda model, texts, key: model(texts, key))


@pytest.fixture(scope="module", params=[*FAMILIES, "pooled", *WORD_ENCODERS])
def case(request, tiny_bert):
    if request.param in WORD_ENCODERS:
        options = words.WordOptions(None, 8, frozen=False, lowercase=True)
        backbone = words.backbone(WORD_ENCODERS[request.param], tiny.SENTENCES, options, 64)
    else:
        family = "bert" if request.param == "pooled" else request.param
        spec = FAMILIES[family].spec(transformers.AutoConfig.for_model(family))
        sizes = {"vocabulary": len(tiny.VOCABULARY), "width": 8, "heads": 2, "mlp_width": 8}
        spec = dataclasses.replace(spec, depth=2, **sizes)
        if request.param == "pooled":
            spec = dataclasses.replace(spec, readout=Readout(tuple(POOLINGS), False, True))
        build = functools.partial(Transformer, spec)
        backbone = tiny.backbone(tiny_bert)._replace(depth=2, build=build)
    return tiny.model(backbone), tiny.corpus(backbone.tokenizer, pairs=True).tokens


@pytest.mark.parametrize("key", [NO_DROPOUT, DropoutKey(np.uint32(1))], ids=["plain", "dropout"])
def test_packing_changes_no_result(case, key):
    model, tokens = case
    texts, slots = tiny.pack(tokens)
    roomy, roomy_slots = Layout(tokens, 2).pack(Capacity(tokens=200, texts=5, length=70, lanes=4))
    np.testing.assert_allclose(
        run(model, texts, key)[slots], run(model, roomy, key)[roomy_slots], atol=1e-5
    )


def test_a_text_sees_no_other(case):
    model, tokens = case
    texts, slots = tiny.pack(tokens)
    others = texts.packing.slots != slots[0]
    changed = run(model, texts.replace(ids=np.where(others, 7, texts.ids)), NO_DROPOUT)
    differs = np.abs(changed - run(model, texts, NO_DROPOUT)).max(axis=1)[slots] > 0
    assert differs.tolist() == [False] + [True] * 5


@pytest.mark.parametrize("platform", ["cuda", "tpu"])
def test_float32_is_asked_of_every_matmul_and_its_gradients(case, platform):
    model, tokens = case
    texts, _ = tiny.pack(tokens)
    gradient = jax.jit(jax.grad(lambda model: model(texts, DropoutKey(np.uint32(1))).sum()))
    text = gradient.trace(model).lower(lowering_platforms=(platform,)).as_text()
    products = re.findall(r"stablehlo\.(?:dot|convolution).*", text)
    assert products
    assert [each for each in products if "precision = [HIGHEST, HIGHEST]" not in each] == []


def test_dropout_acts(case):
    model, tokens = case
    texts, _ = tiny.pack(tokens)
    first, second = (run(model, texts, DropoutKey(np.uint32(seed))) for seed in (1, 2))
    assert np.abs(first - second).max() > 1e-3


def test_it_can_stop_between_layers_and_learns_despite_empty_slots(case):
    model, tokens = case
    texts, _ = Layout(tokens, 1).pack(Capacity(tokens=300, texts=8, length=64, lanes=8))
    key, middle = DropoutKey(np.uint32(1)), model.encoder.depth // 2

    def in_two_parts(model):
        hidden = model.encoder.layers(model.embed(texts, key), texts.packing, key, 0, middle)
        logits = model.finish(hidden, texts.packing, key, middle)
        return jnp.sum(jnp.sin(logits)), logits

    gradients, logits = jax.jit(jax.grad(in_two_parts, has_aux=True))(model)
    np.testing.assert_allclose(logits, run(model, texts, key), atol=1e-5)
    for path, gradient in nnx.to_flat_state(nnx.state(gradients)):
        assert np.isfinite(gradient[...]).all(), path
        assert np.any(gradient[...]) or path[-2:] == ("key", "bias"), path  # Softmax ignores it.
