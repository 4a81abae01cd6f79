import numpy as np
import pytest

from semix_jax.results import evaluation
from semix_jax.targets import SingleLabel


def scored(classes, truth, predicted):
    target, one_hot = SingleLabel(tuple(classes)), np.eye(len(classes))
    return evaluation.report(target, one_hot[truth] > 0, target.decide(one_hot[predicted]))


def test_scores_by_class():
    report = scored(["a", 2, True], [0, 0, 1], [0, 1, 1])
    assert report["by_class"] == {
        "a": {"precision": 1, "recall": 0.5, "f1": pytest.approx(2 / 3), "support": 2},
        "2": {"precision": 0.5, "recall": 1, "f1": pytest.approx(2 / 3), "support": 1},
        "true": {"precision": 0, "recall": 0, "f1": 0, "support": 0},
    }
    assert "   1   1   0  1 a" in evaluation.render(report)


def test_many_classes_get_a_list_of_mistakes():
    report = scored(range(20), [0, 5, 5, 1], [1, 6, 6, 1])
    assert evaluation.render(report).endswith("2  5 taken for 6\n       1  0 taken for 1")
