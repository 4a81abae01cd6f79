import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from semix_jax.classifier.stats import by_target, learning, self_training
from tests.support import vectors
from tests.support.vectors import clouds


def fits_of(labels, labelled, unlabelled):
    folds, views = vectors.encoded(train := vectors.rows(labels), labelled, unlabelled)
    return train, learning._stacked(train, folds, views)


def accuracy(final, points, labels):
    return np.mean(final.views[0].head(points).argmax(axis=1) == labels)


@pytest.mark.parametrize("share", [0.5, 0.15])
def test_unlabelled_points_mend_the_boundary_at_any_mix(share):
    labels, hidden, truth = np.arange(12) % 2, np.arange(600) < 600 * share, np.arange(1000) % 2
    train, fits = fits_of(labels, clouds(labels, 0), clouds(hidden, 1))
    trained = self_training.self_train(train, fits, np.array([1 - share, share]))
    before, after = (accuracy(each[-1], clouds(truth, 2), truth) for each in (fits, trained))
    assert after > 0.95 and after > before + 0.04
    assert trained[-1].unlabelled_scores().argmax(axis=1).mean() == pytest.approx(share, abs=0.03)


def test_held_out_rows_undo_self_training_that_drifts():
    def points(labels, seed):
        """The texts fall into two clusters that have nothing to do with their labels."""
        found = clouds(labels, seed)
        found[:, 0, 1] += 8 * np.random.default_rng(seed + 9).integers(2, size=len(labels))
        return found

    labels, truth = np.arange(300) % 2, np.arange(1000) % 2
    unlabelled = points(np.zeros(600), 1)  # All are of one class, against the mix below.
    train, fits = fits_of(labels, points(labels, 0), unlabelled)
    mix = np.array([0.5, 0.5])
    unchecked, checked = (self_training.self_train(train, own, mix) for own in (fits[-1:], fits))
    before, bad, after = (
        accuracy(f[-1], points(truth, 2), truth) for f in (fits, unchecked, checked)
    )
    assert after > before - 0.01 > bad + 0.05


def test_texts_on_another_subject_are_told_apart():
    labels, unlabelled = np.arange(20) % 2, clouds(np.arange(500) % 2, 1)
    unlabelled[:100, 0, 10:30] -= 3
    is_typical = self_training.are_typical(*fits_of(labels, clouds(labels, 0), unlabelled))
    # All 100 lie far out. The usual share of novel texts is spared, which is 25 of the 500.
    assert is_typical[100:].all()
    assert is_typical[:100].sum() <= self_training.USUAL_NOVEL_SHARE * 500
    mostly_others = fits_of(labels, clouds(labels, 0), unlabelled[:120])
    assert not self_training.are_typical(*mostly_others).any()


def test_alignment_gives_each_class_its_share():
    scores = np.random.default_rng(0).normal(size=(2000, 3)) + np.array([0, 0, 5])
    winners = by_target.aligned(scores, np.array([0.7, 0.2, 0.1])).argmax(axis=1)
    np.testing.assert_allclose(np.bincount(winners) / 2000, [0.7, 0.2, 0.1], atol=0.02)


def test_a_whole_fit_on_vectors_never_imports_jax():
    code = """
import sys
from semix_jax.classifier.stats import counts, learning
from tests.support import vectors
train, points = vectors.rows([0, 1] * 9), vectors.clouds([0, 1] * 50, 0)
learnt = learning.learn(train, *vectors.encoded(train, points[:18], points[18:]))
assert learnt.evidence.estimate(train.targets)["rows"] == 18
print("jax" in sys.modules)
"""
    root = Path(__file__).parents[3]
    assert subprocess.check_output([sys.executable, "-c", code], cwd=root).strip() == b"False"
