import numpy as np
import pytest
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import LogisticRegression

from semix_jax.classifier.stats import heads
from tests.support import vectors as made_up


def discriminant(vectors, labels, weights=None):
    return heads.discriminant(vectors, made_up.rows(labels, weights=weights))


def sample(counts, width, seed=0, apart=1.0):
    rng = np.random.default_rng(seed)
    labels = np.repeat(np.arange(len(counts)), counts)
    centres = apart * np.random.default_rng(99).normal(size=(len(counts), width))
    return 7 + centres[labels] + rng.normal(size=(len(labels), width)), labels


def test_two_classes_on_a_line():
    # The spread is sqrt(5) and the means are at -2 and 2 over that. The scatter is 4 / 5, so
    # with the ridge the slope is 2 / sqrt(5) / 1.8 / sqrt(5) = 2 / 9, about the centre at 3.
    head, _ = discriminant(np.array([[0.0], [2], [4], [6]]), np.array([0, 0, 1, 1]))
    np.testing.assert_allclose(head(np.array([[3], [12]])), [[0, 0], [-2, 2]], atol=1e-12)


@pytest.mark.parametrize("weights", [np.ones(12), np.linspace(0.2, 1.8, 12)])
def test_held_out_scores_are_those_of_refitting_without_the_row(weights):
    vectors, labels = sample([3, 5, 4], width=20)
    points = heads.Standardizer.of(vectors, made_up.rows(labels, weights=weights))(vectors)
    distances, totals, squares = np.zeros((3, 12, 3))
    for row in range(12):
        rest, classes, w = (np.delete(each, row, 0) for each in (points, labels, weights))
        means = np.stack([np.average(rest, 0, w * (classes == c)) for c in range(3)])
        residuals, gaps = rest - means[classes], points[row] - means
        scatter = residuals.T @ np.diag(w) @ residuals + np.eye(20)
        distances[row] = np.diag(gaps @ np.linalg.solve(scatter, gaps.T))
        totals[row], squares[row] = np.bincount(classes, w), np.bincount(classes, w**2)
    own = np.arange(12), labels
    variance = np.average(distances[own] / (1 + weights / totals[own]), weights=weights)
    expected = -0.5 * (distances - variance * squares / totals**2)
    expected -= expected.mean(1, keepdims=True)
    np.testing.assert_allclose(discriminant(vectors, labels, weights)[1], expected, atol=1e-10)


def test_with_many_rows_it_is_plain_discriminant_analysis():
    vectors, labels = sample([2000] * 3, width=4)
    theirs = LinearDiscriminantAnalysis().fit(vectors, labels).predict(vectors)
    assert np.mean(discriminant(vectors, labels)[0](vectors).argmax(1) == theirs) > 0.999


@pytest.mark.parametrize("counts", [[30, 8], [20, 9, 5]])
def test_the_logistic_head_is_a_balanced_regression_on_standardised_vectors(counts):
    vectors, labels = sample(counts, width=6, apart=0.5)
    points = heads.Standardizer.of(vectors, rows := made_up.rows(labels))(vectors)
    plain = LogisticRegression(C=10, class_weight="balanced", tol=1e-8).fit(points, labels)
    found = rows.target.predict(heads.logistic(vectors, rows)(vectors)).probabilities
    np.testing.assert_allclose(found, plain.predict_proba(points), atol=0.02)


def test_small_classes_are_not_crowded_out():
    head, held_out = discriminant(*sample([50, 5, 1], width=300, apart=0.4))
    vectors, labels = sample([100] * 3, width=300, seed=1, apart=0.4)
    right = head(vectors).argmax(1) == labels
    assert right.reshape(3, -1).mean(1).min() > 0.8
    assert held_out[-1, 2] == held_out[-1].min()


def test_equal_vectors_give_even_scores():
    head, held_out = discriminant(np.ones((2, 4)), np.array([0, 1]))
    np.testing.assert_array_equal([*head(np.ones((1, 4))), *held_out], np.zeros((3, 2)))


def test_agreement_is_a_correlation_in_which_classes_count_equally():
    scores, rows = np.array([[3.0, -3], [3, -3], [-1, 1]]), made_up.rows([0, 0, 1])
    # The true class scores (3 + 1) / 2 on average, and the mean square is (9 + 1) / 2.
    assert heads.size(scores, rows) == pytest.approx(np.sqrt(5))
    assert heads.agreement(scores, rows) == pytest.approx(2 / np.sqrt(5))
    assert heads.agreement(-scores, rows) == heads.agreement(0 * scores, rows) == 0
