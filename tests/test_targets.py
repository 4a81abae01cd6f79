import numpy as np
import pytest

from semix_jax.targets import SingleLabel

SINGLE = SingleLabel(tuple("abcd"))


def test_a_single_label_is_the_likeliest_class():
    logits, truth = np.log([[1.0, 5, 2, 2]]), np.eye(4)[[2]]
    prediction = SINGLE.predict(logits)
    np.testing.assert_allclose(prediction.probabilities, [[0.1, 0.5, 0.2, 0.2]])
    assert SINGLE.decode(prediction.chosen) == ["b"]
    np.testing.assert_allclose([prediction.confidence, SINGLE.lead(prediction)], [[0.5], [0.3]])
    np.testing.assert_allclose(SINGLE.log_likelihood(logits, truth), np.log([0.2]))
    np.testing.assert_allclose(SINGLE.difficulty(logits, truth), [1.3], rtol=1e-6)


def test_macro_f1_counts_the_classes_that_occur():
    # F1 is 2 * 2 / (3 + 3) for class 0, 2 * 1 / (1 + 2) for class 1, and 0 for class 3.
    truth, chosen = np.eye(4, dtype=bool)[[[0, 0, 0, 1, 3], [0, 0, 1, 1, 0]]]
    assert SINGLE.scores(truth, chosen) == pytest.approx({"accuracy": 3 / 5, "macro_f1": 4 / 9})


def test_balanced_weights_give_each_class_an_equal_share():
    weights = SINGLE.balance(np.eye(4)[[0, 0, 3]], np.array([3.0, 1, 7]))
    np.testing.assert_allclose(weights, [3 / 8, 1 / 8, 1 / 2])
