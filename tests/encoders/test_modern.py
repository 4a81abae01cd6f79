"""ModernBERT. `test_parity.py` holds it to transformers."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from flax import nnx

from semix_jax import Classifier, inference
from semix_jax.classifier import presets
from semix_jax.data.tokenization.tokens import tokenize
from semix_jax.encoders.checkpoints import pretrained
from semix_jax.encoders.layers.dropout import NO_DROPOUT
from semix_jax.encoders.layers.modern import rotate
from semix_jax.encoders.readouts import readers
from semix_jax.errors import UsageError
from tests.support import exports, tiny


def test_each_pair_of_channels_turns_at_its_own_rate():
    # One head of four channels, at position 2: the pairs turn by 2 and by 2 / √100.
    turned = rotate(jnp.array([[1.0, 0.0, 0.0, 1.0]]), jnp.array([2]), heads=1, base=100.0)
    expected = [np.cos(2), -np.sin(0.2), np.sin(2), np.cos(0.2)]
    np.testing.assert_allclose(turned[0], expected, atol=1e-6)


def test_a_local_layer_sees_three_tokens_each_way(tmp_path):
    loaded = pretrained.load(tiny.write_modern_bert(tmp_path), 64)
    encoder = loaded.backbone().build(nnx.Rngs(0))
    texts, _ = tiny.pack(tokenize(loaded.tokenizer, [("card " * 12,)]))
    hidden = np.random.default_rng(0).normal(size=(len(texts.ids), tiny.WIDTH)).astype("f4")
    layer = jax.jit(lambda hidden: encoder.layers(hidden, texts.packing, NO_DROPOUT, 1, 2)[:14])
    changed = layer(np.where(np.arange(len(hidden))[:, None] == 6, -hidden, hidden))
    assert np.flatnonzero(np.any(changed != layer(hidden), axis=1)).tolist() == [*range(3, 10)]


def test_a_classifier_is_read_as_it_was_trained(tmp_path):
    head = {"architectures": ["ModernBertForSequenceClassification"], "classifier_pooling": "mean"}
    loaded = pretrained.load(tiny.write_modern_bert(tmp_path, **head), 64)
    assert readers.pooled(loaded).spec.readout.poolings == ("mean",)
    assert not readers.can_fill_masks(loaded)


def test_scaled_rotary_positions_are_refused(tmp_path):
    folder = tiny.write_modern_bert(tmp_path, rope_scaling={"rope_type": "linear", "factor": 2.0})
    with pytest.raises(UsageError, match="of type linear are not supported"):
        pretrained.load(folder, 64)


@pytest.mark.full
@pytest.mark.usefixtures("one_device")
def test_onnx_runtime_and_an_export_agree_with_jax(tmp_path, monkeypatch):
    folder, texts = tiny.write_modern_bert(tmp_path / "encoder"), tiny.SENTENCES[:30]
    monkeypatch.setitem(presets.PRESETS, "frozen", presets.Preset((presets.View(folder),), ()))
    model = Classifier("frozen").fit(texts[:6], ["a", "b"] * 3)
    (reader,) = (member.reader for member in model._ensemble.members)
    tokens = tokenize(reader.encoder.tokenizer, list(zip(texts)))
    expected = inference.Embedder(reader.encoder.module(), tiny.one_device())(tokens)
    assert reader.graph
    np.testing.assert_allclose(reader(list(zip(texts)))[:, 0], expected, atol=2e-5)

    model.export(tmp_path / "out")
    found = exports.answers(exports.bare_python(tmp_path), tmp_path / "out", texts)
    probabilities = [list(answer["probabilities"].values()) for answer in found]
    np.testing.assert_allclose(probabilities, model.predict_proba(texts), atol=1e-4)
    assert np.ptp(probabilities, axis=0).max() > 1e-2
