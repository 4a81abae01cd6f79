"""What only accelerators use by default, against the plain step, on CPU."""

import dataclasses
import re

import chex
import jax
import numpy as np
import pytest
from flax import nnx

from semix_jax import recipe
from semix_jax.data import tasks
from semix_jax.encoders.checkpoints import pretrained
from semix_jax.encoders.layers.dropout import NO_DROPOUT, DropoutKey
from semix_jax.experiment.setup import Setup
from semix_jax.mixers import MIXERS
from semix_jax.runtime.devices import data_mesh
from semix_jax.training.seed_group import SeedGroup
from semix_jax.training.step import State
from tests.support import tiny


def loss_and_gradients(folder, key, **options):
    loaded = pretrained.load(folder, 64)
    model = tiny.model(loaded._replace(spec=dataclasses.replace(loaded.spec, **options)).backbone())
    texts, slots = tiny.pack(tiny.corpus(loaded.tokenizer, pairs=True).tokens)
    measure = jax.value_and_grad(lambda model: (model(texts, key)[slots] ** 2).mean())
    return jax.tree.leaves(jax.jit(measure)(model))


@pytest.mark.parametrize(
    ("options", "key"),
    [
        ({"rematerialize": True}, DropoutKey(np.uint32(1))),
        ({"attention_kernel": "xla"}, NO_DROPOUT),
    ],
)
def test_an_option_changes_no_gradient(tiny_bert, options, key):
    found, plain = (loss_and_gradients(tiny_bert, key, **each) for each in (options, {}))
    chex.assert_trees_all_close(found, plain, atol=1e-4, rtol=1e-4)


def last_step(encoder, group, **fields):
    config = tiny.config(encoder, **fields)
    return Setup.of(config, tasks.load(config), group.mesh).largest_steps(group)[-1]


def test_rematerialising_keeps_fewer_activations(tiny_bert):
    group = SeedGroup(tiny.one_device())
    less, more = (
        last_step(tiny_bert, group, rematerialize=x).estimate_bytes() for x in (True, False)
    )
    assert less < more / 2


def test_a_sharded_state_holds_a_quarter_of_each_matrix_on_a_device(tiny_bert):
    state = State.create(tiny.model(tiny.backbone(tiny_bert)), SeedGroup(data_mesh(), 1, True))
    matrices = [leaf for leaf in jax.tree.leaves(state) if leaf.ndim > 1]
    assert len(matrices) == 3 * sum(x.ndim > 1 for x in jax.tree.leaves(nnx.state(state.module)))
    assert all(4 * leaf.addressable_shards[0].data.size == leaf.size for leaf in matrices)


@pytest.mark.full
@pytest.mark.parametrize("mixer", MIXERS)
def test_the_step_of_a_group_lowers_for_tpu_and_cuda(mixer, tiny_bert, monkeypatch):
    monkeypatch.setattr(recipe, "_parses", lambda *_: tiny.word_pair_parses())
    group = SeedGroup(data_mesh(rows=2), 4, shards_state=True)
    traced = last_step(tiny_bert, group, method=f"{mixer}+se", precision="bfloat16").trace()
    for platform in ("tpu", "cuda"):
        text = traced.lower(lowering_platforms=(platform,)).as_text()
        assert re.search(r"stablehlo.dot_general.*bf16", text)
