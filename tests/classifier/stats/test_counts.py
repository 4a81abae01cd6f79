"""Counts from checks, on made-up sheets whose truth is known."""

import numpy as np
import pytest
import scipy.special

from semix_jax.classifier.stats import counts
from semix_jax.classifier.stats.estimates import wilson
from semix_jax.targets import MultiLabel, SingleLabel

TARGET, ROWS = SingleLabel(tuple("abc")), 1000


def model(labels, rng, bias=(0, 0, 0)):
    """It is right nine times in ten, and twice as sure as it should be."""
    scores = 2.3 * np.eye(3)[labels] + rng.normal(size=(len(labels), 3))
    return scipy.special.softmax(2 * 2.3 * scores + bias, axis=1)


def sheet_of(probabilities, truth, is_check, others=False, texts=None, target=TARGET):
    is_labelled, texts = is_check | others, np.arange(len(truth)) if texts is None else texts
    answers, flags = target.decide(probabilities)[:2], (is_labelled, is_check, 0 * is_check)
    return counts.Sheet(*answers, truth & is_labelled[:, None], *flags, texts)


def whole(sheet, target=TARGET):
    return np.concatenate(counts.counts(target, sheet, np.zeros(len(sheet.texts), int))[0])


def test_intervals_hold_for_a_biased_model_and_unlike_groups_and_beat_the_checks_alone():
    rng, groups, held, widths = np.random.default_rng(0), np.arange(ROWS) % 2, [], []
    for _ in range(60):
        labels = np.where(
            groups, *(rng.choice(3, ROWS, p=p) for p in ([0.2, 0.2, 0.6], [0.7, 0.28, 0.02]))
        )
        truth, probabilities = np.eye(3, dtype=bool)[labels], model(labels, rng, (2, 0, -3))
        sheet = sheet_of(probabilities, truth, rng.permutation(ROWS) < 100)
        (estimate, low, high), by_group = counts.counts(TARGET, sheet, groups)
        total, parts = truth.sum(axis=0), counts.sums(truth, groups)
        _, least, most = counts.accuracy(TARGET, sheet)
        held.append(
            [
                np.mean((low <= total) & (total <= high)),
                np.mean((by_group.low <= parts) & (parts <= by_group.high)),
                least <= np.mean(probabilities.argmax(axis=1) == labels) <= most,
            ]
        )
        widths.append(np.sum(high - low) / sum(ROWS * np.ptp(wilson(n / ROWS, 100)) for n in total))
        np.testing.assert_allclose(by_group.estimate.sum(axis=0), estimate[0], atol=0.5)
        np.testing.assert_allclose(by_group.estimate.sum(axis=1), ROWS / 2, atol=0.5)
    assert np.min(np.mean(held, axis=0)) > 0.85 and np.mean(widths) < 0.7


def test_a_model_that_knows_nothing_gives_the_interval_of_the_checks_alone():
    truth, rows = np.eye(2, dtype=bool)[(np.arange(20_000) % 10 < 3).astype(int)], np.arange(20_000)
    sheet = sheet_of(np.full((20_000, 2), 0.5), truth, rows < 400, target=SingleLabel((0, 1)))
    found = whole(sheet, SingleLabel((0, 1)))[:, 1] / 20_000
    np.testing.assert_allclose(found, [0.3, *wilson(0.3, 400)], atol=0.005)


def test_without_checks_there_are_no_bounds_and_a_label_outranks_the_model():
    probabilities, truth = np.tile([0.8, 0.1, 0.1], (5, 1)), np.eye(3, dtype=bool)[[1] * 5]
    sheet = sheet_of(probabilities, truth, np.zeros(5, bool), np.arange(5) < 2)
    found, _ = counts.counts(TARGET, sheet, np.zeros(5, int))
    assert (found.estimate.tolist(), found.low, found.high) == ([[3, 2, 0]], None, None)


def test_a_sheet_that_is_all_labelled_is_counted_exactly():
    rng = np.random.default_rng(0)
    truth = np.eye(3, dtype=bool)[labels := rng.integers(3, size=200)]
    sheet = sheet_of(model(labels, rng), truth, np.arange(200) < 30, others=True)
    np.testing.assert_allclose(whole(sheet), [truth.sum(axis=0)] * 3, atol=1e-6)


def test_corrections_beside_the_checks_are_not_counted_twice():
    rng = np.random.default_rng(0)
    truth = np.eye(3, dtype=bool)[labels := rng.integers(3, size=3000)]
    probabilities = model(labels, rng, (6, 0, -6))
    sheet = sheet_of(probabilities, truth, np.arange(3000) < 600, probabilities.argmax(1) != labels)
    _, low, high = whole(sheet)
    assert np.all((low <= truth.sum(axis=0)) & (truth.sum(axis=0) <= high))


def test_a_misread_text_that_is_repeated_48_times():
    rng = np.random.default_rng(0)
    labels = np.r_[rng.integers(2, size=939), [2] * 61]
    truth, probabilities = np.eye(3, dtype=bool)[labels], model(labels, rng, (0, 0, -2))
    probabilities[-48:], texts = [0.75, 0.05, 0.2], np.minimum(np.arange(ROWS), ROWS - 48)
    is_check = np.arange(ROWS) < 50
    assert whole(sheet_of(probabilities, truth, is_check, texts=texts))[2, 2] >= 45
    is_check[-1] = True
    _, low, high = whole(sheet_of(probabilities, truth, is_check, texts=texts))[:, 2]
    assert 48 <= low <= 61 <= high


def test_several_labels_are_counted_each_on_its_own():
    rng, target = np.random.default_rng(0), MultiLabel(tuple("abc"))
    truth = rng.random((ROWS, 3)) < [0.8, 0.6, 0.05]
    probabilities = scipy.special.expit(4 * truth - 3 + rng.normal(size=truth.shape))
    estimate, low, high = whole(
        sheet_of(probabilities, truth, np.arange(ROWS) < 200, target=target), target
    )
    assert (
        np.all((low <= truth.sum(axis=0)) & (truth.sum(axis=0) <= high)) and estimate.sum() > 1300
    )


@pytest.mark.parametrize(
    ("checks", "rows", "more"), [(50, 10**9, 150), (200, 1000, 300), (9, 9, 0)]
)
def test_checks_that_would_halve_an_interval(checks, rows, more):
    assert counts.checks_to_halve(checks, rows) == more
