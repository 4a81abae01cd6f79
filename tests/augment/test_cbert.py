import numpy as np
import pytest

from semix_jax.augment import cbert
from semix_jax.data.tokenization.tokens import tokenize
from semix_jax.errors import UsageError
from semix_jax.runtime.devices import data_mesh
from semix_jax.training.loop import Schedule
from tests.support import tiny


def test_corruption_asks_about_ordinary_tokens_in_berts_proportions(tiny_bert):
    augmenter, rng = (
        cbert.CBERT(tiny_bert, 1, "float32", tiny.one_device()),
        np.random.default_rng(0),
    )
    (text,) = tokenize(tiny.backbone(tiny_bert).tokenizer, [("the " * 40,)])
    results = [augmenter.corrupt(text, rng) for _ in range(300)]
    shown, answers = (np.stack(side)["id"] for side in zip(*results, strict=True))
    asked = answers >= 0
    assert set(asked.sum(axis=1)) == {6}
    assert not asked[:, [0, -1]].any()
    assert (shown == text["id"])[~asked].all()
    fates = [np.mean(shown[asked] == tiny.VOCABULARY.index(word)) for word in ("[MASK]", "the")]
    np.testing.assert_allclose(fates, [0.8, 0.1], atol=0.03)


@pytest.mark.full
def test_the_label_steers_the_new_word(tiny_bert, monkeypatch):
    # One word a text, so only the label can tell the model what was masked.
    monkeypatch.setattr(cbert, "Schedule", lambda n, **_: Schedule(n, 0.01, 0.0, 0.1, True))
    words, labels = ["card", "parcel", "password"] * 10, np.arange(30) % 3
    augmenter = cbert.CBERT(tiny_bert, 600, "float32", data_mesh())
    variants = augmenter.variants(words, labels, np.random.default_rng(0))
    assert np.mean([new == [old] for new, old in zip(variants, words, strict=True)]) > 0.9


def test_a_seventh_of_the_tokens_change_and_the_rest_keep_their_spelling(tiny_bert):
    text = "My CARD " * 7
    augmenter = cbert.CBERT(tiny_bert, 0, "float32", tiny.one_device())
    (copy,) = augmenter.copies(tiny.examples([1], [(text,)]), seed=0)
    assert sum(a != b for a, b in zip(copy.text[0].split(), text.split(), strict=True)) == 2


def test_a_model_without_the_head_is_refused(tmp_path):
    folder = tiny.write_bert(tmp_path, lambda tensors: tensors.pop("cls.predictions.bias"))
    with pytest.raises(UsageError, match=r"--config\.cbert\.model"):
        cbert.CBERT(folder, 1, "float32", tiny.one_device())
