import numpy as np
import pytest

from semix_jax.results import scores
from semix_jax.targets import SingleLabel


def test_majority():
    found = scores.majority(SingleLabel(tuple("abcd")), np.eye(4, dtype=bool)[[0, 0, 0, 1, 3]])
    assert found == pytest.approx({"majority": 3 / 5, "majority_macro_f1": 6 / 8 / 3})


def test_deviation_is_the_samples():
    runs = [{"accuracy": value, "macro_f1": 0.5} for value in (0.4, 0.5, 0.6)]
    assert scores.deviation(runs) == pytest.approx({"accuracy": 0.1, "macro_f1": 0})
    assert scores.deviation(runs[:1]) == {"accuracy": 0, "macro_f1": 0}


def test_calibration_error():
    # The less sure half is right once at a mean of 0.65; the surer half twice at 0.85.
    confidence = np.array([0.9, 0.6, 0.8, 0.7])
    found = scores.calibration_error(np.array([True, False, True, True]), confidence, 2)
    assert found == pytest.approx(0.15)


@pytest.mark.parametrize(
    ("true", "given", "expected"),
    [
        ([50, 50], [0, 100], True),
        ([50, 50], [96, 4], True),
        ([50, 50], [95, 5], False),
        ([98, 2], [100, 0], True),
        ([98, 2], [99, 1], False),  # A rare class is given rarely.
        ([100, 0], [100, 0], False),
    ],
)
def test_collapse(true, given, expected):
    truth, chosen = (np.eye(2, dtype=bool).repeat(counts, axis=0) for counts in (true, given))
    assert scores.is_collapsed(truth, chosen) is expected
