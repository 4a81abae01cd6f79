"""The statistics that differ with the kind of target. Nothing else asks which kind it has."""

import abc
import dataclasses
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
import scipy.special

from semix_jax.classifier.stats import calibration, class_mix, heads
from semix_jax.classifier.stats.calibration import Scaling
from semix_jax.classifier.stats.cross_validation import FOLD_TEXTS, Fit, held_out
from semix_jax.classifier.stats.heads import Linear, Probe, agreement, size
from semix_jax.classifier.stats.rows import FEWEST_CHECKS, Rows, TrainingRows
from semix_jax.targets import MultiLabel, SingleLabel, Target

FACTOR_SPREAD = 0.7  # Of the logarithm of the factor from scores to logits, about its usual size.
OFFSET_SPREAD, EXAMPLE_SPREAD = 0.7, 0.4  # Of a class's offset, when checks or examples move it.
TRAINED_GAIN = 1.7  # Training rows score so many times as high as new texts do.
LEAST_TRUST = 0.3  # Twenty rows measure a view's agreement with the labels only to about this.
MULTI_LABEL_RIDGES = (0.3, 1.0, 3.0)  # Left-out rows choose one.
START_LENGTH = 5.0  # Of each class's direction in the head that fine-tuning starts from.
NAMES_AT_START = 2.0  # The weight of the classes' names in that head.
ROUNDS, ALIGNED_ROUNDS = 4, 2  # In the first rounds, the pseudo-labels must follow the class mix.
ALIGNMENT_SHARPNESS = 8.0  # The size of the logits that are aligned, so that they are nearly hard.
PSEUDO_ROWS, MULTI_LABEL_PSEUDO_ROWS = 500, 100  # All pseudo-labels together weigh as many rows.

Labeller = Callable[[np.ndarray], Rows]
"""Gives pseudo-labels for scores."""


class Statistics(abc.ABC):
    """`fits` are always those of the folds, and last the final one."""

    probe: type[Probe]

    @abc.abstractmethod
    def expected_mix(self, train: TrainingRows) -> np.ndarray:
        """Returns the class mix as the labelled rows alone show it."""

    @abc.abstractmethod
    def estimated_mix(self, train: TrainingRows, fits: Sequence[Fit]) -> np.ndarray:
        """Compares how the folds score their held-out rows and the unlabelled texts."""

    def final_mix(self, train: TrainingRows, fits: Sequence[Fit], mix: np.ndarray) -> np.ndarray:
        """Returns the mix to decide by, given the one that guided self-training."""
        return self.expected_mix(train) if train.has_checks else mix

    def by_regression(self, train: TrainingRows, fit: Fit) -> Fit:
        """Returns the fit with heads that go by every row, if its own go by the classes' means."""
        return fit

    @abc.abstractmethod
    def pseudo_labellers(
        self, train: TrainingRows, fits: Sequence[Fit], mix: np.ndarray
    ) -> list[Labeller]:
        """Returns one for each round of self-training."""

    @abc.abstractmethod
    def scaling(self, scores: np.ndarray, rows: Rows, train: Rows) -> Scaling:
        """Calibrates scores of rows that the model did not see, for the rows' balanced weights."""

    def calibrate(self, train: TrainingRows, fits: Sequence[Fit], mix: np.ndarray) -> Scaling:
        """Calibrates the final fit, for texts of that mix."""
        own = self.expected_mix(train)
        scaling = self._by_examples(train, fits, own)
        if train.has_checks and fits[:-1]:  # They also show which classes the scores favour.
            checks, moves = held_out(train, fits, train.is_check), np.eye(len(mix))
            moves *= OFFSET_SPREAD * (1 - train.picked_share)
            scaling = calibration.fit(*checks, scaling, FACTOR_SPREAD, moves)
            scaling = self._with_threshold(scaling, *checks)
        shift = np.subtract(*train.target.logits(np.stack([mix, own])))  # Bayes' rule.
        return scaling._replace(offsets=scaling.offsets + shift)

    @abc.abstractmethod
    def _by_examples(self, train: TrainingRows, fits: Sequence[Fit], mix: np.ndarray) -> Scaling:
        """Returns the scaling that any checks then move."""

    def _with_threshold(self, scaling: Scaling, scores: np.ndarray, rows: Rows) -> Scaling:
        return scaling


class DiscriminantProbe(Probe):
    def start(self) -> tuple[Linear, np.ndarray]:
        """The head points at each class's mean, and towards its name."""
        means = heads.class_means(self._standardize(self._first), self.rows)
        head = self._standardize.head(heads.unit(means))
        share = NAMES_AT_START * size(head(self._first), self.rows)
        head = head.plus(self._name_head(self._first, self.rows).times(share))
        length = np.linalg.norm(head.kernel, axis=0).mean() * self._standardize.spread
        return head.times(START_LENGTH / max(length, 1e-6)), self.left_out

    def _solver(self) -> heads.Solver:
        return heads.discriminant

    def _trusts(self, of_head: float, of_names: float) -> tuple[float, float]:
        return LEAST_TRUST + of_head, of_names**2


class SingleLabelStatistics(Statistics):
    probe = DiscriminantProbe

    def expected_mix(self, train: TrainingRows) -> np.ndarray:
        return train.target.as_shares(class_mix.prior_rows(train))

    def estimated_mix(self, train: TrainingRows, fits: Sequence[Fit]) -> np.ndarray:
        unlabelled = np.concatenate([fit.unlabelled_scores() for fit in fits[:-1]])
        prior = class_mix.prior_rows(train)
        return class_mix.by_likelihood(*held_out(train, fits), unlabelled, prior)

    def final_mix(self, train: TrainingRows, fits: Sequence[Fit], mix: np.ndarray) -> np.ndarray:
        final, expected = fits[-1], self.expected_mix(train)
        if not (has_texts := len(scores := final.unlabelled_scores())):
            is_tested = fits[:-1] and not train.has_checks
            scores = held_out(train, fits)[0] if is_tested else final.scores(final.fold.train)
        logits = self.calibrate(train, fits, expected)(scores) - np.log(expected)
        if train.has_checks:  # Few checks can understate good scores, so the floor fades slowly.
            least = expected * FEWEST_CHECKS / train.is_check.sum()
            # Rows picked at a boundary have drawn it where the true mix would have it.
            mix = train.target.as_shares(expected ** (1 - train.picked_share))
            return class_mix.tempered(mix, logits, least)
        if has_texts:
            return class_mix.recounted(logits, mix, expected)
        return class_mix.tempered(expected, logits, expected)

    def by_regression(self, train: TrainingRows, fit: Fit) -> Fit:
        rows, found = fit.fold.train, []
        for old, labelled, unlabelled, _ in fit.views:
            new = heads.logistic(labelled[rows].reshape(len(rows), -1), train.take(rows))
            texts = np.concatenate([labelled, unlabelled[:FOLD_TEXTS]])
            found.append(new.times(old(texts).std() / max(new(texts).std(), 1e-6)))
        return fit.with_heads(found)

    def pseudo_labellers(
        self, train: TrainingRows, fits: Sequence[Fit], mix: np.ndarray
    ) -> list[Labeller]:
        def label(scores: np.ndarray) -> Rows:
            chosen = train.target.predict(scores).chosen
            weights = PSEUDO_ROWS / len(mix) / (chosen @ chosen.sum(axis=0))
            return Rows(train.target, chosen, np.minimum(weights, 1))

        # Later rounds are free to move a boundary to where the texts are sparse.
        first = [lambda scores: label(aligned(scores, mix))] * ALIGNED_ROUNDS
        return [*first, *[label] * (ROUNDS - ALIGNED_ROUNDS)]

    def scaling(self, scores: np.ndarray, rows: Rows, train: Rows) -> Scaling:
        """Offsets let a rare or a broad class score low on new texts, as such classes do.

        The only row of a class says nothing, and is left out.
        """
        has_peers = rows.targets @ train.targets.sum(axis=0) > 1
        tested, rows = rows, dataclasses.replace(rows, weights=rows.weights * has_peers)
        counts = rows.weights @ rows.targets
        odds = np.log(np.maximum(counts, 1e-3))
        prior = self._prior(rows.target, size(scores, tested))._replace(offsets=odds)
        moves = EXAMPLE_SPREAD * np.eye(len(odds))
        found = calibration.fit(scores, rows, prior, FACTOR_SPREAD, moves, move_scores=True)
        return found._replace(offsets=found.offsets - odds)

    def _by_examples(self, train: TrainingRows, fits: Sequence[Fit], mix: np.ndarray) -> Scaling:
        if not fits[:-1]:
            unit = TRAINED_GAIN * size(fits[-1].scores(fits[-1].fold.train), train)
            if len(scores := fits[-1].unlabelled_scores()):
                unit = max(scores.std(), 1e-6)
            return self._prior(train.target, unit)._replace(offsets=np.log(mix))
        scores, rows = held_out(train, fits)
        scaling = self._prior(train.target, size(scores, rows))
        if not train.has_checks:  # Checks have their own turn, and must not count twice.
            scaling = self.scaling(scores, rows, train)
        return scaling._replace(offsets=scaling.offsets + np.log(mix))

    def _prior(self, target: Target, unit: float) -> Scaling:
        """The best of K scores of unit size is about the root of 2 log K."""
        return Scaling(target, np.sqrt(2 * np.log(len(target.classes))) / unit)


def aligned(scores: np.ndarray, mix: np.ndarray) -> np.ndarray:
    """Shifts each class's scores until it wins about its share of the texts (Sinkhorn scaling)."""
    logits = scores - scores.mean(axis=0)
    logits *= ALIGNMENT_SHARPNESS / max(logits.std(), 1e-6)
    odds, gains = scipy.special.softmax(logits, axis=1), np.ones(len(mix))
    for _ in range(100):
        gains *= mix / (gains * (1 / (odds @ gains) @ odds) / len(odds) + 1e-9)
        gains = np.maximum(gains / gains.max(), 1e-150)
    return logits + np.log(gains)


class RidgeProbe(Probe):
    def start(self) -> tuple[Linear, np.ndarray]:
        """Independent logits mean nothing until they are calibrated."""
        head, scores = next(self._fit_parts(self._first[:, None], self.rows))
        scaling = MultiLabelStatistics().scaling(scores, self.rows, self.rows)
        return scaling.head(head), scaling(scores)

    def _solver(self) -> heads.Solver:
        ridges = [partial(heads.ridge, names=self.names, penalty=p) for p in MULTI_LABEL_RIDGES]
        return max(ridges, key=lambda fit: agreement(fit(self._first, self.rows)[1], self.rows))

    def _trusts(self, of_head: float, of_names: float) -> tuple[float, float]:
        """Every label of every row measures the head, and the ridge has the names already."""
        return LEAST_TRUST**2 + of_head**2, 0.0


class MultiLabelStatistics(Statistics):
    probe = RidgeProbe

    def expected_mix(self, train: TrainingRows) -> np.ndarray:
        return (train.take(train.is_check) if train.has_checks else train).shares

    def estimated_mix(self, train: TrainingRows, fits: Sequence[Fit]) -> np.ndarray:
        unlabelled = np.concatenate([fit.unlabelled_scores() for fit in fits[:-1]])
        return class_mix.by_reweighting(*held_out(train, fits), unlabelled, train.shares)

    def pseudo_labellers(
        self, train: TrainingRows, fits: Sequence[Fit], mix: np.ndarray
    ) -> list[Labeller]:
        scaling = self.calibrate(train, fits, train.shares)

        def label(scores: np.ndarray) -> Rows:
            weights = np.full(len(scores), min(MULTI_LABEL_PSEUDO_ROWS / len(scores), 1))
            return Rows(train.target, scaling.target.predict(scaling(scores)).chosen, weights)

        return [label]

    def scaling(self, scores: np.ndarray, rows: Rows, train: Rows) -> Scaling:
        """Platt's scaling, with offsets along the classes' log odds and along a constant."""
        odds = scipy.special.logit(train.shares)
        weighted = dataclasses.replace(rows, weights=rows.balanced_weights * len(rows))
        prior = Scaling(rows.target, 1 / size(scores, rows), odds)
        found = calibration.fit(scores, weighted, prior, 1.0, np.stack([odds, np.ones(len(odds))]))
        return self._with_threshold(found, scores, rows)

    def _by_examples(self, train: TrainingRows, fits: Sequence[Fit], mix: np.ndarray) -> Scaling:
        tested = held_out(train, fits)
        if not fits[:-1]:  # The training rows must serve, or there would be no offsets.
            tested = fits[-1].scores(fits[-1].fold.train), train
        scaling = self.scaling(*tested, train)
        shift = scipy.special.logit(mix) - scipy.special.logit(train.shares)
        return scaling._replace(offsets=scaling.offsets + shift)

    def _with_threshold(self, scaling: Scaling, scores: np.ndarray, rows: Rows) -> Scaling:
        """Calibrated probabilities give their best F1 at half of it (Lipton et al. 2014)."""
        hits = np.cumsum(rows.targets.ravel()[np.argsort(-scaling(scores), axis=None)])
        f1 = np.max(2 * hits / (np.arange(1, len(hits) + 1) + hits[-1]))
        return scaling._replace(target=MultiLabel(rows.target.classes, float(f1 / 2 or 0.5)))


def statistics_for(target: Target) -> Statistics:
    kinds = {SingleLabel.key: SingleLabelStatistics(), MultiLabel.key: MultiLabelStatistics()}
    return kinds[target.key]
