import numpy as np
import pytest

from semix_jax.targets import MultiLabel, SingleLabel

SINGLE = SingleLabel(tuple("abcd"))


def test_a_single_label_is_the_likeliest_class():
    logits, truth = np.log([[1.0, 5, 2, 2]]), np.eye(4)[[2]]
    prediction = SINGLE.predict(logits)
    np.testing.assert_allclose(prediction.probabilities, [[0.1, 0.5, 0.2, 0.2]])
    assert SINGLE.decode(prediction.chosen) == ["b"]
    np.testing.assert_allclose(prediction.confidence, [0.5])
    np.testing.assert_allclose(SINGLE.log_likelihood(logits, truth), np.log([0.2]))
    np.testing.assert_allclose(SINGLE.difficulty(logits, truth), [1.3], rtol=1e-6)


def test_macro_f1_counts_the_classes_that_occur():
    # F1 is 2 * 2 / (3 + 3) for class 0, 2 * 1 / (1 + 2) for class 1, and 0 for class 3.
    truth, chosen = np.eye(4, dtype=bool)[[[0, 0, 0, 1, 3], [0, 0, 1, 1, 0]]]
    assert SINGLE.scores(truth, chosen) == pytest.approx({"accuracy": 3 / 5, "macro_f1": 4 / 9})


def test_balanced_weights_give_each_class_an_equal_share():
    weights = SINGLE.balance(np.eye(4)[[0, 0, 3]], np.array([3.0, 1, 7]))
    np.testing.assert_allclose(weights, [3 / 8, 1 / 8, 1 / 2])


def test_several_labels_are_independent():
    target, probabilities = MultiLabel(tuple("abc"), threshold=0.3), np.array([[0.8, 0.4, 0.1]])
    logits, truth = np.log(probabilities / (1 - probabilities)), np.array([[1.0, 0, 1]])
    prediction = target.predict(logits)
    assert target.decode(prediction.chosen) == [["a", "b"]]
    assert target.decode(target.predict(logits - 9).chosen) == [[]]
    np.testing.assert_allclose(prediction.confidence, [0.8 * 0.4 * 0.9])
    np.testing.assert_allclose(target.log_likelihood(logits, truth), np.log([0.8 * 0.6 * 0.1]))
    np.testing.assert_allclose(target.loss(logits, truth, np.ones(1)), -np.log(0.048), rtol=1e-6)
    # The worst class is c: its true answer trails by 0.9 - 0.1.
    np.testing.assert_allclose(target.margin(logits, truth), [-np.log(9)], rtol=1e-6)
    np.testing.assert_allclose(target.difficulty(logits, truth), [1.8], rtol=1e-6)
    np.testing.assert_allclose(target.smooth_uniformly(truth, 0.2), [[0.9, 0.1, 0.9]])


def test_scores_of_several_labels():
    target = MultiLabel(tuple("abc"))
    truth = np.array([[1, 1, 0], [1, 0, 0], [0, 0, 0], [1, 0, 0]], bool)
    chosen = np.array([[1, 0, 1], [1, 0, 0], [0, 0, 0], [0, 0, 0]], bool)
    # Two hits among four true labels and three chosen. Only a has any: 2 * 2 / (3 + 2).
    expected = {"accuracy": 2 / 4, "macro_f1": 0.8 / 3, "micro_f1": 4 / 7}
    assert target.scores(truth, chosen) == pytest.approx(expected)
    assert target.confusion(truth, chosen).tolist() == [[2, 0, 0], [0, 0, 1], [0, 0, 0]]
    assert target.decode(target.majority(truth)) == [["a"]] * 4
    assert target.scores(truth[2:3], chosen[2:3]) == {"accuracy": 1, "macro_f1": 0, "micro_f1": 0}
