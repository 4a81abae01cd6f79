"""From scores to probabilities that held-out rows bear out."""

import itertools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import scipy.optimize
import scipy.special

from semix_jax.classifier import class_mix, presets
from semix_jax.classifier.cross_validation import Fit, held_out
from semix_jax.classifier.heads import Linear, size
from semix_jax.data.examples import Examples
from semix_jax.targets import MultiLabel, Target

_FACTORS = np.geomspace(1 / 20, 20, 121)


class Scaling(NamedTuple):
    """Turns scores into calibrated logits."""

    target: Target  # With any threshold set.
    factor: float
    offsets: np.ndarray | float = 0.0

    def __call__(self, scores: np.ndarray) -> np.ndarray:
        return self.factor * scores + self.offsets

    def head(self, head: Linear, among: int = 1) -> Linear:
        """Scales one of several heads whose scores add up."""
        return Linear(self.factor * head.kernel, self.factor * head.bias + self.offsets / among)


def calibrate(train: Examples, fits: Sequence[Fit]) -> Scaling:
    """Takes the folds' fits, and last the final one."""
    *folds, final = fits
    unlabelled = final.unlabelled_scores()
    if train.target.is_multi_label:  # Without folds the training rows serve, or it has no offsets.
        tested = held_out(train, folds) if folds else (final.scores(final.fold.train), train)
        return _platt(*tested, train)
    usual = _usual_factor(train)
    if not folds and len(unlabelled):
        return Scaling(train.target, usual / max(unlabelled.std(), 1e-6))
    if not folds:
        unit = size(final.scores(final.fold.train), train)
        return Scaling(train.target, presets.UNTESTED_FACTOR / unit)

    (scores, rows), spread = held_out(train, folds), presets.FACTOR_SPREAD
    if len(unlabelled) and len(folds) > 1:
        usual = np.sqrt(usual * _agreed_factor(folds, unlabelled / size(scores, rows)))
        spread = presets.AGREED_FACTOR_SPREAD
    gain = 1 + presets.FOLD_HANDICAP / (1 + len(train) / presets.HANDICAP_ROWS)
    return Scaling(train.target, gain * _temperature(scores, rows, usual / gain, spread))


def _usual_factor(rows: Examples) -> float:
    """The best of K scores of unit size is about the root of 2 log K."""
    return presets.USUAL_FACTOR * np.sqrt(2 * np.log(len(rows.target.classes)))


def _agreed_factor(folds: Sequence[Fit], unlabelled: np.ndarray) -> float:
    """Finds the factor at which the mean confidence is the rate at which two folds agree.

    That rate is near their accuracy (Jiang et al. 2022, arXiv:2106.13799), and needs no labels.
    """
    answers = [fit.unlabelled_scores().argmax(axis=1) for fit in folds]
    agreement = np.mean([a == b for a, b in itertools.combinations(answers, 2)])

    def gap(factor: float) -> float:
        confidence = scipy.special.softmax(factor * unlabelled, axis=1).max(axis=1).mean()
        return abs(confidence - min(agreement, presets.MOST_AGREEMENT))

    return min(_FACTORS, key=gap)


def with_mix(scaling: Scaling, mix: np.ndarray, train: Examples) -> Scaling:
    """Applies Bayes' rule to scores for even classes or, with several labels, those of `train`."""
    if not train.target.is_multi_label:
        return scaling._replace(offsets=np.log(mix))
    shift = scipy.special.logit(mix) - scipy.special.logit(class_mix.of_rows(train))
    return scaling._replace(offsets=scaling.offsets + shift)


def loss(scores: np.ndarray, rows: Examples, train: Examples) -> float:
    """The summed cross-entropy of held-out rows, once their scores are calibrated."""
    logs = rows.target.log_likelihood(fit_scaling(scores, rows, train)(scores), rows.targets)
    return -len(rows) * logs @ rows.balanced_weights


def fit_scaling(scores: np.ndarray, rows: Examples, train: Examples | None = None) -> Scaling:
    """Takes scores of rows that the model did not see, and the training set if they are a part."""
    if rows.target.is_multi_label:
        return _platt(scores, rows, train or rows)
    return Scaling(rows.target, _temperature(scores, rows, _usual_factor(rows), 1.0))


def _temperature(scores: np.ndarray, rows: Examples, usual: float, spread: float) -> float:
    """Finds the most probable factor from scores to logits.

    Its prior is log-normal about `usual` / size, so a few rows that are all right do not make it
    infinite. The only row of a class says nothing, and is left out.
    """
    unit, strata = size(scores, rows), rows.strata
    weights = rows.balanced_weights * len(rows) * (np.bincount(strata)[strata] > 1)

    def cost(factor: float) -> float:
        logs = rows.target.log_likelihood(factor / unit * scores, rows.targets)
        return 0.5 * (np.log(factor / usual) / spread) ** 2 - logs @ weights

    return min(_FACTORS, key=cost) / unit


def _platt(scores: np.ndarray, rows: Examples, train: Examples) -> Scaling:
    """Fits logits = e^a scores / size + b (each class's log odds) + c, and the threshold.

    The priors on (a, b, c) are unit normals about (0, 1, 0). For calibrated probabilities, F1
    is highest at a threshold of half that highest F1 (Lipton et al. 2014, arXiv:1402.1892).
    """
    unit, weights = size(scores, rows), rows.balanced_weights * len(rows)
    odds = scipy.special.logit(class_mix.of_rows(train))

    def scaling(a: float, b: float, c: float) -> Scaling:
        return Scaling(rows.target, np.exp(a) / unit, b * odds + c)

    def cost(point: np.ndarray) -> float:
        logs = rows.target.log_likelihood(scaling(*point)(scores), rows.targets)
        return 0.5 * np.sum(np.square(point - [0, 1, 0])) - logs @ weights

    best = scaling(*scipy.optimize.minimize(cost, [0, 1, 0], bounds=[(-9, 9)] * 3).x)
    hits = np.cumsum(rows.targets.ravel()[np.argsort(-best(scores), axis=None)])
    f1 = np.max(2 * hits / (np.arange(1, len(hits) + 1) + hits[-1]))
    return best._replace(target=MultiLabel(rows.target.classes, float(f1 / 2 or 0.5)))
