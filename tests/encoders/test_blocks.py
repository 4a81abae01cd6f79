"""A family can bring its own block: here a pre-norm one with rotary positions."""

import dataclasses

import jax
import jax.numpy as jnp
import numpy as np
import pytest
import safetensors.numpy
from flax import nnx

from semix_jax.encoders.checkpoints import pretrained
from semix_jax.encoders.checkpoints.checkpoint import encoder_tensors
from semix_jax.encoders.checkpoints.families import FAMILIES
from semix_jax.encoders.checkpoints.saved import SavedEncoder
from semix_jax.encoders.layers.blocks import Block, layer_norm, linear
from semix_jax.encoders.layers.dropout import NO_DROPOUT
from semix_jax.encoders.readouts.readout import Readout
from semix_jax.encoders.transformers.transformer import Transformer
from tests.support import tiny


def rotate(values, positions):
    """Rotates each pair of neighbouring channels by an angle of its token's position."""
    turned = jax.lax.complex(values[:, ::2], values[:, 1::2]) * jnp.exp(0.3j * positions[:, None])
    return jnp.stack([turned.real, turned.imag], -1).reshape(values.shape)


class RotaryBlock(Block):
    def __init__(self, spec, index, rngs):
        super().__init__(spec, index, rngs)
        self.norm = layer_norm(spec, rngs)
        self.project = linear(spec, spec.width, spec.width, rngs)
        self.final_norm = nnx.data(layer_norm(spec, rngs) if index == spec.depth - 1 else None)

    def forward(self, targets, sources, attend, key):
        queries, keys = (
            rotate(self.project(self.norm(tokens.states)), tokens.positions)
            for tokens in (targets, sources)
        )
        states = targets.states + attend(queries, keys, self.norm(sources.states))
        return self.final_norm(states) if self.final_norm else states


def unpacked(encoder, ids):
    """The same model on one text, written out."""
    states = encoder.embedding_norm(encoder.word_table(ids))
    for block in encoder.blocks:
        values = block.norm(states)
        keys = rotate(block.project(values), jnp.arange(len(ids)))
        heads = (x.reshape(len(ids), tiny.HEADS, -1) for x in (keys, keys, values))
        states += jax.nn.dot_product_attention(*heads).reshape(states.shape)
    return block.final_norm(states)


@pytest.mark.parametrize("pooling", ["cls", "mean"])
def test_a_family_with_its_own_block_is_loaded_packed_and_saved(pooling, tmp_path, monkeypatch):
    bert, readout = FAMILIES["bert"], Readout((pooling,), pooler=False)
    own = {"block": RotaryBlock, "position_embeddings": False, "segments": 0}
    family = dataclasses.replace(
        bert,
        spec=lambda config: dataclasses.replace(bert.spec(config), **own),
        modules={**bert.modules, "final_norm": "final_norm"},
        blocks="layers",
        block={"norm": "attention_norm", "project": "attention.qk"},
    )
    spec = dataclasses.replace(pretrained.load(tiny.write_bert(tmp_path), 64).spec, **own)
    tensors = encoder_tensors(Transformer(spec, nnx.Rngs(0)), family)
    assert {"layers.1.attention.qk.weight", "final_norm.bias"} <= set(tensors)
    rng = np.random.default_rng(0)
    tensors = {name: rng.normal(0, 0.5, each.shape) for name, each in tensors.items()}
    safetensors.numpy.save_file(tensors, tmp_path / "model.safetensors")
    monkeypatch.setitem(FAMILIES, "bert", family)

    loaded = pretrained.load(str(tmp_path), 64)
    SavedEncoder.of(loaded.backbone().build(nnx.Rngs(0)), loaded).save(tmp_path / "saved")
    encoder = SavedEncoder.load(tmp_path / "saved", readout, None).module()
    tokens = tiny.corpus(loaded.tokenizer).tokens
    texts, slots = tiny.pack(tokens, shards=2)

    @jax.jit
    def vectors(encoder):
        hidden = encoder.embed(encoder.words(texts.ids), texts, NO_DROPOUT)
        hidden = encoder.layers(hidden, texts.packing, NO_DROPOUT, 0, encoder.depth)
        return encoder.read(hidden, texts.packing)

    for row in (0, -1):
        states = jax.jit(unpacked)(encoder, tokens[row]["id"])
        expected = states[0] if pooling == "cls" else states.mean(axis=0)
        np.testing.assert_allclose(vectors(encoder)[slots[row]], expected, atol=1e-5)
