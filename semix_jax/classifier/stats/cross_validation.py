"""Every view is fitted once without each fold of the rows, and last to all of them."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from semix_jax.classifier.stats.heads import Linear, Probe
from semix_jax.classifier.stats.neighbours import NeighbourIndex
from semix_jax.classifier.stats.rows import Rows, TrainingRows
from semix_jax.data.sampling import deal
from semix_jax.runtime.seeding import generator

FOLDS = 3
ENOUGH_HELD_OUT = 500  # With so many rows held out, a further fold would tell little more.
FOLD_TEXTS = 500  # Of the unlabelled texts, a fold reads the first so many.


class Fold(NamedTuple):
    train: np.ndarray  # Every class has a row here.
    held_out: np.ndarray

    def among(self, is_wanted: np.ndarray) -> np.ndarray:
        return self.held_out[is_wanted[self.held_out]]


def split(train: TrainingRows, seed: int) -> list[Fold]:
    """Returns the folds, and last one that trains on every row.

    Each class is dealt evenly, and near-copies stay together, or one would give the other away.
    """
    strata, (_, first, group) = train.strata, np.unique_all(train.groups)[:3]
    dealt = deal((2 * strata + train.is_evidence)[first], FOLDS, generator(seed, "cross-fitting"))
    folds, held = [], 0
    for number in range(FOLDS):
        is_out = dealt[group] == number
        is_needed = ~np.isin(strata, strata[~is_out])
        is_out &= ~np.isin(group, group[is_needed])
        if (is_out & train.is_evidence).any() and held < ENOUGH_HELD_OUT:
            folds.append(Fold(np.flatnonzero(~is_out), np.flatnonzero(is_out)))
            held += np.sum(is_out & train.is_evidence)
    return [*folds, Fold(np.arange(len(train)), np.arange(0))]


class Encoded(NamedTuple):
    """What one view makes of the texts. Vectors are [texts, parts, width].

    Attributes:
        frozen: the training rows' vectors before any fine-tuning.
        names: [classes, width] the direction in which each class's name points.
        weight: of the view's scores, before its agreement with the labels adjusts that.
        by_fold: the vectors of the rows and of the unlabelled texts, from each fold's encoder.
    """

    frozen: np.ndarray
    names: np.ndarray
    weight: float
    by_fold: Sequence[tuple[np.ndarray, np.ndarray]]

    @classmethod
    def untuned(
        cls, rows: np.ndarray, texts: np.ndarray, names: np.ndarray, weight: float, folds: int
    ) -> Self:
        """Takes the number of folds that `split` gave."""
        return cls(
            rows, names, weight, [(rows, texts[:FOLD_TEXTS])] * (folds - 1) + [(rows, texts)]
        )


class ViewFit(NamedTuple):
    """One view, fitted to some of the rows. Vectors are [texts, parts, width]."""

    head: Linear
    labelled: np.ndarray  # The vectors of all the rows.
    unlabelled: np.ndarray  # A fold reads only the first unlabelled texts.
    probe: Probe


class Fit(NamedTuple):
    """All the views, fitted to the rows of `fold.train`."""

    fold: Fold
    views: Sequence[ViewFit]
    left_out: np.ndarray | None = None  # Scores of unlabelled texts that the heads have learnt.

    def scores(self, rows: np.ndarray) -> np.ndarray:
        return np.sum([view.head(view.labelled[rows]) for view in self.views], axis=0, dtype=float)

    def unlabelled_scores(self) -> np.ndarray:
        if self.left_out is not None:
            return self.left_out
        return np.sum([view.head(view.unlabelled) for view in self.views], axis=0, dtype=float)

    def neighbours(self) -> NeighbourIndex:
        """They go by the first view, which is the only one that reads every new text."""
        return NeighbourIndex([self.views[0].labelled[self.fold.train, 0]])

    def novelty(self, rows: np.ndarray) -> np.ndarray:
        return self.neighbours().novelty([self.views[0].labelled[rows, 0]])

    def unlabelled_novelty(self) -> np.ndarray:
        return self.neighbours().novelty([self.views[0].unlabelled[:, 0]])

    def with_heads(self, heads: Sequence[Linear], left_out: np.ndarray | None = None) -> Self:
        pairs = zip(self.views, heads, strict=True)
        views = [view._replace(head=head) for view, head in pairs]
        return self._replace(views=views, left_out=left_out)

    def towards(self, other: Self, share: float) -> Self:
        pairs = zip(self.views, other.views, strict=True)
        heads = [a.head.times(1 - share).plus(b.head.times(share)) for a, b in pairs]
        scores = (1 - share) * self.unlabelled_scores() + share * other.unlabelled_scores()
        return self.with_heads(heads, scores)

    def with_unlabelled(self, is_kept: np.ndarray) -> Self:
        kept = [view.unlabelled[is_kept[: len(view.unlabelled)]] for view in self.views]
        pairs = zip(self.views, kept, strict=True)
        return self._replace(views=[view._replace(unlabelled=own) for view, own in pairs])


def held_out(
    train: TrainingRows, fits: Sequence[Fit], is_wanted: np.ndarray | None = None
) -> tuple[np.ndarray, Rows]:
    """Returns the scores of held-out rows, and those rows: by default, all but picked ones."""
    rows = [fit.fold.among(~train.is_picked if is_wanted is None else is_wanted) for fit in fits]
    return np.concatenate(list(map(Fit.scores, fits, rows))), train.take(np.concatenate(rows))
