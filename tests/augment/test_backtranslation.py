import importlib.util
import io
import json
import pathlib

import numpy as np
import pytest

from semix_jax.augment import backtranslation
from semix_jax.augment.translator import Translator
from semix_jax.errors import UsageError
from tests.support import tiny
from tests.support.hub import Hub


def test_missing_libraries_give_the_command(monkeypatch):
    monkeypatch.setattr(importlib.util, "find_spec", lambda name: None)
    with pytest.raises(UsageError, match="pip install torch"):
        Translator("any", "en", "de")


def test_sentences_travel_one_by_one_and_a_cut_off_one_stays_as_it_was(monkeypatch):
    class Marker:
        def __init__(self, name, source, target):
            self.identity = target

        def __call__(self, sentences):
            return ["?" if "Lee" in text else f"{text}>{self.identity}" for text in sentences]

    monkeypatch.setattr(backtranslation, "Translator", Marker)
    augmenter = backtranslation.BackTranslation("any", "en", ("de", "fr"))
    (variants,) = augmenter.variants(["It came late. Ask Mr. Lee about it."], np.zeros(1), None)
    assert variants == [f"It came late.>{pivot}>en Ask Mr. Lee about it." for pivot in ("de", "fr")]


@pytest.mark.full
def test_t5_translates_in_the_direction_asked():
    (german,) = Translator("google/flan-t5-base", "en", "de")(["The house is very old."])
    assert "Haus" in german
    with pytest.raises(UsageError, match="does not translate 'ja'"):
        Translator("google/flan-t5-base", "en", "ja")


@pytest.fixture
def marian(tmp_path):
    """The default's architecture, as a random model that can only say one word."""
    import sentencepiece
    import transformers

    pieces = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(tiny.SENTENCES), model_writer=pieces, vocab_size=100, minloglevel=2
    )
    (folder := tmp_path / "mt-en-de").mkdir()
    for side in ("source", "target"):
        (folder / f"{side}.spm").write_bytes(pieces.getvalue())
    (folder / "vocab.json").write_text(json.dumps({"</s>": 0, "<unk>": 1, "▁ja": 2, "<pad>": 3}))
    sizes = {"vocab_size": 4, "d_model": 16, "encoder_layers": 1, "decoder_layers": 1}
    config = transformers.MarianConfig(pad_token_id=3, decoder_start_token_id=3, **sizes)
    model = transformers.MarianMTModel(config)
    model.final_logits_bias[0, 2] = 100
    model.save_pretrained(folder)
    return model, folder


def save_as_pickle(contents, folder):
    import torch

    (folder / "model.safetensors").unlink()
    torch.save(contents, folder / "pytorch_model.bin")


@pytest.mark.full
def test_one_marian_model_a_direction(marian, tmp_path):
    _, folder = marian
    template = str(tmp_path / "mt-{source}-{target}")
    assert Translator(template, "en", "de")(["yes"])[0].startswith("ja ja")
    with pytest.raises(UsageError, match=r"mt-de-en.*flan-t5-base"):
        Translator(template, "de", "en")
    with pytest.raises(UsageError, match="which way"):
        Translator(str(folder), "en", "de")


@pytest.mark.full
def test_a_model_without_safetensors_is_downloaded_once(marian, tmp_path, monkeypatch):
    model, folder = marian
    save_as_pickle(model.state_dict(), folder)
    with Hub({"opus/mt-en-de": folder}) as hub:
        hub.patch(monkeypatch, tmp_path / "home")
        for hub.state in ("files", "silent"):
            hub.requests.clear()
            translator = Translator("opus/mt-{source}-{target}", "en", "de")
            assert translator(["yes"])[0].startswith("ja ja")
            assert all("/resolve/" in path for path in hub.requests)
        assert hub.requests == []


@pytest.mark.full
def test_a_pickle_that_would_run_code_is_refused(marian, tmp_path):
    class Touch:
        def __reduce__(self):
            return pathlib.Path.touch, (tmp_path / "ran",)

    model, folder = marian
    save_as_pickle({**model.state_dict(), "extra": Touch()}, folder)
    with pytest.raises(UsageError, match="more than tensors"):
        Translator(str(tmp_path / "mt-{source}-{target}"), "en", "de")(["yes"])
    assert not (tmp_path / "ran").exists()


@pytest.mark.full
def test_weights_that_are_not_finite_are_refused(marian, tmp_path):
    model, folder = marian
    model.model.encoder.layers[0].fc1.bias.data[0] = np.nan
    model.save_pretrained(folder)
    with pytest.raises(UsageError, match="NaN"):
        Translator(str(tmp_path / "mt-{source}-{target}"), "en", "de")(["yes"])
