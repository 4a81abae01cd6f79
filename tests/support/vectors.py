"""Made-up labels and vectors, whose truth is known."""

import numpy as np

from semix_jax.classifier.stats import cross_validation
from semix_jax.classifier.stats.cross_validation import Encoded
from semix_jax.classifier.stats.rows import TrainingRows
from semix_jax.targets import MultiLabel, SingleLabel


def rows(labels, weights=None, classes=2, picked=False, checked=False, groups=None):
    """Takes class numbers, or a matrix for several labels a text."""
    labels, size = np.asarray(labels), len(labels)
    if labels.ndim == 2:
        target, targets = MultiLabel(tuple(range(labels.shape[1]))), labels
    else:
        target = SingleLabel(tuple(range(max(labels.max() + 1, classes))))
        targets = labels[:, None] == target.classes
    weights = np.ones(size) if weights is None else np.asarray(weights, float)
    flags = (np.broadcast_to(each, size) for each in (picked, checked))
    groups = np.arange(size) if groups is None else np.asarray(groups)
    return TrainingRows(target, targets, weights, *flags, groups)


def clouds(labels, seed, apart=4.0, width=60):
    """Each class after the first lies so many deviations from it, along an axis of its own."""
    found = np.random.default_rng(seed).normal(size=(len(labels), 1, width)) + 3
    found[:, 0] += apart * np.eye(width, k=-1)[np.asarray(labels, int)]
    return found


def encoded(train, labelled, unlabelled=None):
    """Returns the folds and the views, as `learning.learn` takes them."""
    folds, names = (
        cross_validation.split(train, 0),
        np.zeros((train.targets.shape[1], labelled.shape[2])),
    )
    unlabelled = labelled[:0] if unlabelled is None else unlabelled
    return folds, [Encoded.untuned(labelled, unlabelled, names, 1.0, len(folds))]
