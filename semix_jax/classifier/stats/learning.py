"""From vectors to calibrated heads: all of a fit that comes after the encoders."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from semix_jax.classifier.stats import self_training
from semix_jax.classifier.stats.by_target import statistics_for
from semix_jax.classifier.stats.calibration import Scaling
from semix_jax.classifier.stats.cross_validation import Encoded, Fit, Fold, ViewFit
from semix_jax.classifier.stats.estimates import Doubt, Evidence, HeldOut, Typical, Untested
from semix_jax.classifier.stats.heads import Linear
from semix_jax.classifier.stats.neighbours import NeighbourIndex
from semix_jax.classifier.stats.rows import TrainingRows

ENOUGH_LABELLED = 2000  # Beside so many rows, pseudo-labels would weigh too little to matter.


class Learnt(NamedTuple):
    heads: list[Linear]  # One for each view. Their logits add up.
    mix: np.ndarray  # The one that they decide by.
    neighbours: NeighbourIndex
    evidence: Evidence
    probabilities: np.ndarray  # Of each row from a fold that held it out, or else zeros.


def learn(
    train: TrainingRows,
    folds: Sequence[Fold],
    views: Sequence[Encoded],
    given_mix: np.ndarray | None = None,
    keeps_novel_texts: bool = False,
) -> Learnt:
    """Fits a head to each view, learns from the unlabelled texts, and calibrates the sum."""
    statistics = statistics_for(train.target)
    fits = [_fit(train, folds, at, views) for at in range(len(folds))]
    if len(fits[-1].unlabelled_scores()) and fits[:-1] and not keeps_novel_texts:
        is_typical = self_training.are_typical(train, fits)
        fits = [fit.with_unlabelled(is_typical) for fit in fits]

    mix = statistics.expected_mix(train) if given_mix is None else given_mix
    if len(fits[-1].unlabelled_scores()):
        # A given mix may be that of other texts, so it guides pseudo-labels only as a last resort.
        mix = statistics.estimated_mix(train, fits) if fits[:-1] else mix
        if len(train) < ENOUGH_LABELLED:
            fits = self_training.self_train(train, fits, mix)
    fits = [statistics.with_picked_rows(train, fit) for fit in fits]
    mix = statistics.final_mix(train, fits, mix) if given_mix is None else given_mix

    scaling = statistics.calibrate(train, fits, mix)
    heads = [scaling.head(view.head, len(views)).rounded() for view in fits[-1].views]
    return Learnt(heads, mix, fits[-1].neighbours(), *_evidence(train, fits, scaling, mix))


def _fit(train: TrainingRows, folds: Sequence[Fold], at: int, views: Sequence[Encoded]) -> Fit:
    rows, fits = folds[at].train, []
    for frozen, names, weight, by_fold in views:
        probe = statistics_for(train.target).probe(frozen[rows], train.take(rows), names, weight)
        labelled, unlabelled = by_fold[at]
        fits.append(ViewFit(probe.fit(labelled[rows])[0], labelled, unlabelled, probe))
    return Fit(folds[at], fits)


def _evidence(
    train: TrainingRows, fits: Sequence[Fit], scaling: Scaling, mix: np.ndarray
) -> tuple[Evidence, np.ndarray]:
    target, final = scaling.target, fits[-1]
    rows = np.concatenate([fit.fold.held_out for fit in fits])
    scores = np.concatenate([fit.scores(fit.fold.held_out) for fit in fits])
    novelty = np.concatenate([fit.novelty(fit.fold.held_out) for fit in fits])
    of_texts = target.predict(scaling(final.unlabelled_scores())).probabilities
    typical = Typical(of_texts, final.unlabelled_novelty())

    doubt = Doubt.of(novelty if len(rows) else typical.novelty, target.uninformed(mix))
    probabilities = np.zeros(train.targets.shape)
    probabilities[rows] = target.predict(scaling(scores)).probabilities
    if doubt:
        probabilities[rows] = doubt(probabilities[rows], novelty)

    rows, novelty = rows[train.is_evidence[rows]], novelty[train.is_evidence[rows]]
    _, chosen, confidence = target.decide(probabilities[rows])
    copies = np.bincount(train.groups[rows])[train.groups[rows]]
    held_out = HeldOut(train.targets[rows], chosen, confidence, novelty, copies)
    reasons = _reasons(train, held_out.truth.sum(axis=0) > 0)
    return Evidence(target, held_out, typical, doubt, train.has_checks, reasons), probabilities


def _reasons(train: TrainingRows, is_tested: np.ndarray) -> list[str | None]:
    """Says of each class why no held-out row tested it."""

    def reason(has: np.ndarray) -> Untested:
        if has.sum() < 2:
            return Untested.ALONE
        if not train.is_evidence[has].any():
            return Untested.UNCHECKED if train.has_checks else Untested.PICKED
        return Untested.COPIES if len({*train.groups[has]}) == 1 else Untested.NEEDED

    pairs = zip(is_tested, train.targets.T, strict=True)
    return [None if tested else reason(has) for tested, has in pairs]
