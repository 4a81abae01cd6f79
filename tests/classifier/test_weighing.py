import numpy as np
import pytest
import scipy.special

from semix_jax.classifier import names, weighing


def test_agreement_is_a_correlation_in_which_classes_count_equally():
    scores, labels = np.array([[3.0, -3], [3, -3], [-1, 1]]), np.array([0, 0, 1])
    # The true class scores (3 + 1) / 2 on average, and the mean square is (9 + 1) / 2.
    assert weighing.size(scores, labels) == pytest.approx(np.sqrt(5))
    assert weighing.agreement(scores, labels) == pytest.approx(2 / np.sqrt(5))
    assert weighing.agreement(-scores, labels) == weighing.agreement(0 * scores, labels) == 0


def test_sharpness_finds_the_true_factor_and_stays_finite_without_mistakes():
    rng = np.random.default_rng(0)
    scores = rng.normal(size=(4000, 3))
    labels = (2.5 * scores + rng.gumbel(size=scores.shape)).argmax(1)
    assert weighing.sharpness(scores, labels) == pytest.approx(2.5, rel=0.08)
    right = np.array([[1.0, -1], [1, -1], [-1, 1], [-1, 1]])
    factor = weighing.sharpness(right, np.array([0, 0, 1, 1]))
    assert 0.85 < scipy.special.softmax(factor * right[0])[0] < 0.97


def test_names_are_words_only_if_all_have_letters():
    assert names.as_words(["Card_arrival", "top-up"]) == ["card arrival", "top up"]
    assert names.as_words([0, 1]) == names.as_words(["1", "a"]) == names.as_words([True, 2]) == []
