"""The arithmetic behind calibration, the folds, the estimate, doubt and abstaining."""

import numpy as np
import pytest
import scipy.spatial
import scipy.special

from semix_jax.classifier.stats import calibration, cross_validation, learning, neighbours
from semix_jax.classifier.stats.by_target import statistics_for
from semix_jax.classifier.stats.estimates import Doubt, Evidence, HeldOut, Typical, Untested
from semix_jax.classifier.stats.neighbours import NeighbourIndex
from semix_jax.classifier.stats.rows import Rows
from semix_jax.results.scores import calibration_error
from semix_jax.targets import SingleLabel
from tests.support import vectors
from tests.support.vectors import clouds

NO_TEXTS = Typical(np.zeros((0, 2)), np.zeros(0))


def evidence(held_out, typical=NO_TEXTS, classes="ab", **options):
    return Evidence(SingleLabel(tuple(classes)), held_out, typical, **options)


def answered(truth, chosen, confidence=0.9, classes=2, copies=1):
    one_hot, fill = np.eye(classes, dtype=bool), np.ones(len(truth))
    return HeldOut(one_hot[truth], one_hot[chosen], confidence * fill, truth, copies * fill)


def learnt(train, labelled, unlabelled=None):
    return learning.learn(train, *vectors.encoded(train, labelled, unlabelled))


def test_the_temperature_is_found_and_stays_finite_without_mistakes():
    rng = np.random.default_rng(0)
    scores = rng.normal(size=(4000, 3))
    rows = vectors.rows((2.5 * scores + rng.gumbel(size=scores.shape)).argmax(1))
    scaling = statistics_for(rows.target).scaling
    assert scaling(scores, rows, rows).factor == pytest.approx(2.5, rel=0.08)
    right, rows = np.array([[1.0, -1], [1, -1], [-1, 1], [-1, 1]]), vectors.rows([0, 0, 1, 1])
    assert 0.85 < scipy.special.softmax(scaling(right, rows, rows)(right)[0])[0] < 0.99


def test_soft_labels_undo_overconfidence():
    logits, target = np.random.default_rng(0).normal(size=(500, 3)), SingleLabel((0, 1, 2))
    soft = Rows(target, scipy.special.softmax(logits, 1), np.ones(500))
    found = calibration.fit(4 * logits, soft, calibration.Scaling(target, 1.0), spread=3.0)
    assert found.factor == pytest.approx(0.25, abs=1e-3)


def test_folds_hold_out_each_row_once_but_never_a_whole_class():
    labels = np.repeat([0, 1, 2], [7, 2, 1])
    split = cross_validation.split(vectors.rows(labels), seed=0)
    assert sorted(np.concatenate([fold.held_out for fold in split])) == list(range(9))
    for seen, unseen in split:
        assert sorted([*seen, *unseen]) == list(range(10))
        assert set(labels[seen]) == {0, 1, 2}
    assert len(cross_validation.split(vectors.rows(np.arange(5)), 0)) == 1
    assert len(cross_validation.split(vectors.rows(np.arange(3000) % 2), 0)) == 2


def test_near_copies_stay_in_one_fold_and_count_as_one_row():
    groups = np.arange(50) // 5
    train = vectors.rows(groups % 2, groups=groups)
    for seen, unseen in cross_validation.split(train, 0):
        assert not {*groups[seen]} & {*groups[unseen]}
    # The labels mean nothing, so only a copy could give one away.
    points = clouds(np.zeros(10), 0)[groups] + 0.01 * clouds(np.zeros(50), 1)
    found = learnt(train, points).evidence
    assert found.estimate(train.targets)["interval"][0] < 0.5 < found.limits(0.2).novelty
    copied = evidence(answered(groups % 2, groups % 2, copies=5)).estimate(train.targets)
    alone = evidence(answered(np.arange(10) % 2, np.arange(10) % 2)).estimate(train.targets)
    assert copied["interval"] == pytest.approx(alone["interval"])


def test_picked_rows_are_held_out_but_test_nothing():
    is_picked = np.arange(24) % 4 < 2
    train = vectors.rows(np.arange(24) % 2, picked=is_picked)
    folds = cross_validation.split(train, 0)[:-1]
    assert [len(fold.among(~is_picked)) for fold in folds] == [4, 4, 4]
    found = learnt(train, clouds(np.arange(24) % 2, 0))
    assert len(found.evidence.held_out.truth) == 12 and found.probabilities.all()


def test_the_estimate_by_hand():
    truth, predicted = np.repeat([0, 1], [10, 5]), np.repeat([0, 1, 0, 1], [9, 1, 3, 2])
    targets = np.eye(3, dtype=bool)[[*truth, 2]]
    found = evidence(answered(truth, predicted, classes=3), classes="abc").estimate(targets)
    # Recall's mean is 0.65, and is worth 4 / (1/10 + 1/5) = 13.3 rows. Half a row is 0.0375.
    assert found["balanced_accuracy"] == pytest.approx(0.65) and found["provisional"]
    # Wilson's bounds are (0.7140 - 0.2417) / 1.2029 for 0.6125, and (0.7890 + 0.2321) / 1.2029
    # for 0.6875. The second leaves an error of 0.1511, of which the final fit may shed a third.
    low, high = 0.3926, 1 - 0.1511 * 2 / 3
    # The third class may be all wrong or all right.
    assert found["interval"] == pytest.approx((2 * low / 3, (2 * high + 1) / 3), abs=1e-3)
    assert (found["untested"], found["need_examples"]) == (["c"], ["c", "b"])
    assert found["confused"] == [{"classes": ("a", "b"), "rows": 4}]


def test_confidence_is_no_evidence_of_accuracy():
    truth, sure = np.arange(20) % 2, Typical(np.tile([0.99, 0.01], (500, 1)), np.ones(500))
    found = [
        evidence(answered(truth, 0 * truth, confidence), texts).estimate(np.eye(2)[truth])
        for confidence, texts in ((0.5, NO_TEXTS), (0.99, sure))
    ]
    assert found[0] == found[1] and found[0]["balanced_accuracy"] == pytest.approx(0.5)


def test_each_untested_class_has_its_true_reason():
    labels = np.repeat([0, 1, 2, 3, 4], [9, 9, 1, 4, 3])
    groups = np.where(labels == 4, 25, np.arange(26))
    train = vectors.rows(labels, picked=labels == 3, groups=groups)
    reasons = [None, None, Untested.ALONE, Untested.PICKED, Untested.COPIES]
    assert learnt(train, clouds(labels, 0)).evidence.untested == reasons
    labels = np.repeat([0, 1, 2], [12, 12, 5])
    found = learnt(vectors.rows(labels, checked=labels < 2), clouds(labels, 0)).evidence
    assert found.untested == [None, None, Untested.UNCHECKED]


def test_checks_overrule_examples_that_were_easy():
    examples, sheet = np.arange(40) % 2, (np.arange(2150) % 5 == 0).astype(int)
    points = np.concatenate([clouds(examples, 0, apart=8, width=8), clouds(sheet, 1, 1.5, 8)])
    labels, errors = np.r_[examples, sheet], []
    for rows in (40, 190):
        train = vectors.rows(labels[:rows], checked=np.arange(rows) >= 40)
        found = learnt(train, points[:rows])
        _, chosen, confidence = train.target.predict(found.heads[0](points[190:]))
        errors.append(calibration_error(is_right := chosen[:, 1] == labels[190:], confidence))
    estimate = found.evidence.estimate(train.targets)
    assert (estimate["provisional"], estimate["rows"]) == (False, 150)
    assert estimate["accuracy"]["low"] < is_right.mean() < estimate["accuracy"]["high"] < 0.95
    assert errors[1] < 0.05 < 0.1 < errors[0]


def test_a_few_unlucky_checks_do_not_give_every_text_to_one_class():
    # The checks lie where the classes meet, and 15 of them happen to be of the first.
    labels, truth = np.r_[[0] * 15, [1] * 5, np.arange(100) % 2], np.arange(1000) % 2
    points = np.concatenate([clouds(np.zeros(20), 0, width=8), clouds(labels[20:], 1, width=8)])
    points[:20, 0, 0] = 5 + np.where(labels[:20], -1, 1) * np.resize([0.9, 0.9, -0.9], 20)
    train = vectors.rows(labels, picked=np.arange(120) >= 20, checked=np.arange(120) < 20)
    (head,) = learnt(train, points, clouds(truth, 2, width=8)).heads
    assert np.mean(head(clouds(truth, 3, width=8)).argmax(axis=1)) > 0.17


def test_doubt_by_hand():
    # The mean is 1, and the deviation 0.1 is doubled since three rows hardly fix it.
    doubt = Doubt.of(np.array([0.9, 1, 1.1]), np.array([0.5, 0.5]))
    assert (doubt.start, doubt.end) == pytest.approx((1.4, 1.8))
    found = doubt(np.tile([0.9, 0.1], (3, 1)), np.array([1.4, 1.6, 9]))
    np.testing.assert_allclose(found[:, 0], [0.9, 0.7, 0.504])


def test_a_rate_that_few_rows_cannot_set_gets_a_warning(caplog):
    held_out = evidence(HeldOut(*[np.arange(19)] * 5))
    held_out.limits(0.1)
    assert not caplog.text
    held_out.limits(0.05)
    assert "below about 0.1" in caplog.text


@pytest.mark.parametrize("rate", [0.1, 0.4])
def test_new_rows_pass_the_limits_at_the_stated_rate(rate):
    rng, shares = np.random.default_rng(0), []
    for _ in range(300):
        novelty = rng.normal(size=1060)
        confidence = rng.normal(size=1060) - novelty
        limits = evidence(HeldOut(None, None, confidence[:60], novelty[:60], None)).limits(rate)
        shares.append(limits.exclude(novelty[60:], confidence[60:]).mean())
    assert np.mean(shares) == pytest.approx(rate, abs=0.01)


def test_unlabelled_texts_set_the_limits():
    chances, truth = np.repeat([0.9, 0.2], [60, 40]), np.arange(20) % 2
    typical = Typical(np.column_stack([chances, 1 - chances]), np.arange(1.0, 101))
    assert evidence(answered(truth, truth), typical).limits(0.1) == pytest.approx((0.95 * 101, 0.8))


def test_distances_are_relative_cosines_averaged_over_the_encoders():
    rng = np.random.default_rng(0)
    keys, queries = ([rng.normal(size=(n, 4)), 9 + rng.normal(size=(n, 6))] for n in (20, 7))

    def plain(queries, keys):
        apart = scipy.spatial.distance.cdist(keys, keys, "cosine").mean()
        return scipy.spatial.distance.cdist(queries, keys, "cosine") / apart

    expected = np.mean(list(map(plain, queries, keys)), axis=0)
    distances, rows = NeighbourIndex(keys).nearest(queries, 3)
    np.testing.assert_array_equal(rows, expected.argsort(axis=1)[:, :3])
    np.testing.assert_allclose(distances, np.sort(expected, axis=1)[:, :3], atol=1e-6)


def test_a_text_that_is_nearer_to_a_foreign_one_is_novel_however_near_the_rows():
    rows, foreign = np.array([[1.0, 0], [-1, 0]]), np.array([[0.0, 1]])
    texts = np.array([[1.0, 0.5], [0, 0.5]])
    # The second is 1.25 from a row and 0.25 from the foreign text: 1.25 + 6 * (1 - 0.1).
    np.testing.assert_allclose(neighbours.novelty(texts, rows, foreign), [0.25, 6.65])
