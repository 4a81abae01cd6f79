import numpy as np
import pytest

from semix_jax.results import scores

TRUTH = np.array([0, 0, 0, 1, 3])


def test_macro_f1_counts_the_classes_that_occur():
    # F1 is 2 * 2 / (3 + 3) for class 0, 2 * 1 / (1 + 2) for class 1, and 0 for class 3.
    found = scores.score(TRUTH, np.array([0, 0, 1, 1, 0]))
    assert found == pytest.approx({"accuracy": 3 / 5, "macro_f1": 4 / 9})


def test_majority():
    assert scores.majority(TRUTH) == pytest.approx({"accuracy": 3 / 5, "macro_f1": 6 / 8 / 3})


def test_deviation_is_the_samples():
    runs = [{"accuracy": value, "macro_f1": 0.5} for value in (0.4, 0.5, 0.6)]
    assert scores.deviation(runs) == pytest.approx({"accuracy": 0.1, "macro_f1": 0})
    assert scores.deviation(runs[:1]) == {"accuracy": 0, "macro_f1": 0}


def test_calibration_error():
    # The less sure half is right once at a mean of 0.65; the surer half twice at 0.85.
    first = np.array([0.9, 0.6, 0.8, 0.7])
    found = scores.calibration_error(np.array([0, 1, 0, 0]), np.stack([first, 1 - first], 1), 2)
    assert found == pytest.approx(0.15)
