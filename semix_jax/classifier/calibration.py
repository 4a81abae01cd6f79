"""What held-out rows say of a model: its temperature, when to abstain, and its accuracy.

Each row is scored by a model that was fitted, fine-tuning and all, without it.
"""

import collections
import json
import logging
import numbers
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import scipy.optimize
import scipy.special

from semix_jax.classifier.heads import Linear, size
from semix_jax.classifier.neighbours import NeighbourIndex
from semix_jax.classifier.presets import ENOUGH_HELD_OUT, FOLDS
from semix_jax.data.examples import Examples
from semix_jax.data.labels import Label, text_key
from semix_jax.data.sampling import deal
from semix_jax.errors import UsageError
from semix_jax.pairing.base import Outputs
from semix_jax.runtime.seeding import generator
from semix_jax.targets import MultiLabel, Target

_log = logging.getLogger(__name__)
_FACTORS = np.geomspace(1 / 20, 20, 121)
LEVEL = 0.9
_TITLES = {"balanced_accuracy": "balanced accuracy", "micro_f1": "micro-F1"}
_WORTH_OF_CONFIDENCE = 20  # In rows. With fewer, a count of hits is the noisier of the two.
_FEW_ROWS, _WEAK_RECALL, _LISTED = 5, 0.8, 5


class Fold(NamedTuple):
    train: np.ndarray  # With one label a text, every class has a row here.
    held_out: np.ndarray


class Limits(NamedTuple):
    novelty: float
    confidence: float

    def exclude(self, novelty: Any, confidence: Any) -> Any:
        return (novelty > self.novelty) | (confidence < self.confidence)


class HeldOut(NamedTuple):
    """One entry for each row that was held out. There are none if no class has two rows."""

    truth: np.ndarray  # [rows, classes]
    chosen: np.ndarray  # [rows, classes]
    confidence: np.ndarray
    novelty: np.ndarray

    @classmethod
    def empty(cls, classes: int) -> "HeldOut":
        return cls(*np.zeros((2, 0, classes), bool), *np.zeros((2, 0)))

    def limits(self, rate: float) -> Limits:
        """Half of the rate goes to the most novel rows, and half to the least sure of the rest."""
        if not (isinstance(rate, numbers.Real) and 0 < rate < 1):
            raise UsageError(
                f"The rate of abstaining is {rate!r}. Give a share between 0 and 1, as 0.1."
            )
        if not len(self.truth):
            raise UsageError(
                "Abstaining needs two examples of some class. Add examples and fit again."
            )
        if rate < (lowest := 2 / (len(self.truth) + 1)):
            _log.warning(
                "Warning: %d held-out rows cannot set a rate of abstaining below about %.2g. "
                "Fit on more examples for a lower one.",
                *(len(self.truth), lowest),
            )
        # Weibull's quantiles are those that a new row passes with the stated chance.
        novelty = np.quantile(self.novelty, 1 - rate / 2, method="weibull")
        familiar = self.confidence[self.novelty <= novelty]
        return Limits(novelty, np.quantile(familiar, rate / (2 - rate), method="weibull"))


def split(rows: Examples, seed: int) -> list[Fold]:
    """Deals each class evenly.

    The only row of a class is never held out, nor a text that another row would give away.
    """
    strata, keys = rows.strata, list(map(text_key, rows.texts))
    fold_of, copies = (
        deal(strata, FOLDS, generator(seed, "cross-fitting")),
        collections.Counter(keys),
    )
    can_be_spared = (np.bincount(strata)[strata] > 1) & [copies[key] == 1 for key in keys]
    folds, held = [], 0
    for number in range(FOLDS):
        is_held_out = (fold_of == number) & can_be_spared
        if is_held_out.any() and held < ENOUGH_HELD_OUT:
            folds.append(Fold(np.flatnonzero(~is_held_out), np.flatnonzero(is_held_out)))
            held += is_held_out.sum()
    return folds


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


def calibrate(
    train: Examples, folds: Sequence[Fold], outputs: Sequence[Sequence[Outputs]]
) -> tuple[Scaling, HeldOut]:
    """Returns the scaling that suits the held-out rows, and how they fare with it.

    `outputs` holds, for each fold and then the final fit, each view's outputs for all the rows.
    """
    if not folds:
        scaling = Scaling(train.target, 1.0)
        if train.target.is_multi_label:  # Without offsets, it could choose no labels.
            scaling = _platt(np.sum([each.logits for each in outputs[-1]], axis=0), train, train)
        return scaling, HeldOut.empty(len(train.target.classes))
    by_fold, novelty = [], []
    for (seen, unseen), of_views in zip(folds, outputs[:-1], strict=True):
        by_fold.append(np.sum([each.logits[unseen] for each in of_views], axis=0, dtype=float))
        index = NeighbourIndex([each.vectors[seen] for each in of_views])
        novelty.append(index.novelty([each.vectors[unseen] for each in of_views]))
    rows = train.take(np.concatenate([fold.held_out for fold in folds]))
    scaling = fit_scaling(scores := np.concatenate(by_fold), rows, train)
    _, chosen, confidence = scaling.target.predict(scaling(scores))
    return scaling, HeldOut(rows.targets, chosen, confidence, np.concatenate(novelty))


def fit_scaling(scores: np.ndarray, rows: Examples, train: Examples | None = None) -> Scaling:
    """Takes scores of rows that the model did not see, and the training set if they are a part."""
    if rows.target.is_multi_label:
        return _platt(scores, rows, train or rows)
    return _temperature(scores, rows)


def _temperature(scores: np.ndarray, rows: Examples) -> Scaling:
    """Finds the most probable factor from scores to logits.

    Its prior is log-normal about 1 / size, so a few rows that are all right do not make it
    infinite. The only row of a class says nothing, and is left out.
    """
    unit, strata = size(scores, rows), rows.strata
    weights = rows.balanced_weights * len(rows) * (np.bincount(strata)[strata] > 1)

    def cost(factor: float) -> float:
        logs = rows.target.log_likelihood(factor / unit * scores, rows.targets)
        return 0.5 * np.log(factor) ** 2 - logs @ weights

    return Scaling(rows.target, min(_FACTORS, key=cost) / unit)


def _platt(scores: np.ndarray, rows: Examples, train: Examples) -> Scaling:
    """Fits logits = e^a scores / size + b (each class's log odds) + c, and the threshold.

    The priors on (a, b, c) are unit normals about (0, 1, 0). For calibrated probabilities, F1
    is highest at a threshold of half that highest F1 (Lipton et al. 2014, arXiv:1402.1892).
    """
    unit, weights = size(scores, rows), rows.balanced_weights * len(rows)
    odds = scipy.special.logit((train.targets.sum(axis=0) + 0.5) / (len(train) + 1))

    def scaling(a: float, b: float, c: float) -> Scaling:
        return Scaling(rows.target, np.exp(a) / unit, b * odds + c)

    def cost(point: np.ndarray) -> float:
        logs = rows.target.log_likelihood(scaling(*point)(scores), rows.targets)
        return 0.5 * np.sum(np.square(point - [0, 1, 0])) - logs @ weights

    best = scaling(*scipy.optimize.minimize(cost, [0, 1, 0], bounds=[(-9, 9)] * 3).x)
    hits = np.cumsum(rows.targets.ravel()[np.argsort(-best(scores), axis=None)])
    f1 = np.max(2 * hits / (np.arange(1, len(hits) + 1) + hits[-1]))
    return best._replace(target=MultiLabel(rows.target.classes, float(f1 / 2 or 0.5)))


def estimate(held_out: HeldOut, target: Target, counts: np.ndarray) -> dict[str, Any] | None:
    """Takes the training rows of each class. Returns nothing if no row could be held out.

    The accuracy is balanced, since a file's mix of classes is seldom that of the texts to come.
    """
    truth, chosen, classes = held_out.truth, held_out.chosen, target.classes
    if not len(truth):
        return None
    confusion, tried = target.confusion(truth, chosen), truth.sum(axis=0)
    recall = confusion.diagonal() / np.maximum(tried, 1)
    if target.is_multi_label:
        name, score, rows = "micro_f1", target.scores(truth, chosen)["micro_f1"], len(truth)
    else:
        # A mean over classes is as precise as a plain share of this many rows.
        name, rows = (
            "balanced_accuracy",
            np.count_nonzero(tried) ** 2 / np.sum(1 / tried[tried > 0]),
        )
        sureness = np.average(held_out.confidence, weights=1 / (truth @ tried))
        guides = recall[tried > 0].mean(), sureness
        score = float(np.average(guides, weights=(rows, _WORTH_OF_CONFIDENCE)))

    mistakes = np.triu(confusion + confusion.T, 1)
    worst = sorted(np.argwhere(mistakes).tolist(), key=lambda pair: -mistakes[*pair])[:_LISTED]
    is_needy = (counts < _FEW_ROWS) | ((recall < _WEAK_RECALL) & (tried > 0))
    return {
        name: score,
        "interval": _wilson(score, rows),
        "rows": len(truth),
        "untested": [classes[c] for c in np.flatnonzero(tried == 0).tolist()],
        "confused": [
            {"classes": (classes[a], classes[b]), "rows": int(mistakes[a, b])} for a, b in worst
        ],
        "need_examples": [classes[c] for c in np.lexsort((counts, recall)) if is_needy[c]],
    }


def headline(found: Mapping[str, Any]) -> str:
    (low, high), (name,) = found["interval"], found.keys() & _TITLES
    return (
        f"Estimated {_TITLES[name]}: {found[name]:.0%} "
        f"({LEVEL:.0%} interval {low:.0%} to {high:.0%}), from {found['rows']:,} held-out rows."
    )


def render(found: Mapping[str, Any] | None) -> str:
    if found is None:
        return "Accuracy cannot be estimated from one example a class. Add more, and fit again."
    lines = [headline(found)]
    if found["untested"]:
        lines.append(f"It leaves out classes with too few rows: {_some(found['untested'])}.")
    if found["confused"]:
        lines.append("Most often confused:")
    for pair in found["confused"]:
        lines.append(f"  {' and '.join(map(_quoted, pair['classes']))}, {pair['rows']:,} row(s)")
    if found["need_examples"]:
        lines.append(f"Add examples of: {_some(found['need_examples'])}.")
    return "\n".join(lines)


def _wilson(share: float, rows: float) -> tuple[float, float]:
    """Unlike share ± error, this interval keeps a width when every row is right."""
    pull = scipy.special.ndtri((1 + LEVEL) / 2) ** 2 / rows
    middle, half = share + pull / 2, np.sqrt(pull * share * (1 - share) + pull**2 / 4)
    low, high = np.clip(np.array([middle - half, middle + half]) / (1 + pull), 0, 1).tolist()
    return min(low, share), max(high, share)  # Rounding could leave a share of 0 or 1 outside.


def _some(labels: Sequence[Label]) -> str:
    more = f" and {len(labels) - _LISTED:,} more" if labels[_LISTED:] else ""
    return ", ".join(map(_quoted, labels[:_LISTED])) + more


def _quoted(label: Label) -> str:
    return json.dumps(label, ensure_ascii=False)
