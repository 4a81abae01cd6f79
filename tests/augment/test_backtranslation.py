import importlib.util
import io
import json

import numpy as np
import pytest

from semix_jax.augment import backtranslation
from semix_jax.augment.translator import Translator
from semix_jax.errors import UsageError
from tests.support import tiny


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


@pytest.mark.full
def test_one_marian_model_a_direction(tmp_path):
    """The default's code path, on a random model that can only say one word."""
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

    template = str(tmp_path / "mt-{source}-{target}")
    assert Translator(template, "en", "de")(["yes"])[0].startswith("ja ja")
    with pytest.raises(UsageError, match=r"mt-de-en.*flan-t5-base"):
        Translator(template, "de", "en")
    with pytest.raises(UsageError, match="which way"):
        Translator(str(folder), "en", "de")
