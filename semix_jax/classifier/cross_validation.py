"""Every view is fitted once without each fold of the rows, and last to all of them.

Whatever a model learns of itself comes from rows that the fit which scored them did not see.
"""

import collections
from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from semix_jax.classifier.heads import Linear, Probe
from semix_jax.classifier.neighbours import NeighbourIndex
from semix_jax.classifier.presets import ENOUGH_HELD_OUT, FOLDS
from semix_jax.data.examples import Examples
from semix_jax.data.labels import text_key
from semix_jax.data.sampling import deal
from semix_jax.runtime.seeding import generator


class Fold(NamedTuple):
    train: np.ndarray  # With one label a text, every class has a row here.
    held_out: np.ndarray


def split(rows: Examples, seed: int, is_sampled: np.ndarray | bool = True) -> list[Fold]:
    """Deals each class evenly.

    It holds out only rows that are a random sample. It keeps the only row of a class, and any
    text that another row would give away.
    """
    strata, keys = rows.strata, list(map(text_key, rows.texts))
    fold_of = deal(2 * strata + is_sampled, FOLDS, generator(seed, "cross-fitting"))
    copies = collections.Counter(keys)
    can_be_spared = (np.bincount(strata)[strata] > 1) & [copies[key] == 1 for key in keys]
    folds, held = [], 0
    for number in range(FOLDS):
        is_held_out = (fold_of == number) & can_be_spared & is_sampled
        if is_held_out.any() and held < ENOUGH_HELD_OUT:
            folds.append(Fold(np.flatnonzero(~is_held_out), np.flatnonzero(is_held_out)))
            held += is_held_out.sum()
    return folds


class ViewFit(NamedTuple):
    """One view, fitted to some of the rows. Vectors are [texts, parts, width]."""

    head: Linear
    labelled: np.ndarray  # The vectors of all the rows.
    unlabelled: np.ndarray  # A fold reads only the first unlabelled texts.
    probe: Probe | None = None  # Unless the head was trained with the encoder.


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
        return NeighbourIndex([view.labelled[self.fold.train, 0] for view in self.views])

    def held_out_novelty(self) -> np.ndarray:
        return self.neighbours().novelty(
            [view.labelled[self.fold.held_out, 0] for view in self.views]
        )

    def unlabelled_novelty(self) -> np.ndarray:
        return self.neighbours().novelty([view.unlabelled[:, 0] for view in self.views])

    def with_heads(self, heads: Sequence[Linear], left_out: np.ndarray) -> Self:
        pairs = zip(self.views, heads, strict=True)
        views = [view._replace(head=head) for view, head in pairs]
        return self._replace(views=views, left_out=left_out)

    def with_unlabelled(self, is_kept: np.ndarray) -> Self:
        kept = [view.unlabelled[is_kept[: len(view.unlabelled)]] for view in self.views]
        pairs = zip(self.views, kept, strict=True)
        return self._replace(views=[view._replace(unlabelled=own) for view, own in pairs])


def held_out(train: Examples, folds: Sequence[Fit]) -> tuple[np.ndarray, Examples]:
    """Returns the scores of the held-out rows, and those rows."""
    scores = np.concatenate([fit.scores(fit.fold.held_out) for fit in folds])
    return scores, train.take(np.concatenate([fit.fold.held_out for fit in folds]))
