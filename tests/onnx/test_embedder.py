import dataclasses
import subprocess
import sys

import numpy as np
import pytest
from flax import nnx

from semix_jax import inference
from semix_jax.data.tokenization.tokens import tokenize
from semix_jax.encoders.checkpoints import pretrained
from semix_jax.encoders.checkpoints.checkpoint import encoder_tensors
from semix_jax.encoders.checkpoints.families import FAMILIES
from semix_jax.encoders.checkpoints.saved import SavedEncoder
from semix_jax.encoders.readouts import readers
from semix_jax.encoders.readouts.readout import POOLINGS, Readout
from semix_jax.errors import UsageError
from semix_jax.onnx import embedder, graphs
from semix_jax.runtime import cache
from tests.support import tiny

TEXTS = [("",), ("[MASK]", "my card"), *((" ".join(tiny.SENTENCES[:n]),) for n in range(1, 30))]


saved = SavedEncoder.of


def test_untrained_weights_are_those_of_the_loaded_module(tiny_bert):
    loaded = pretrained.load(tiny_bert, 64)
    assert (
        saved(loaded).checksum() == saved(loaded, loaded.backbone().build(nnx.Rngs(0))).checksum()
    )


def assert_agrees_with_jax(encoder):
    tokens = tokenize(encoder.tokenizer, TEXTS)
    expected = inference.Embedder(encoder.module(), tiny.one_device())(tokens)
    np.testing.assert_allclose(
        embedder.Embedder(encoder, embedder.graph_of(encoder))(tokens), expected, atol=2e-5
    )
    assert np.median(expected.std(axis=0)) > 1e-3


def test_the_state_at_a_mask(tiny_bert):
    assert_agrees_with_jax(saved(readers.cloze(pretrained.load(tiny_bert, 64))))


def test_relative_positions_and_every_pooling_after_a_prompt(tiny_bert):
    bert = saved(pretrained.load(tiny_bert, 60))
    config = bert.config | {"model_type": "mpnet", "relative_attention_num_buckets": 32}
    readout = Readout(tuple(POOLINGS), False, True, skipped_tokens=1, dimensions=60)
    spec = dataclasses.replace(bert.module().spec, segments=0, relative_buckets=32, readout=readout)
    tensors = encoder_tensors(type(bert.module())(spec, nnx.Rngs(0)), FAMILIES["mpnet"])
    rng = np.random.default_rng(0)
    tensors = {name: rng.normal(0, 0.5, own.shape).astype("f4") for name, own in tensors.items()}
    assert_agrees_with_jax(
        dataclasses.replace(bert, config=config, readout=readout, tensors=tensors)
    )


@pytest.mark.full
@pytest.mark.parametrize(
    "name", ["distilbert/distilbert-base-uncased", "sentence-transformers/all-mpnet-base-v2"]
)
def test_real_encoders(name):
    assert_agrees_with_jax(saved(readers.pooled(pretrained.load(name, 200))))


def test_a_config_that_does_not_match_the_weights_is_refused(tiny_bert):
    encoder = saved(pretrained.load(tiny_bert, 64))
    with pytest.raises(UsageError, match=r"do not match its config\.json"):
        embedder.graph_of(
            dataclasses.replace(encoder, config=encoder.config | {"num_hidden_layers": 1})
        )


def test_stray_output_and_odd_paths_do_not_spoil_a_graph(tiny_bert, tmp_path, monkeypatch):
    (tmp_path / "sitecustomize.py").write_text("print('Welcome!')")
    monkeypatch.setattr(sys, "path", [tmp_path, *sys.path])
    monkeypatch.setattr(cache, "folder", lambda name: tmp_path / name)
    assert_agrees_with_jax(saved(pretrained.load(tiny_bert, 64)))


def test_a_change_to_any_source_file_converts_anew(tmp_path, monkeypatch):
    results, source = iter([b"first", b"second"]), tmp_path / "ops/neighbours.py"
    monkeypatch.setattr(graphs, "convert", lambda *_: next(results))
    monkeypatch.setattr(cache, "source_digest", cache.source_digest.__wrapped__)
    monkeypatch.setattr(cache, "_PACKAGE", tmp_path)
    monkeypatch.setattr(cache, "folder", lambda name: tmp_path / name)
    source.parent.mkdir()
    for code, graph in ((b"old", b"first"), (b"new", b"second")):
        source.write_bytes(code)
        assert graphs.cached(graphs.Signature("a:b", {}, {}, []), {}) == graph


def test_a_graph_is_converted_once_unless_it_is_damaged(tmp_path, monkeypatch):
    results = iter([b"first", b"second", b"third", b"fourth"])
    monkeypatch.setattr(graphs, "convert", lambda *_: next(results))
    monkeypatch.setattr(cache, "folder", lambda name: tmp_path)
    signature = graphs.Signature("a:b", {}, {}, [])
    assert graphs.cached(signature, {"w": np.zeros(2)}) == b"first"
    assert graphs.cached(signature, {"w": np.ones(2)}) == b"first"
    (entry,) = tmp_path.iterdir()
    entry.write_bytes(entry.read_bytes()[:-1])
    assert graphs.cached(signature, {"w": np.ones(2)}) == b"second"
    assert graphs.cached(signature, {"w": np.ones(3)}) == b"third"
    monkeypatch.setattr(cache, "folder", lambda name: entry / name)  # It cannot be made.
    assert graphs.cached(signature, {"w": np.ones(3)}) == b"fourth"


@pytest.mark.parametrize(
    "module",
    [
        "cli.commands.predict",
        "cli.commands.export",
        "classifier.estimator",
        "classifier.ship.standalone",
    ],
)
def test_telemetry_is_off_before_the_runtime_loads(module):
    code = f"""
import os, sys
del os.environ["ORT_DISABLE_TELEMETRY"]

class Watch:
    def find_spec(self, name, *_):
        if name == "onnxruntime":
            print(os.environ.get("ORT_DISABLE_TELEMETRY"), flush=True)
            os._exit(0)

sys.meta_path.insert(0, Watch())
import semix_jax.{module}
"""
    assert subprocess.check_output([sys.executable, "-c", code]).strip() == b"1"
