"""What a label is. Only this module turns class scores into losses, probabilities or labels.

Everywhere else, labels are [rows, classes] arrays called `targets`. A true label is a row of
zeros and ones, and a smoothed or mixed label is a row of shares.
"""

from __future__ import annotations

import abc
import dataclasses
import itertools
import math
from collections.abc import Sequence
from typing import Any, ClassVar, NamedTuple

import numpy as np
from etils import epy

from semix_jax.errors import UsageError

with epy.lazy_imports():
    import jax
    import jax.numpy as jnp
    from scipy import special
    from sklearn import metrics

    from semix_jax.ops import difficulty, labels


class Prediction(NamedTuple):
    probabilities: np.ndarray  # [rows, classes]
    chosen: np.ndarray  # [rows, classes], true for the predicted classes.
    confidence: np.ndarray  # [rows] the probability that the whole answer is right.


@dataclasses.dataclass(frozen=True)
class Target(abc.ABC):
    """A kind of label. Its first five methods are traced in the step; the rest use NumPy.

    Attributes:
        key: the name of a row's answer in the files that we write.
        measure: the name of the score that `weighted_score` gives.
        is_multi_label: tells readers and writers of files that a row's answer is a list.
        classes: the class of each column. Targets that differ only here share compiled steps.
    """

    key: ClassVar[str]
    measure: ClassVar[str]
    is_multi_label: ClassVar[bool] = False
    classes: tuple[Any, ...] = dataclasses.field(compare=False)

    @abc.abstractmethod
    def probabilities(self, logits: Any) -> jax.Array:
        """Returns [rows, classes] probabilities."""

    @abc.abstractmethod
    def loss(self, logits: jax.Array, targets: jax.Array, weights: jax.Array) -> jax.Array:
        """Returns the cross-entropy, as a weighted mean over the rows."""

    @abc.abstractmethod
    def margin(self, logits: Any, targets: Any) -> jax.Array:
        """Returns [rows] distances from a wrong answer, which are negative if it is wrong."""

    @abc.abstractmethod
    def smooth_uniformly(self, targets: jax.Array, alpha: jax.Array) -> jax.Array:
        """Moves the targets a share `alpha` of the way to knowing nothing."""

    @abc.abstractmethod
    def difficulty(self, logits: Any, targets: Any) -> jax.Array:
        """Returns SE's difficulty of each row: 0 is surely right, 1 a tie and 2 surely wrong."""

    @abc.abstractmethod
    def predict(self, logits: np.ndarray) -> Prediction:
        """Gives each row's answer."""

    @abc.abstractmethod
    def decide(self, probabilities: np.ndarray) -> Prediction:
        """Gives each row's answer from its probabilities, which may be traced."""

    @abc.abstractmethod
    def lead(self, logits: Any, chosen: Any = None) -> Any:
        """Returns each row's margin for its own answer, or for another. They may be traced."""

    @abc.abstractmethod
    def logits(self, probabilities: np.ndarray) -> np.ndarray:
        """Undoes `predict`. No probability may be 0 or 1."""

    @abc.abstractmethod
    def uninformed(self, mix: np.ndarray) -> np.ndarray:
        """Returns the probabilities to give a text of which nothing is known."""

    @abc.abstractmethod
    def as_shares(self, shares: np.ndarray) -> np.ndarray:
        """Returns the nearest [..., classes] shares of texts that the classes can have."""

    @abc.abstractmethod
    def completed_mix(self, given: np.ndarray, labelled: np.ndarray) -> np.ndarray:
        """Checks a user's shares, and fills in those that are NaN."""

    @abc.abstractmethod
    def chance(self, probabilities: np.ndarray, chosen: np.ndarray) -> np.ndarray:
        """Returns the probability that each row's whole answer is right."""

    @abc.abstractmethod
    def log_likelihood(self, logits: np.ndarray, targets: np.ndarray) -> np.ndarray:
        """Returns the log probability of each row's true answer."""

    @abc.abstractmethod
    def decode(self, chosen: np.ndarray, classes: Sequence[Any] | None = None) -> list[Any]:
        """Returns each row's answer as users see it, or with other names for the classes."""

    @abc.abstractmethod
    def balance(self, targets: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """Returns the rows' weights in the classifier's statistics. They sum to 1."""

    @abc.abstractmethod
    def weighted_score(self, truth: np.ndarray, chosen: np.ndarray, weights: np.ndarray) -> float:
        """Takes weights from `balance`."""

    @abc.abstractmethod
    def majority(self, truth: np.ndarray) -> np.ndarray:
        """Gives every row the commonest answer: the baseline that reads no text."""

    @abc.abstractmethod
    def confusion(self, truth: np.ndarray, chosen: np.ndarray) -> np.ndarray:
        """Counts the rows in which each true class was taken for each class."""

    def scores(self, truth: np.ndarray, chosen: np.ndarray) -> dict[str, float]:
        """Macro-F1 averages over the classes that occur in either array."""
        present = np.flatnonzero((truth | chosen).any(axis=0)).tolist() or None
        f1 = metrics.f1_score(truth, chosen, labels=present, average="macro", zero_division=0)
        return {"accuracy": float(is_right(truth, chosen).mean()), "macro_f1": float(f1)}


@dataclasses.dataclass(frozen=True)
class SingleLabel(Target):
    """Each text belongs to exactly one class."""

    key = "label"
    measure = "balanced_accuracy"

    def probabilities(self, logits: Any) -> jax.Array:
        return jax.nn.softmax(logits)

    def loss(self, logits: jax.Array, targets: jax.Array, weights: jax.Array) -> jax.Array:
        return labels.soft_cross_entropy(logits, targets, weights)

    def margin(self, logits: Any, targets: Any) -> jax.Array:
        return difficulty.margin(logits, targets.argmax(axis=1))

    def smooth_uniformly(self, targets: jax.Array, alpha: jax.Array) -> jax.Array:
        return labels.smooth_uniformly(targets, alpha)

    def difficulty(self, logits: Any, targets: Any) -> jax.Array:
        return difficulty.difficulty(self.probabilities(logits), targets.argmax(axis=1))

    def predict(self, logits: np.ndarray) -> Prediction:
        odds = np.exp(np.asarray(logits, float) - np.max(logits, axis=1, keepdims=True))
        return self.decide(odds / odds.sum(axis=1, keepdims=True))

    def decide(self, probabilities: np.ndarray) -> Prediction:
        chosen = self._one_hot(probabilities.argmax(axis=1))
        return Prediction(probabilities, chosen, probabilities.max(axis=1))

    def lead(self, logits: Any, chosen: Any = None) -> Any:
        where = logits.__array_namespace__().where
        chosen = self._one_hot(logits.argmax(axis=1)) if chosen is None else chosen
        return where(chosen, logits, -1e30).max(axis=1) - where(chosen, -1e30, logits).max(axis=1)

    def logits(self, probabilities: np.ndarray) -> np.ndarray:
        logs = np.log(probabilities)
        return logs - logs.mean(axis=1, keepdims=True)

    def uninformed(self, mix: np.ndarray) -> np.ndarray:
        """They are even, so that doubt never changes which class is likeliest."""
        return np.full(len(mix), 1 / len(mix))

    def as_shares(self, shares: np.ndarray) -> np.ndarray:
        return shares / shares.sum(axis=-1, keepdims=True)

    def completed_mix(self, given: np.ndarray, labelled: np.ndarray) -> np.ndarray:
        is_open, total = np.isnan(given), np.nansum(given)
        if not is_open.any():
            return given / total
        if total >= 1:
            raise UsageError(
                f"The class mix leaves nothing for {self.classes[is_open.argmax()]!r}. Give every "
                "class a share, or shares that add up to less than 1."
            )
        return np.where(is_open, (1 - total) / is_open.sum(), given)

    def chance(self, probabilities: np.ndarray, chosen: np.ndarray) -> np.ndarray:
        return np.sum(probabilities * chosen, axis=1)

    def log_likelihood(self, logits: np.ndarray, targets: np.ndarray) -> np.ndarray:
        return np.sum(targets * special.log_softmax(logits, axis=1), axis=1)

    def decode(self, chosen: np.ndarray, classes: Sequence[Any] | None = None) -> list[Any]:
        return [(classes or self.classes)[index] for index in chosen.argmax(axis=1).tolist()]

    def balance(self, targets: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """Every class counts equally, however many rows it has."""
        totals = weights @ targets
        return weights / (targets @ totals) / np.count_nonzero(totals)

    def weighted_score(self, truth: np.ndarray, chosen: np.ndarray, weights: np.ndarray) -> float:
        return float(weights @ is_right(truth, chosen))

    def majority(self, truth: np.ndarray) -> np.ndarray:
        return self._one_hot(np.full(len(truth), truth.sum(axis=0).argmax()))

    def confusion(self, truth: np.ndarray, chosen: np.ndarray) -> np.ndarray:
        columns = range(len(self.classes))
        return metrics.confusion_matrix(truth.argmax(axis=1), chosen.argmax(axis=1), labels=columns)

    def _one_hot(self, ids: np.ndarray) -> np.ndarray:
        return ids[:, None] == np.arange(len(self.classes))


@dataclasses.dataclass(frozen=True)
class MultiLabel(Target):
    """Each class applies or not, whatever the others do. A row may have none.

    Attributes:
        threshold: the probability from which a class is chosen.
    """

    key = "labels"
    measure = "micro_f1"
    is_multi_label = True
    threshold: float = dataclasses.field(default=0.5, compare=False)

    def probabilities(self, logits: Any) -> jax.Array:
        return jax.nn.sigmoid(logits)

    def loss(self, logits: jax.Array, targets: jax.Array, weights: jax.Array) -> jax.Array:
        return labels.binary_cross_entropy(logits, targets, weights)

    def margin(self, logits: Any, targets: Any) -> jax.Array:
        """A row is as near to wrong as its worst class."""
        return jnp.where(targets > 0.5, logits, -logits).min(axis=1)

    def smooth_uniformly(self, targets: jax.Array, alpha: jax.Array) -> jax.Array:
        return (1 - alpha) * targets + alpha / 2

    def difficulty(self, logits: Any, targets: Any) -> jax.Array:
        return 1 - self.margin(2 * self.probabilities(logits) - 1, targets)

    def predict(self, logits: np.ndarray) -> Prediction:
        return self.decide(np.exp(-np.logaddexp(0, -np.asarray(logits, float))))

    def decide(self, probabilities: np.ndarray) -> Prediction:
        chosen = probabilities >= self.threshold
        return Prediction(probabilities, chosen, self.chance(probabilities, chosen))

    def lead(self, logits: Any, chosen: Any = None) -> Any:
        above = logits - math.log(self.threshold / (1 - self.threshold))
        chosen = above >= 0 if chosen is None else chosen
        return logits.__array_namespace__().where(chosen, above, -above).min(axis=1)

    def logits(self, probabilities: np.ndarray) -> np.ndarray:
        return special.logit(probabilities)

    def uninformed(self, mix: np.ndarray) -> np.ndarray:
        """They stay under the threshold, so that doubt never adds a label."""
        return np.minimum(mix, 0.99 * self.threshold)

    def as_shares(self, shares: np.ndarray) -> np.ndarray:
        return np.minimum(shares, 1)

    def completed_mix(self, given: np.ndarray, labelled: np.ndarray) -> np.ndarray:
        if np.nanmax(given) >= 1:
            raise UsageError("A share of the class mix is 1 or more. Write 20% as 0.2 or 20%.")
        return np.where(np.isnan(given), labelled, given)

    def chance(self, probabilities: np.ndarray, chosen: np.ndarray) -> np.ndarray:
        xp = probabilities.__array_namespace__()
        return xp.where(chosen, probabilities, 1 - probabilities).prod(axis=1)

    def log_likelihood(self, logits: np.ndarray, targets: np.ndarray) -> np.ndarray:
        return np.sum(targets * logits - np.logaddexp(0, logits), axis=1)

    def decode(self, chosen: np.ndarray, classes: Sequence[Any] | None = None) -> list[Any]:
        return [list(itertools.compress(classes or self.classes, row)) for row in chosen]

    def balance(self, targets: np.ndarray, weights: np.ndarray) -> np.ndarray:
        return weights / weights.sum()

    def weighted_score(self, truth: np.ndarray, chosen: np.ndarray, weights: np.ndarray) -> float:
        both, true, given = (weights @ each.sum(axis=1) for each in (truth & chosen, truth, chosen))
        return float(2 * both / (true + given or 1))

    def majority(self, truth: np.ndarray) -> np.ndarray:
        sets, counts = np.unique(truth, axis=0, return_counts=True)
        return np.broadcast_to(sets[counts.argmax()], truth.shape)

    def confusion(self, truth: np.ndarray, chosen: np.ndarray) -> np.ndarray:
        """Off the diagonal, one class was missed in a row where another was wrongly given."""
        swaps = (truth & ~chosen).T.astype(float) @ (chosen & ~truth)
        return swaps.astype(int) + np.diag((truth & chosen).sum(axis=0))

    def scores(self, truth: np.ndarray, chosen: np.ndarray) -> dict[str, float]:
        """Accuracy is the share of rows whose whole set of labels is right."""
        micro_f1 = metrics.f1_score(truth, chosen, average="micro", zero_division=0)
        return super().scores(truth, chosen) | {"micro_f1": float(micro_f1)}


TARGETS: dict[str, type[Target]] = {kind.key: kind for kind in (SingleLabel, MultiLabel)}


def target_for(classes: tuple[Any, ...], labelling: Any) -> Target:
    """Takes any row's label. Rows of a multi-label task all have a tuple."""
    return MultiLabel(classes) if isinstance(labelling, tuple) else SingleLabel(classes)


def is_right(truth: np.ndarray, chosen: np.ndarray) -> np.ndarray:
    """Says of each row whether exactly its true classes were chosen."""
    return (truth == chosen).all(axis=1)


def strata(targets: np.ndarray) -> np.ndarray:
    """Returns each row's rarest class, by which samples and folds are stratified.

    Rows of no class get a number of their own.
    """
    by_rarity = np.argsort(targets.sum(axis=0), kind="stable")
    has = targets[:, by_rarity] > 0
    return np.where(has.any(axis=1), by_rarity[has.argmax(axis=1)], len(by_rarity))
