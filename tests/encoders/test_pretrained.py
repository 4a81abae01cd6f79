import json

import jax.numpy as jnp
import numpy as np
import pytest
import safetensors.numpy
from flax import nnx

from semix_jax.data.tokenization.tokens import tokenize
from semix_jax.encoders.checkpoints import pretrained, published
from semix_jax.encoders.checkpoints.saved import SavedEncoder
from semix_jax.encoders.checkpoints.sentence_transformers import EmbeddingConfig
from semix_jax.encoders.readouts.readout import Readout
from semix_jax.errors import UsageError
from tests.support import tiny

QUERY = "bert.encoder.layer.1.attention.self.query.weight"


def write_sentence_transformer(folder, pooling, stages=("Transformer", "Pooling"), **options):
    tiny.write_bert(folder)
    modules = [{"type": f"sentence_transformers.models.{name}", "path": name} for name in stages]
    (folder / "modules.json").write_text(json.dumps(modules))
    (folder / "Pooling").mkdir()
    (folder / "Pooling/config.json").write_text(json.dumps(pooling))
    (folder / "sentence_bert_config.json").write_text(json.dumps(options))
    return str(folder)


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda tensors: tensors.pop(QUERY), "1 missing: encoder.layer.1.attention.self.query"),
        (lambda tensors: tensors.pop("bert.pooler.dense.bias"), "1 missing: pooler"),
        (lambda tensors: tensors.update(adapter=tensors[QUERY]), "1 unknown: adapter"),
        (lambda tensors: tensors.update({QUERY: tensors[QUERY][:3]}), "1 misshapen"),
    ],
)
def test_every_tensor_is_accounted_for(tmp_path, edit, message):
    with pytest.raises(UsageError, match=message):
        pretrained.load(tiny.write_bert(tmp_path, edit), 64)


@pytest.mark.parametrize(
    ("name", "message"),
    [("model.safetensors", "pickled"), ("config.json", "config.json"), ("vocab.txt", "tokenizer")],
)
def test_a_missing_file_is_named(tmp_path, name, message):
    tiny.write_bert(tmp_path)
    (tmp_path / name).unlink()
    with pytest.raises(UsageError, match=message):
        pretrained.load(str(tmp_path), 64)


@pytest.mark.parametrize("value", [np.nan, np.inf])
@pytest.mark.parametrize("name", [QUERY, "bert.embeddings.word_embeddings.weight"])
def test_weights_that_are_not_finite_are_refused(tmp_path, name, value):
    folder = tiny.write_bert(tmp_path, lambda tensors: tensors[name].put(3, value))
    with pytest.raises(UsageError, match=f"{name} holds NaN or infinity"):
        tiny.backbone(folder).build(nnx.Rngs(0))


@pytest.mark.parametrize("kept", [0, 100, -1])
def test_a_truncated_file_is_named(tmp_path, kept):
    tiny.write_bert(tmp_path)
    path = tmp_path / "model.safetensors"
    path.write_bytes(path.read_bytes()[:kept])
    with pytest.raises(UsageError, match=r"model\.safetensors is damaged or truncated"):
        pretrained.load(str(tmp_path), 64)


def test_other_architectures_and_unknown_names_are_refused(tmp_path):
    with pytest.raises(UsageError, match="electra model"):
        pretrained.load(tiny.write_bert(tmp_path, model_type="electra"), 64)
    with pytest.raises(UsageError, match="not a folder"):
        pretrained.load(str(tmp_path / "absent"), 64)


def test_sharded_half_precision_weights_without_a_pooler(tmp_path):
    tiny.write_bert(tmp_path)
    tensors = safetensors.numpy.load_file(tmp_path / "model.safetensors")
    (tmp_path / "model.safetensors").unlink()
    files = {name: f"model-{len(name) % 2}.safetensors" for name in tensors if "pooler" not in name}
    for file in set(files.values()):
        part = {name: tensors[name].astype(jnp.bfloat16) for name in files if files[name] == file}
        safetensors.numpy.save_file(part, tmp_path / file)
    (tmp_path / "model.safetensors.index.json").write_text(json.dumps({"weight_map": files}))
    encoder = tiny.backbone(str(tmp_path)).build(nnx.Rngs(0))
    kernel = encoder.blocks[1].query.kernel[...]
    assert kernel.dtype == np.float32
    np.testing.assert_allclose(kernel, tensors[QUERY].T, rtol=0.01)
    assert 0.01 < encoder.pooler.kernel[...].std() < 0.03


def test_texts_are_cut_to_the_models_positions(tiny_bert):
    assert len(pretrained.load(tiny_bert, 128).tokenizer.encode("the " * 200)) == 64


@pytest.mark.parametrize(
    ("pooling", "modes"),
    [
        ({"pooling_mode_mean_tokens": True, "pooling_mode_cls_token": False}, ("mean",)),
        ({"pooling_mode_mean_tokens": True, "pooling_mode_max_tokens": True}, ("max", "mean")),
        ({"pooling_mode": "cls"}, ("cls",)),
    ],
)
def test_sentence_transformers_keep_their_pooling_and_length(tmp_path, pooling, modes):
    model = pretrained.load(write_sentence_transformer(tmp_path, pooling, max_seq_length=9), 64)
    assert model.spec.readout == Readout(modes, pooler=False)
    assert len(model.tokenizer.encode("the " * 200)) == 9


def set_prompt(folder, prompt):
    settings = {"prompts": {"task": prompt}, "default_prompt_name": "task"}
    (folder / "config_sentence_transformers.json").write_text(json.dumps(settings))


def spelt(folder, *text, max_length=64):
    tokenizer = pretrained.load(str(folder), max_length).tokenizer
    (tokens,) = tokenize(tokenizer, [text])
    return " ".join(map(tokenizer.id_to_token, tokens["id"])), tokens


def test_a_newer_folder_keeps_its_length_in_the_tokenizer(tmp_path):
    write_sentence_transformer(tmp_path, {"pooling_mode": "mean"})
    options = {"tokenizer_class": "BertTokenizer", "model_max_length": 9}
    (tmp_path / "tokenizer_config.json").write_text(json.dumps(options))
    assert len(spelt(tmp_path, "the " * 200)[1]) == 9


def test_the_default_prompt_is_special_and_outlasts_truncation(tmp_path):
    write_sentence_transformer(tmp_path, {"pooling_mode": "mean"})
    set_prompt(tmp_path, "my order ")
    assert (
        spelt(tmp_path, "it was late " * 3, max_length=7)[0] == "[CLS] my order it was late [SEP]"
    )
    words, tokens = spelt(tmp_path, "late", "it was")
    assert words == "[CLS] my order late [SEP] it was [SEP]"
    assert tokens["segment"].tolist() == [0, 0, 0, 0, 0, 1, 1, 1]
    assert tokens["sentence"].tolist() == [0, 0, 0, 1, 0, 2, 2, 0]
    with pytest.raises(UsageError, match="leaves no room"):
        pretrained.load(str(tmp_path), 6)


def test_a_prompt_goes_with_the_weights_and_a_folders_own_comes_first(tmp_path, monkeypatch):
    loaded = pretrained.load(tiny.write_bert(tmp_path / "e5-small"), 64)
    assert spelt(tmp_path / "e5-small", "late")[0] == "[CLS] late [SEP]"
    known = EmbeddingConfig(Readout(("max",), pooler=False), prompt="my ")
    monkeypatch.setitem(published.SETTINGS, loaded.checkpoint.fingerprint(loaded.spec), known)

    def halve(tensors):
        tensors.update({name: value.astype(jnp.bfloat16) for name, value in tensors.items()})

    loaded = pretrained.load(tiny.write_bert(tmp_path / "half", halve), 64)
    assert loaded.spec.readout == known.readout
    SavedEncoder.of(loaded).save(tmp_path / "saved")
    write_sentence_transformer(tmp_path / "own", {"pooling_mode": "mean"})
    for name in ("half", "saved", "own"):
        assert spelt(tmp_path / name, "late")[0] == "[CLS] my late [SEP]"
    set_prompt(tmp_path / "own", "")
    tiny.write_bert(
        tmp_path / "tuned", lambda tensors: tensors[QUERY].put(0, -tensors[QUERY][0, 0])
    )
    for name in ("own", "tuned"):
        assert spelt(tmp_path / name, "late")[0] == "[CLS] late [SEP]"


def test_a_stage_that_would_be_skipped_is_refused(tmp_path):
    folder = write_sentence_transformer(tmp_path, {"pooling_mode": "cls"}, ("Pooling", "Dense"))
    with pytest.raises(UsageError, match="Dense"):
        pretrained.load(folder, 64)


@pytest.mark.parametrize(
    ("skipped", "expected"),
    [(0, [[-2, -1, -3, -6], [5, 5, 5, 5]]), (3, [[-6, -6, -6, -6], [0, 0, 0, 0]])],
)
def test_poolings_by_hand(skipped, expected):
    states = jnp.array([[-2.0, -1.0, -3.0, -6.0], [5.0, 9.0, 9.0, 9.0]])[..., None]
    readout = Readout(("cls", "max", "mean", "mean_sqrt_len_tokens"), skipped_tokens=skipped)
    np.testing.assert_allclose(readout.pool(states, jnp.arange(4) < jnp.c_[[4, 1]]), expected)
