import numpy as np
import pytest

from semix_jax.classifier.stats import learning, stacking
from tests.support import vectors
from tests.support.vectors import clouds


def test_the_weights_go_to_the_head_that_knows_the_labels_as_rows_grow():
    def ratio(size):
        rows, rng = vectors.rows(np.arange(size) % 2), np.random.default_rng(0)
        scores = rng.normal(size=(2, size, 2))
        scores[0] += 1.5 * rows.targets
        found = stacking.weights(scores, rows, rows)
        assert found.prod() == pytest.approx(1)
        return found[0] / found[1]

    assert 1 < ratio(10) < 3 < 8 < ratio(1000)


def test_a_view_of_noise_costs_a_large_fit_nothing():
    labels, truth = np.arange(600) % 2, np.arange(4000) % 2
    train, good = vectors.rows(labels), clouds(labels, 0, apart=2)
    folds, (view,) = vectors.encoded(train, good)
    _, (noise,) = vectors.encoded(train, clouds(labels, 1, apart=0))
    new = clouds(truth, 2, apart=2), clouds(truth, 3, apart=0)

    def accuracy(*views):
        heads = learning.learn(train, folds, views).heads
        return np.mean(sum(head(x) for head, x in zip(heads, new, strict=False)).argmax(1) == truth)

    # At the weight that it is given, the noise would cost five points.
    assert accuracy(view, noise._replace(weight=3.0)) > accuracy(view) - 0.01


def test_a_rare_class_that_scores_low_on_new_texts_is_still_found():
    """So it does after fine-tuning, which draws only the training rows out to their classes."""
    labels, truth = np.arange(600) % 10 == 0, np.arange(2000) % 10 == 0
    train = vectors.rows(labels.astype(int))
    folds, (view,) = vectors.encoded(train, clouds(labels, 0))
    by_fold = []
    for fold in folds:
        tuned = clouds(labels, 0)
        tuned[fold.train, 0, 0] += 8 * labels[fold.train]
        by_fold.append((tuned, tuned[:0]))
    (head,) = learning.learn(train, folds, [view._replace(by_fold=by_fold)]).heads
    found = head(clouds(truth, 1)).argmax(axis=1)
    assert found[truth].mean() > 0.7 and found[~truth].mean() < 0.03
