import numpy as np
import pytest

from semix_jax.classifier.stats import class_mix
from semix_jax.classifier.stats.cross_validation import Fit, Fold, ViewFit
from semix_jax.classifier.stats.heads import Linear
from semix_jax.data.examples import Examples
from semix_jax.targets import MultiLabel, SingleLabel
from tests.support.tiny import examples

CLASSES = ("ham", "junk", "spam")
ROWS = Examples([("",)] * 6, SingleLabel(CLASSES), np.eye(3, dtype=bool)[[0, 0, 0, 0, 1, 2]], None)


@pytest.mark.parametrize(
    ("mix", "shares"),
    [
        (" Even", [1 / 3] * 3),
        ("labelled", [0.6, 0.2, 0.2]),
        ("spam=0.1, HAM = 0.7,junk=0.2,", [0.7, 0.2, 0.1]),
        ("spam=10,ham=70,junk=20", [0.7, 0.2, 0.1]),
        ("ham=80%", [0.8, 0.1, 0.1]),
        ("0.7,0.2,0.1", [0.7, 0.2, 0.1]),
        ([7, 2, 1], [0.7, 0.2, 0.1]),
        ([("spam", 0.5)], [0.25, 0.25, 0.5]),
    ],
)
def test_a_given_mix(mix, shares):
    np.testing.assert_allclose(class_mix.given(mix, ROWS), shares)


@pytest.mark.parametrize(
    ("mix", "message"),
    [
        ("", "0 of 3 shares"),
        ("0.5,0.5", "2 of 3 shares"),
        ("spam=0,1", "names only some"),
        ("spom=0.1", "Did you mean spam"),
        ("spam=lots", "no share"),
        ("spam=10", "leaves nothing for 'ham'"),
        ("spam=0.1,spam=0.2", "one share above zero"),
        ("spam=nan", "one share above zero"),
        ([("spam", "lots")], "one share above zero"),
        ([1, 0, 1], "one share above zero"),
    ],
)
def test_a_faulty_mix_is_refused(mix, message):
    with pytest.raises(ValueError, match=message):
        class_mix.given(mix, ROWS)


def test_shares_of_several_labels_are_independent():
    rows = Examples(ROWS.texts, MultiLabel(CLASSES), ROWS.targets, None)
    np.testing.assert_allclose(class_mix.given("ham=0.9,spam=0.8", rows), [0.9, 1.5 / 7, 0.8])
    found = class_mix.given([0.1, 0.2, 0.3, 0.4], rows, order=["spam", "unused", "junk", "ham"])
    np.testing.assert_allclose(found, [0.4, 0.3, 0.1])
    with pytest.raises(ValueError, match="1 or more"):
        class_mix.given("ham=90", rows)


@pytest.mark.parametrize(
    ("counts", "picked", "share"), [((12, 7), 0, 0.5), ((38, 2), 0, 0.95), ((40, 10), 30, 0.5)]
)
def test_only_clearly_uneven_counts_of_sampled_rows_are_followed(counts, picked, share):
    rows = examples(np.repeat([0, 1], counts))
    assert class_mix.expected(rows, np.arange(len(rows)) >= picked)[0] == pytest.approx(share)


def estimated(rows, scores, unlabelled, prior):
    """The vectors are the scores."""
    view = ViewFit(Linear(np.eye(len(prior)), 0), scores[:, None], unlabelled[:, None])
    return class_mix.estimate(rows, [Fit(Fold(None, np.arange(len(rows))), [view])], prior)


@pytest.mark.parametrize("mix", [[0.9, 0.1], [0.5, 0.5], [0.6, 0.3, 0.1]])
def test_the_mix_is_found_from_even_rows_and_biased_scores(mix):
    rng, classes = np.random.default_rng(0), len(mix)

    def scores(labels):
        found = 2 * np.eye(classes)[labels] + rng.normal(size=(len(labels), classes))
        found[:, -1] += 0.7
        return found - found.mean(axis=1, keepdims=True)

    labels, hidden = np.arange(200 * classes) % classes, rng.choice(classes, 3000, p=mix)
    rows = examples(labels, classes=classes)
    found = estimated(rows, scores(labels), scores(hidden), np.full(classes, 1 / classes))
    np.testing.assert_allclose(found, mix, atol=0.04)


def test_shares_of_several_labels_move_to_those_of_the_texts():
    rng = np.random.default_rng(0)
    targets, hidden = rng.random((600, 2)) < 0.3, rng.random((3000, 2)) < [0.6, 0.1]
    rows = Examples([("",)] * 600, MultiLabel(("a", "b")), targets, np.ones(600))
    scores = (each + 0.2 * rng.normal(size=each.shape) for each in (targets, hidden))
    np.testing.assert_allclose(estimated(rows, *scores, np.full(2, 0.3)), [0.6, 0.1], atol=0.05)


@pytest.mark.parametrize(("margin", "common"), [(5, 0.75), (0.5, 0.6211)])
def test_weak_scores_do_not_lose_the_rare_class_to_the_mix(margin, common):
    """A margin of 0.5 beats odds of 3 to the power 0.45, which are 0.6211 to 0.3789."""
    logits = margin * np.eye(2)[[0, 0, 0, 1]]
    found = class_mix.tempered(np.array([0.75, 0.25]), logits)
    np.testing.assert_allclose(found, [common, 1 - common], atol=1e-4)
