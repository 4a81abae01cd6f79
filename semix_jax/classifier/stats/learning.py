"""From vectors to calibrated heads: all of a fit that comes after the encoders."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple, Self

import numpy as np

from semix_jax.classifier.stats import cascade, self_training, stacking
from semix_jax.classifier.stats.by_target import statistics_for
from semix_jax.classifier.stats.calibration import Scaling
from semix_jax.classifier.stats.cross_validation import Encoded, Fit, Fold, ViewFit
from semix_jax.classifier.stats.estimates import Doubt, Evidence, HeldOut, Typical, Untested
from semix_jax.classifier.stats.heads import Linear, Probe, side_by_side
from semix_jax.classifier.stats.neighbours import NeighbourIndex
from semix_jax.classifier.stats.rows import TrainingRows

ENOUGH_LABELLED = 2000  # Beside so many rows, pseudo-labels would weigh too little to matter.


class Learnt(NamedTuple):
    heads: list[Linear]  # One for each view. Their logits add up.
    exits: list[cascade.Exit]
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
    of_pairs: bool = False,
) -> Learnt:
    """Fits a head to each view, learns from the unlabelled texts, and calibrates the sum."""
    statistics = statistics_for(train.target)
    fits = _stacked(train, folds, views)
    if len(fits[-1].unlabelled_scores()) and fits[:-1] and not keeps_novel_texts:
        is_typical = self_training.are_typical(train, fits)
        fits = [fit.with_unlabelled(is_typical) for fit in fits]

    mix = statistics.expected_mix(train) if given_mix is None else given_mix
    if len(fits[-1].unlabelled_scores()):
        # A given mix may be that of other texts, so it guides pseudo-labels only as a last resort.
        mix = statistics.estimated_mix(train, fits) if fits[:-1] else mix
        # An encoder of pairs groups them by entailment, so pseudo-labels drift towards that.
        if len(train) < ENOUGH_LABELLED and not of_pairs:
            fits = self_training.self_train(train, fits, mix)
    fits = _with_regression(train, fits)
    mix = statistics.final_mix(train, fits, mix) if given_mix is None else given_mix

    scaling = statistics.calibrate(train, fits, mix)
    heads = [scaling.head(view.head, len(views)).rounded() for view in fits[-1].views]
    of_rows, of_texts = _logits_by_view(fits, scaling)
    exits = cascade.exits(scaling.target, np.concatenate([of_rows, of_texts], axis=1))
    logits = cascade.logits(scaling.target, exits, list(of_rows))
    evidence = _evidence(train, fits, logits, scaling, mix)
    return Learnt(heads, exits, mix, fits[-1].neighbours(), *evidence)


class _Unweighed(NamedTuple):
    """A `ViewFit` with a head for each part."""

    heads: list[Linear]
    labelled: np.ndarray
    unlabelled: np.ndarray
    probe: Probe

    @classmethod
    def of(cls, train: TrainingRows, rows: np.ndarray, view: Encoded, fold: int) -> Self:
        (labelled, unlabelled), own = view.by_fold[fold], train.take(rows)
        probe = statistics_for(train.target).probe(view.frozen[rows], own, view.names, view.weight)
        heads = [head for head, _ in probe.weighted_parts(labelled[rows], own)]
        return cls(heads, labelled, unlabelled, probe)

    def scores(self, rows: np.ndarray) -> list[np.ndarray]:
        return [head(self.labelled[rows, part]) for part, head in enumerate(self.heads)]

    def weighed(self, factors: np.ndarray) -> ViewFit:
        head = side_by_side(list(map(Linear.times, self.heads, factors)))
        return ViewFit(head, self.labelled, self.unlabelled, self.probe.reweighted(factors))


def _stacked(train: TrainingRows, folds: Sequence[Fold], views: Sequence[Encoded]) -> list[Fit]:
    """Fits a head to each part of each view, and weighs the heads by the rows held out."""
    fits, scores, tested = [], [], [fold.among(~train.is_picked) for fold in folds]
    for at, fold in enumerate(folds):
        fits.append([_Unweighed.of(train, fold.train, view, at) for view in views])
        scores.append([part for view in fits[-1] for part in view.scores(tested[at])])

    factors, rows = np.ones(len(scores[0])), train.take(np.concatenate(tested))
    if len(factors) > 1 and len(rows):
        factors = stacking.weights(np.concatenate(scores, axis=1, dtype=float), rows, train)
    by_view = np.split(factors, np.cumsum([len(view.heads) for view in fits[0]])[:-1])
    weighed = (list(map(_Unweighed.weighed, own, by_view)) for own in fits)
    return list(map(Fit, folds, weighed))


def _with_regression(train: TrainingRows, fits: Sequence[Fit]) -> list[Fit]:
    """A discriminant goes by each class's mean, which suits neither picked rows nor a broad class.

    So the heads move to a regression by the picked rows' share, and on as held-out rows say.
    """
    new = [statistics_for(train.target).by_regression(train, fit) for fit in fits]
    moved = [old.towards(own, train.picked_share) for old, own in zip(fits, new, strict=True)]
    return stacking.between(train, moved, new, 0.0)


def _logits_by_view(fits: Sequence[Fit], scaling: Scaling) -> tuple[np.ndarray, np.ndarray]:
    """Returns [views, texts, classes] logits: of the held-out rows, and of the unlabelled texts."""

    def logits(fit: Fit, vectors: Iterable[np.ndarray]) -> np.ndarray:
        heads = (scaling.head(view.head, len(fit.views)) for view in fit.views)
        return np.array(list(map(Linear.__call__, heads, vectors)), float)

    of_rows = [logits(fit, (v.labelled[fit.fold.held_out] for v in fit.views)) for fit in fits]
    return np.concatenate(of_rows, axis=1), logits(fits[-1], (v.unlabelled for v in fits[-1].views))


def _evidence(
    train: TrainingRows, fits: Sequence[Fit], logits: np.ndarray, scaling: Scaling, mix: np.ndarray
) -> tuple[Evidence, np.ndarray]:
    """Takes the held-out rows' logits."""
    target, final = scaling.target, fits[-1]
    rows = np.concatenate([fit.fold.held_out for fit in fits])
    novelty = np.concatenate([fit.novelty(fit.fold.held_out) for fit in fits])
    of_texts = target.predict(scaling(final.unlabelled_scores())).probabilities
    typical = Typical(of_texts, final.unlabelled_novelty())

    doubt = Doubt.of(novelty if len(rows) else typical.novelty, target.uninformed(mix))
    probabilities = np.zeros(train.targets.shape)
    probabilities[rows] = target.predict(logits).probabilities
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
