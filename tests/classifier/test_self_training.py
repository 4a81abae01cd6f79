"""Learning from unlabelled texts: on made-up vectors, and then through the whole fit."""

import numpy as np
import pytest
from sklearn.base import clone

from semix_jax import Classifier
from semix_jax.classifier.stats import cross_validation
from semix_jax.classifier.views import layers as features
from semix_jax.classifier.views import finetune
from semix_jax.classifier import fit
from semix_jax.classifier import presets
from semix_jax.classifier.stats import self_training
from semix_jax.classifier.stats.cross_validation import Fit, Fold, ViewFit
from semix_jax.classifier.stats.heads import Probe
from tests.support import tiny

pytestmark = pytest.mark.usefixtures("one_device")
WIDTH = 60


def points(labels, seed):
    """Two clouds, 4 deviations apart along one of many axes."""
    found = np.random.default_rng(seed).normal(size=(len(labels), 1, WIDTH)) + 3
    found[:, 0, 0] += 4 * np.asarray(labels)
    return found


def fits_of(labels, labelled, unlabelled):
    train = tiny.examples(labels, [(str(row),) for row in range(len(labels))])
    fits = []
    for fold in [*cross_validation.split(train, 0), Fold(np.arange(len(train)), np.arange(0))]:
        probe = Probe(labelled[fold.train], train.take(fold.train), np.zeros((2, WIDTH)))
        fits.append(Fit(fold, [ViewFit(probe.fit(probe.vectors)[0], labelled, unlabelled, probe)]))
    return train, fits


def accuracy(final, vectors, labels):
    return np.mean(final.views[0].head(vectors).argmax(axis=1) == labels)


@pytest.mark.parametrize("share", [0.5, 0.15])
def test_unlabelled_points_mend_the_boundary_at_any_mix(share):
    labels, hidden, truth = np.arange(12) % 2, np.arange(600) < 600 * share, np.arange(1000) % 2
    train, fits = fits_of(labels, points(labels, 0), points(hidden, 1))
    mix = np.array([1 - share, share])
    trained, pseudo = self_training.self_train(train, fits, [("",)] * 600, mix)
    before, after = (accuracy(each[-1], points(truth, 2), truth) for each in (fits, trained))
    assert after > 0.95 and after > before + 0.04
    assert pseudo.targets[:, 1].mean() == pytest.approx(share, abs=0.03)


def test_held_out_rows_undo_self_training_that_drifts():
    def vectors(labels, seed):
        """The texts fall into two clusters that have nothing to do with their labels."""
        found = points(labels, seed)
        found[:, 0, 1] += 8 * np.random.default_rng(seed + 9).integers(2, size=len(labels))
        return found

    labels, truth = np.arange(300) % 2, np.arange(1000) % 2
    unlabelled = vectors(np.zeros(600), 1)  # All are of one class, against the mix below.
    train, fits = fits_of(labels, vectors(labels, 0), unlabelled)
    mix = np.array([0.5, 0.5])
    unchecked = self_training.self_train(train, fits[-1:], [("",)] * 600, mix)[0]
    checked = self_training.self_train(train, fits, [("",)] * 600, mix)[0]
    before, bad, after = (
        accuracy(f[-1], vectors(truth, 2), truth) for f in (fits, unchecked, checked)
    )
    assert after > before - 0.01 > bad + 0.05


def test_texts_on_another_subject_are_told_apart():
    labels, unlabelled = np.arange(20) % 2, points(np.arange(500) % 2, 1)
    unlabelled[:100, 0, 10:30] -= 3
    is_typical = self_training.are_typical(fits_of(labels, points(labels, 0), unlabelled)[1])
    assert is_typical[:100].mean() < 0.3 and is_typical[100:].all()
    assert not self_training.are_typical(
        fits_of(labels, points(labels, 0), unlabelled[:120])[1]
    ).any()


def test_alignment_gives_each_class_its_share():
    scores = np.random.default_rng(0).normal(size=(2000, 3)) + np.array([0, 0, 5])
    winners = self_training.aligned(scores, np.array([0.7, 0.2, 0.1])).argmax(axis=1)
    np.testing.assert_allclose(np.bincount(winners) / 2000, [0.7, 0.2, 0.1], atol=0.02)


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
    train, _ = fit.training_set([], classes=settings.classes)
    for texts in ([], [(text,) for text in tiny.SENTENCES]):
        assert features.choose_views(settings, train, texts) == list(presets.PRESETS["fast"].names)


def test_a_given_mix_moves_the_odds_by_bayes_rule_and_no_pseudo_label(frozen):
    def odds(mix):
        model = clone(frozen).set_params(class_mix=mix).fit(TEXTS, LABELS, unlabelled=OTHERS)
        return np.divide(*model.predict_proba(["my card parcel", "the order"]).T)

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


def test_a_view_can_be_tuned_again_on_the_pseudo_labels(bag_of_words, monkeypatch):
    views, seen = (presets.View(bag_of_words, layers=1, updates=2, pseudo_method="tmix+se"),), []
    again = finetune.FineTuner.again
    monkeypatch.setattr(finetune.FineTuner, "again", lambda *a: seen.append(a[2]) or again(*a))
    monkeypatch.setitem(presets.PRESETS, "again", presets.Preset(views, views))
    model = Classifier("again").fit(TEXTS, LABELS, unlabelled=OTHERS)
    (rows,), truth = seen, dict(zip([*TEXTS, *OTHERS], [*LABELS, *HIDDEN], strict=True))
    pairs = zip(rows.texts, rows.target.decode(rows.targets), strict=True)
    assert len(rows) > 80 and np.mean([truth[text] == label for (text,), label in pairs]) > 0.9
    assert model.score(OTHERS, HIDDEN) > 0.9
