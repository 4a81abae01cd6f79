import copy
import dataclasses
import json

import numpy as np
import pandas
import pytest
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import cross_val_predict, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils import estimator_checks

from semix_jax import Classifier
from semix_jax.classifier import fit
from semix_jax.classifier.views import layers
from semix_jax.data.class_names import as_words
from tests.support import tiny

pytestmark = pytest.mark.usefixtures("one_device")
# Each class has its own words, so that even a random encoder can learn it.
TOPICS = {"billing": "invoice payment card", "delivery": "parcel package tracking"}
TEXTS = [f"{words} {end}" for words in TOPICS.values() for end in ("my", "is", "it", "the")]
LABELS = [name for name in TOPICS for _ in range(4)]
NEW = [f"{words} and" for words in TOPICS.values()]


@pytest.fixture(scope="module")
def fitted(tiny_bert, one_device):
    return Classifier(encoder=tiny_bert).fit(TEXTS, LABELS)


def test_it_learns_from_a_tuned_view_and_a_frozen_one(fitted, tiny_bert):
    assert fitted.predict(NEW).tolist() == fitted.classes_.tolist() == ["billing", "delivery"]
    start = tiny.model(tiny.backbone(tiny_bert)).encoder
    pooled, cloze = (member.reader.encoder.module() for member in fitted._ensemble.members)
    assert (pooled.spec.readout.mask_id, cloze.spec.readout.mask_id) == (None, 4)
    for encoder, is_tuned in ((pooled, True), (cloze, False)):
        assert (
            np.any(encoder.blocks[-1].up.kernel[...] != start.blocks[-1].up.kernel[...]) == is_tuned
        )
        assert np.all(encoder.word_table.embedding[...] == start.word_table.embedding[...])


def test_a_seed_fixes_the_model_and_repeated_rows_change_nothing(fitted):
    again = clone(fitted).fit(TEXTS * 2, LABELS * 2).predict_proba(NEW)
    np.testing.assert_array_equal(again, fitted.predict_proba(NEW))
    other = clone(fitted).set_params(seed=np.int64(1)).fit(TEXTS, LABELS)
    assert np.any(other.predict_proba(NEW) != again)


def test_a_copy_still_reads_special_tokens_as_text(fitted):
    texts = ["my [SEP] [MASK] card"]
    np.testing.assert_array_equal(
        copy.deepcopy(fitted).predict_proba(texts), fitted.predict_proba(texts)
    )


def test_two_examples_do_not_make_it_sure(tiny_bert):
    model = Classifier("fast", encoder=tiny_bert).fit(TEXTS[::4], [0, 1])
    assert model.predict(TEXTS[::4]).tolist() == [0, 1]
    assert model.predict_proba(["hello", *NEW]).max() < 0.9


def test_one_example_a_class_gives_no_estimate_and_no_limits(tiny_bert):
    model = Classifier("fast", encoder=tiny_bert).fit(TEXTS[::4], [0, 1])
    assert model.estimate_ is None
    with pytest.raises(ValueError, match="needs two examples"):
        model.predict(NEW, abstain=True)


def test_labels_that_mean_nothing_are_learnt_but_not_trusted(tiny_bert):
    words = [word for word in tiny.VOCABULARY if word.isalpha()][:90]
    texts, labels = [" ".join(words[i : i + 2]) for i in range(0, 90, 2)], [0, 1, 2] * 10
    model = Classifier("fast", encoder=tiny_bert).fit(texts[:30], labels)
    assert model.score(texts[:30], labels) > 0.6
    assert model.estimate_["interval"][0] < 1 / 3
    # Any new answer is more likely to be wrong than right, and the model must say so.
    assert model.predict_proba(texts[30:]).max(axis=1).mean() < 0.5


def test_texts_that_the_encoder_cannot_tell_apart_give_no_confidence(fitted):
    model = clone(fitted).fit(list("😀😁😂😃😡😠😤😖"), LABELS)
    np.testing.assert_allclose(model.predict_proba(["😀", *NEW]), 0.5, atol=0.01)


def test_novelty_neighbours_and_suggestions(bag_of_words):
    fitted = Classifier(encoder=bag_of_words).fit(TEXTS, LABELS)
    texts = [TEXTS[5], "password login account"]
    known, novel = fitted.novelty(texts)
    assert known < 1e-4 < novel
    assert fitted.predict(texts, abstain=0.2)[1] is None
    nearest = fitted.explain(texts)[0]
    assert [near["label"] for near in nearest] == ["delivery"] * 3
    assert (nearest[0]["row"], nearest[0]["text"]) == (6, TEXTS[5])
    assert [(found["row"], found["text"]) for found in fitted.suggest(texts)] == [(2, texts[1])]
    assert (fitted.novelty([]).shape, fitted.explain([]), fitted.suggest([])) == ((0,), [], [])


def test_audit_needs_no_fit(tiny_bert):
    for preset in ("accurate", "paper"):
        model = Classifier(preset, encoder=tiny_bert)
        first = model.audit([*TEXTS, NEW[0]], [*LABELS, "delivery"])[0]
        assert (first["row"], first["text"], first["suggested"]) == (9, NEW[0], "billing")


def test_a_text_does_not_feel_its_batch(fitted):
    texts = ["", *NEW, *tiny.SENTENCES]
    together = fitted.predict_proba(texts)
    np.testing.assert_allclose(together.sum(1), 1)
    for row in range(4):
        np.testing.assert_allclose(fitted.predict_proba([texts[row]])[0], together[row], atol=1e-5)
    assert fitted.predict_proba([]).shape == (0, 2)


@pytest.mark.parametrize("classes", [[" 007", "NA"], [2, 10], [False, True], [1, "a"]])
def test_labels_come_back_as_given_also_after_saving(classes, tiny_bert, tmp_path):
    model = Classifier("fast", encoder=tiny_bert).fit(TEXTS, [c for c in classes for _ in "1234"])
    model.save(tmp_path / "model")
    for each in (model, Classifier.load(tmp_path / "model")):
        assert json.dumps(each.predict(NEW).tolist()) == json.dumps(classes)


def test_scikit_learn_can_drive_it(tiny_bert):
    pipeline = make_pipeline(
        FunctionTransformer(np.char.lower), Classifier("fast", encoder=tiny_bert)
    )
    for scoring in ("accuracy", "roc_auc"):
        scores = cross_val_score(
            pipeline, TEXTS, list("00001111"), cv=2, scoring=scoring, error_score="raise"
        )
        assert scores.tolist() == [1, 1]
    with pytest.raises(NotFittedError):
        Classifier().predict(NEW)


def test_untidy_rows_are_learnt_and_counted(tiny_bert, caplog):
    texts = [f"{TOPICS['billing']} {word}" for word in tiny.VOCABULARY[20:70]]
    texts += [*TEXTS[4:], texts[0], "password " * 100]
    labels = [0] * 50 + [1] * 5 + [2]
    model = Classifier("fast", encoder=tiny_bert).fit(texts, labels)
    assert "1 text(s) have conflicting labels, in rows 1, 55" in caplog.text
    assert model.predict([*NEW, texts[-1]]).tolist() == [0, 1, 2]


@pytest.mark.parametrize("encoder", ["tiny", pytest.param(None, marks=pytest.mark.full)])
def test_a_label_in_the_last_sentence_of_1500_words_is_learnt(encoder, tiny_bert):
    rng, labels = np.random.default_rng(0), [0, 1] * 7
    endings = [
        ["Please cancel it all.", "I want to cancel."],
        ["Thanks, all is fine.", "Thanks a lot for it."],
    ]
    texts = [" ".join([*rng.choice(tiny.SENTENCES, 120), "."]) for _ in labels]
    texts = [
        f"{text} {rng.choice(endings[label])}" for text, label in zip(texts, labels, strict=True)
    ]
    assert min(len(text.split()) for text in texts) > 1400
    model = Classifier("fast", encoder=encoder and tiny_bert).fit(texts[:10], labels[:10])
    assert model.predict(texts[10:]).tolist() == labels[10:]


def test_a_model_of_short_texts_reads_a_long_one_to_its_end(bag_of_words, caplog):
    model = Classifier("fast", encoder=bag_of_words).fit(TEXTS, LABELS)
    texts = ["the " * 70 + f"{words} " * 99 for words in TOPICS.values()]
    assert model.predict(texts).tolist() == list(TOPICS) and not caplog.text


@pytest.mark.full
def test_150_classes_of_one_example(tiny_bert):
    words = [word for word in tiny.VOCABULARY if word.isalpha()][:150]
    model = Classifier("fast", encoder=tiny_bert).fit(words, range(150))
    assert model.score(words, range(150)) > 0.95


@pytest.mark.full
@pytest.mark.parametrize("method", ["none", "eda", "ssmix+aum", "embedmix+dmix", "treemix+se"])
def test_other_methods(method, fitted):
    model = clone(fitted).set_params(method=method).fit(TEXTS, LABELS)
    assert model.predict(NEW).tolist() == list(TOPICS)
    assert np.any(model.predict_proba(NEW) != fitted.predict_proba(NEW))


@pytest.mark.parametrize(
    ("options", "texts", "labels", "message"),
    [
        ({}, "ab", [0, 1], "one str"),
        ({}, {"a": 0, "b": 1}, [0, 1], "one dict"),
        ({}, ["a", "b"], [0], "2 texts and 1 labels"),
        ({}, [], [], "0 labelled rows"),
        ({}, ["a", ("b", "c")], [0, 1], "Row 2 holds 2"),
        ({}, [(1, "a"), (2, "b")], [0, 1], "with a number"),
        ({}, ["a", "b"], ["x", "X"], "only one class"),
        ({}, ["a", "b"], [["x", "y"], "x"], "row 2 is not a list"),
        ({}, ["a", "b"], None, r"classes=\.\.\."),
        ({}, ["a", "b", "c"], [None, ["x"], "x"], "row 3 is not a list"),
        ({"classes": "a,b"}, TEXTS, LABELS, "one str"),
        ({"classes": ["a", "A"]}, TEXTS, LABELS, "named twice"),
        ({"classes": ["c"]}, ["a", "b"], pandas.DataFrame({"a": [1, 0], "b": [0, 1]}), "no column"),
        ({}, ["a"] * 1001, range(1001), "limit is 1,000"),
        ({}, ["same"] * 9 + ["Same "], [0, 1] * 5, "Nothing can be learnt"),
        ({}, ["a", "a", "b", "b"], [0, 1, 0, 1], "Nothing can be learnt"),
        ({}, ["", " "] * 4, [0, 1, 2, 3] * 2, "Nothing can be learnt"),
        ({"preset": "fats"}, TEXTS, LABELS, "Did you mean fast"),
        ({"method": "tmux"}, TEXTS, LABELS, "Did you mean tmix"),
        ({"encoder": "cnn"}, TEXTS, LABELS, "for experiments"),
        ({"seed": -1}, TEXTS, LABELS, "seed"),
    ],
)
def test_refusals(options, texts, labels, message):
    with pytest.raises(ValueError, match=message):
        Classifier(**options).fit(texts, labels)


@pytest.fixture
def passed(fitted, monkeypatch):
    """What the last `Classifier.fit` passed on. Nothing is trained."""
    seen = {}

    def spy(rows, settings, weights, unlabelled):
        seen.update(rows=rows, settings=settings, weights=weights, unlabelled=unlabelled)
        return dataclasses.replace(fitted._ensemble, settings=settings)

    monkeypatch.setattr(fit, "fit", spy)
    return seen


def test_gaps_in_the_labels_are_unlabelled_rows(passed):
    labels, weights = [None, "x", np.nan, " ", "y", None], [1, 2, 3, 0, 5, 6]
    picked = pandas.Series([True, False, False, False, True, False])
    Classifier().fit(iter("abcdeB"), labels, weights, unlabelled=["f", "", "E"], picked=picked)
    assert passed["rows"] == [(2, ("b",), "x", False, False), (5, ("e",), "y", True, False)]
    assert passed["weights"].tolist() == [2, 5]
    assert sorted(passed["unlabelled"]) == [("a",), ("c",), ("f",)]
    with pytest.raises(ValueError, match="picked must be 2 booleans"):
        Classifier().fit(["a", "b"], [0, 1], picked=[0, 5])
    with pytest.raises(ValueError, match="unlabelled texts are single texts"):
        Classifier().fit([("a", "b"), ("c", "d")], [0, 1], unlabelled=["e"])


@pytest.mark.parametrize(
    "labels",
    [
        [["x", "y"], None, []],
        ['["x", "y"]', "", "[]"],
        pandas.DataFrame({"x": [1, None, 0], "y": [1, None, 0]}),
    ],
)
def test_no_class_is_not_unlabelled(passed, labels):
    Classifier().fit(["a", "b", "c"], labels)
    assert [row.label for row in passed["rows"]] == [("x", "y"), ()]
    assert passed["unlabelled"] == [("b",)]


@pytest.mark.parametrize(
    ("options", "classes", "mix"),
    [
        ({"classes": ["a", 1], "class_mix": "even"}, [("a", ""), (1, "")], "even"),
        ({"classes": {"a": "An A"}, "class_mix": {1: 0.5}}, [("a", "An A")], [(1, 0.5)]),
        ({"classes": ["a"], "class_mix": [0.25, 0.75]}, [("a", "")], [0.25, 0.75]),
    ],
)
def test_classes_need_no_labels_and_are_saved(passed, tmp_path, options, classes, mix):
    model = clone(Classifier(**options))
    for arguments, more in (((NEW,), None), (([], []), NEW)):
        model.fit(*arguments, unlabelled=more)
        assert (passed["rows"], passed["unlabelled"]) == ([], [(text,) for text in NEW])
    assert (passed["settings"].classes, passed["settings"].class_mix) == (classes, mix)
    model.save(tmp_path / "model")
    assert Classifier.load(tmp_path / "model").get_params() == model.get_params()


def test_texts_must_be_of_the_fitted_kind(fitted):
    with pytest.raises(ValueError, match="one str"):
        fitted.predict("late")
    with pytest.raises(ValueError, match="fitted on single texts"):
        fitted.predict([("a", "b")])


def test_names_are_words_only_if_all_have_letters():
    assert as_words(["Card_arrival", "top-up"]) == ["card arrival", "top up"]
    assert as_words([0, 1]) == as_words(["1", "a"]) == as_words([True, 2]) == []


def test_class_names_outlast_cross_val_predict(fitted):
    (train, test), named = np.split(np.array([0, 1, 2, 4, 5, 6, 3, 7]), [6]), clone(fitted)
    named.set_params(class_names=sorted(TOPICS))
    folds = [(train, test), (test, train)]
    found = cross_val_predict(named, TEXTS, LABELS, cv=folds, method="predict_proba")[test]
    texts, labels = np.array(TEXTS), np.array(LABELS)
    expected = clone(fitted).fit(X=texts[train], y=labels[train]).predict_proba(X=texts[test])
    np.testing.assert_array_equal(found, expected)
    nameless = clone(fitted).fit(texts[train], train // 4).predict_proba(texts[test])
    assert np.abs(nameless - expected).max() > 1e-4


def test_sample_weights(fitted):
    def probabilities(weight):
        texts, labels = [*TEXTS, NEW[0]], [*LABELS, "delivery"]  # The last is wrong.
        return clone(fitted).fit(texts, labels, [2] * 8 + [weight]).predict_proba(NEW)

    np.testing.assert_array_equal(probabilities(0), fitted.predict_proba(NEW))
    assert probabilities(0.1)[0, 0] > probabilities(20)[0, 0] + 0.05
    for weights in ([1], [-1] * 8, [0] * 8, [np.nan] * 8, ["a"] * 8):
        with pytest.raises(ValueError, match="weight"):
            clone(fitted).fit(TEXTS, LABELS, weights)


@pytest.mark.parametrize(
    "check",
    [
        "check_estimator_cloneable",
        "check_estimator_repr",
        "check_estimator_tags_renamed",
        "check_valid_tag_types",
        "check_no_attributes_set_in_init",
        "check_do_not_raise_errors_in_init_or_set_params",
        "check_parameters_default_constructible",
        "check_get_params_invariance",
        "check_set_params",
        "check_mixin_order",
        "check_estimators_unfitted",
    ],
)
def test_scikit_learns_checks_that_need_no_numeric_features(check):
    getattr(estimator_checks, check)("Classifier", Classifier())


def test_past_the_bound_on_memory_nothing_is_cached_and_the_model_is_the_same(fitted, monkeypatch):
    monkeypatch.setattr(layers, "_MOST_CACHED_BYTES", 1000)
    monkeypatch.delattr(layers, "cache_lower_layers")
    found = clone(fitted).fit(TEXTS, LABELS).predict_proba(NEW)
    np.testing.assert_allclose(found, fitted.predict_proba(NEW), atol=1e-4)
