"""Unlabelled texts, names, picked rows and checks, through the whole fit."""

import numpy as np
import pytest
from sklearn.base import clone

from semix_jax import Classifier
from semix_jax.classifier import presets
from semix_jax.classifier.training_set import TrainingSet
from tests.support import tiny

pytestmark = pytest.mark.usefixtures("one_device")
WORDS = {
    "card": "card invoice charged",
    "parcel": "parcel order delivery",
    "app": "app password email",
}


def texts_of(counts, seed):
    rng, labels = np.random.default_rng(seed), np.repeat(list(counts), list(counts.values()))
    return [
        " ".join(rng.choice([*WORDS[c].split() * 3, "my", "the"], 12)) for c in labels
    ], labels.tolist()


TEXTS, LABELS = texts_of({"card": 6, "parcel": 6}, 0)
OTHERS, HIDDEN = texts_of({"card": 85, "parcel": 15}, 1)


@pytest.fixture(scope="module")
def frozen(bag_of_words, one_device):
    views = (presets.View(bag_of_words),)
    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(presets.PRESETS, "frozen", presets.Preset(views, views, names=views))
        yield Classifier("frozen")


def test_the_mix_is_estimated_used_and_stored(frozen, tmp_path):
    model = clone(frozen).fit([*TEXTS, *OTHERS], [*LABELS, *[None] * 100])
    assert model.class_mix_ == pytest.approx([0.85, 0.15], abs=0.1)
    even = clone(frozen).set_params(class_mix="even").fit(TEXTS, LABELS, unlabelled=OTHERS)
    odds = [np.divide(*each.predict_proba(TEXTS[:1])[0]) for each in (model, even)]
    assert odds[0] / odds[1] == pytest.approx(np.divide(*model.class_mix_), rel=1e-3)
    assert model.score(OTHERS, HIDDEN) > 0.9
    model.save(tmp_path)
    loaded = Classifier.load(tmp_path)
    assert (loaded.estimate_, *loaded.class_mix_) == (model.estimate_, *model.class_mix_)
    assert loaded._ensemble.evidence.limits(0.1) == model._ensemble.evidence.limits(0.1)


def test_a_few_unlabelled_texts_do_not_undo_an_uneven_file(frozen):
    few, _ = texts_of({"card": 19, "parcel": 1}, 3)
    rows = texts_of({"card": 190, "parcel": 10}, 4)
    alone, beside = (clone(frozen).fit(*rows, unlabelled=texts) for texts in ([], few))
    assert beside.class_mix_ == pytest.approx([0.95, 0.05], abs=0.03)
    assert beside.score(OTHERS, HIDDEN) > alone.score(OTHERS, HIDDEN) - 0.04


def test_the_names_of_classes_do_not_choose_the_language():
    settings = presets.Settings(
        "fast", classes=[(c, "") for c in ("negative", "neutral", "positive")]
    )
    train = TrainingSet.of([], classes=settings.classes).examples
    for texts in ([], [(text,) for text in tiny.SENTENCES]):
        assert presets.choose_views(settings, train, texts) == list(presets.PRESETS["fast"].names)


def test_a_given_mix_moves_the_odds_by_bayes_rule_and_no_pseudo_label(frozen):
    def odds(mix):
        model = clone(frozen).set_params(class_mix=mix).fit(TEXTS, LABELS, unlabelled=OTHERS)
        return np.divide(*model.predict_proba(TEXTS[::6]).T)

    np.testing.assert_allclose(odds({"card": 0.9}) / odds("even"), 9, rtol=1e-3)


def test_classes_are_learnt_from_descriptions_alone_or_beside_examples(frozen):
    others, hidden = texts_of(dict.fromkeys(WORDS, 25), 2)
    model = clone(frozen).set_params(classes=WORDS).fit(others)
    assert model.score(others, hidden) > 0.9 and model.estimate_ is None
    model.set_params(classes={"app": WORDS["app"]}).fit(TEXTS, LABELS, unlabelled=others)
    assert model.score(others, hidden) > 0.9 and model.estimate_["untested"] == ["app"]


@pytest.mark.parametrize(
    ("classes", "texts", "message"),
    [([1, 2], [], "no example. Give one"), (["app"], [(t, t) for t in TEXTS], "pairs of texts")],
)
def test_a_class_that_no_name_can_stand_for_is_refused(frozen, classes, texts, message):
    with pytest.raises(ValueError, match=message):
        clone(frozen).set_params(classes=classes).fit(texts, LABELS[: len(texts)])
    with pytest.raises(ValueError, match="pairs"):
        clone(frozen).set_params(classes=WORDS).fit([(text, "my") for text in OTHERS])


def test_pairs_and_several_labels_learn_from_unlabelled_texts(frozen):
    pairs, others = ([(text, "my") for text in texts] for texts in (TEXTS, OTHERS))
    assert clone(frozen).fit(pairs, LABELS, unlabelled=others).class_mix_[0] > 0.75
    model = clone(frozen).fit(TEXTS, [[label] for label in LABELS], unlabelled=OTHERS)
    assert model.class_mix_[0] > 0.65 > 0.35 > model.class_mix_[1]
    assert model.score(OTHERS, [[label] for label in HIDDEN]) > 0.8


def test_picked_rows_teach_but_do_not_test(frozen):
    odd = ["card invoice my", "parcel order my", "charged the card", "delivery the order"]
    texts, labels = [*TEXTS, *odd], [*LABELS, "parcel", "card", "parcel", "card"]
    naive, told = (
        clone(frozen).fit(texts, labels, picked=picked) for picked in (None, np.arange(16) >= 12)
    )
    assert (naive.estimate_["rows"], told.estimate_["rows"]) == (16, 12)
    assert told.estimate_["balanced_accuracy"] > naive.estimate_["balanced_accuracy"] + 0.05
    assert told.novelty(odd).max() < 1e-3
