"""Cross-fitting: each row is scored by a model that was fitted, tuning and all, without it."""

import collections
from typing import NamedTuple

import numpy as np

from semix_jax.classifier.discriminant import Linear
from semix_jax.data.examples import Examples
from semix_jax.data.sampling import deal
from semix_jax.encoders.base import Encoder
from semix_jax.encoders.export import Origin
from semix_jax.pairing.base import Outputs
from semix_jax.runtime.seeding import generator

_FOLDS = 3
_ENOUGH = 1000  # With so many rows held out, a further fit would tell little more.


class Fold(NamedTuple):
    seen: np.ndarray  # Every class has a row here.
    unseen: np.ndarray


class Fitted(NamedTuple):
    """One view, fitted to all the rows."""

    base_model: str
    origin: Origin
    encoder: Encoder
    head: Linear
    vectors: np.ndarray  # Of the training rows.
    by_fold: list[Outputs]  # Of the same rows, from the model that each fold trained.

    def times(self, weight: float) -> "Fitted":
        by_fold = [each._replace(logits=weight * each.logits) for each in self.by_fold]
        return self._replace(head=self.head.times(weight), by_fold=by_fold)


def split(rows: Examples, seed: int) -> list[Fold]:
    """Deals each class evenly.

    The only row of a class is never held out, nor a text that another row would give away.
    """
    labels, copies = rows.labels, collections.Counter(rows.texts)
    fold_of = deal(labels, _FOLDS, generator(seed, "cross-fitting"))
    can_be_spared = (np.bincount(labels)[labels] > 1) & [copies[text] == 1 for text in rows.texts]
    folds, held = [], 0
    for number in range(_FOLDS):
        is_unseen = (fold_of == number) & can_be_spared
        if is_unseen.any() and held < _ENOUGH:
            folds.append(Fold(np.flatnonzero(~is_unseen), np.flatnonzero(is_unseen)))
            held += is_unseen.sum()
    return folds
