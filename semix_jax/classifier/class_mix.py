"""How common each class is among the texts to come: as given, or as estimated.

With one label a text the shares add up to 1. With several, each is a share of the texts.
"""

import contextlib
from collections.abc import Sequence
from typing import Any

import numpy as np
import scipy.optimize
import scipy.special
import scipy.stats

from semix_jax.classifier import presets
from semix_jax.classifier.cross_validation import Fit, held_out
from semix_jax.classifier.heads import size
from semix_jax.data.examples import Examples
from semix_jax.data.labels import Label, class_finder, label_name
from semix_jax.errors import UsageError, suggest

_FORMS = "Give even, labelled, or shares such as spam=0.1,ham=0.9."


def of_rows(rows: Examples) -> np.ndarray:
    counts = rows.targets.sum(axis=0) + 0.5
    return counts / (len(rows) + 1 if rows.target.is_multi_label else counts.sum())


def expected(rows: Examples, is_sampled: np.ndarray) -> np.ndarray:
    """Follows the sampled rows if their counts are clearly uneven, and is even otherwise.

    Classes without rows say nothing of that, and get the mean share of the others.
    """
    if rows.target.is_multi_label:
        return of_rows(rows)
    counts = rows.targets[is_sampled].sum(axis=0)
    seen = counts[counts > 0]
    if len(seen) < 2 or scipy.stats.chisquare(seen).pvalue > presets.UNEVEN_LEVEL:
        return np.full(len(counts), 1 / len(counts))
    counts = np.where(counts > 0, counts, seen.mean())
    return counts / counts.sum()


def given(
    mix: str | Sequence[Any], rows: Examples, order: Sequence[Label] | None = None
) -> np.ndarray:
    """Reads `Settings.class_mix`. Bare shares are in the classes' order, or in `order`."""
    classes, is_multi_label = rows.target.classes, rows.target.is_multi_label
    if isinstance(mix, str):
        if (word := mix.strip().lower()) in ("even", "labelled", "labeled"):
            shares = of_rows(rows)
            return np.full(len(classes), shares.mean()) if word == "even" else shares
        mix = [_entry(part) for part in mix.split(",") if part.strip()]
    if not any(are_named := [isinstance(entry, list | tuple) for entry in mix]):
        if len(mix) != len(order := order or classes):
            raise UsageError(f"The class mix has {len(mix)} of {len(order)} shares. {_FORMS}")
        # A column of labels may be all zeros, and then is no class.
        mix = [entry for entry in zip(order, mix, strict=True) if entry[0] in classes]
    elif not all(are_named):
        raise UsageError(f"The class mix names only some of its shares. {_FORMS}")

    shares = _by_class(mix, classes)
    is_open, total = np.isnan(shares), np.nansum(shares)
    if is_multi_label:
        if np.nanmax(shares) >= 1:
            raise UsageError("A share of the class mix is 1 or more. Write 20% as 0.2 or 20%.")
        return np.where(is_open, of_rows(rows), shares)
    if not is_open.any():
        return shares / total
    if total >= 1:
        raise UsageError(
            f"The class mix leaves nothing for {classes[is_open.argmax()]!r}. Give every class a "
            "share, or shares that add up to less than 1."
        )
    return np.where(is_open, (1 - total) / is_open.sum(), shares)


def _entry(part: str) -> float | tuple[str, float]:
    name, _, number = (word.strip() for word in part.rpartition("="))
    with contextlib.suppress(ValueError):
        share = float(number.removesuffix("%")) / (100 if number.endswith("%") else 1)
        return (name, share) if name else share
    raise UsageError(f"The class mix holds {part.strip()!r}, which is no share. {_FORMS}")


def _by_class(entries: Sequence[Any], classes: Sequence[Label]) -> np.ndarray:
    """Classes that are not named get NaN."""
    shares, column_of = np.full(len(classes), np.nan), class_finder(classes)
    for label, share in entries:
        if (column := column_of(label)) is None:
            hint = suggest(label_name(label), list(map(label_name, classes)))
            raise UsageError(f"The class mix names {label!r}, which is not a class. {hint}")
        if not (isinstance(share, int | float) and 0 < share < np.inf) or not np.isnan(
            shares[column]
        ):
            raise UsageError(f"The class mix must give {label!r} one share above zero.")
        shares[column] = share
    return shares


def estimate(train: Examples, folds: Sequence[Fit], prior: np.ndarray) -> np.ndarray:
    """Compares how the folds score their held-out rows and the unlabelled texts."""
    scores, rows = held_out(train, folds)
    unlabelled = np.concatenate([fit.unlabelled_scores() for fit in folds])
    if rows.target.is_multi_label:
        return _by_reweighting(scores, rows, unlabelled, prior)
    unit = size(scores, rows)
    return _by_likelihood(scores / unit, rows, unlabelled / unit, prior)


def recounted(
    logits: np.ndarray, mix: np.ndarray, prior: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Counts the classes with the final fit, for one label a text.

    Returns:
        The mix, and the one to decide by. That is nearer to the prior, so errors cost little.
    """
    counts = scipy.special.softmax(logits + np.log(mix), axis=1).sum(axis=0)
    reported, cautious = (
        counts + presets.MIX_PRIOR_TEXTS * prior,
        counts + presets.MIX_SMOOTHING * _firmness(len(mix)) * prior,
    )
    return reported / reported.sum(), tempered(cautious / cautious.sum(), logits)


def tempered(mix: np.ndarray, logits: np.ndarray) -> np.ndarray:
    """Evens the mix out until each class wins most of its share, or as much as it would if even.

    Where the scores are weak, Bayes' rule alone gives nearly every text to the commonest class.
    """

    def shortfall(power: float) -> float:
        wins = np.bincount((logits + power * np.log(mix)).argmax(axis=1), minlength=len(mix))
        return np.maximum(presets.LEAST_OF_SHARE * mix - wins / len(logits), 0).sum()

    if_even = shortfall(0)
    power = next(power for power in np.linspace(1, 0, 21) if shortfall(power) <= if_even)
    return mix**power / np.sum(mix**power)


def _firmness(classes: int) -> float:
    """Each rival's boundary can close in on a class's rows, so more classes need a firmer prior."""
    return classes * (1 + classes / presets.MIX_PRIOR_CLASSES)


def _by_likelihood(
    scores: np.ndarray, rows: Examples, unlabelled: np.ndarray, prior: np.ndarray
) -> np.ndarray:
    """Treats the rows as drawn class by class from texts like the unlabelled ones.

    A row x of class c then has the likelihood P(c | x) / share(c), where the share is the mean
    of P(c | x) over the unlabelled texts. So a class is rare if its rows score where few texts
    do. The unknowns are a factor on the scores and an offset a class. Saerens et al. (2002) tie
    the offsets to the log shares, which needs more rows to calibrate; here that is a prior.
    """
    counts = rows.weights @ rows.targets
    strength = _firmness(len(prior))
    if np.ptp(prior):  # Uneven counts may be those of a random sample.
        strength = max(strength, min(len(rows) / 2, presets.MOST_MIX_PRIOR_ROWS))
    evidence = counts - strength * prior

    def parts(point: np.ndarray) -> tuple[float, np.ndarray, np.ndarray]:
        factor = presets.MIX_FACTOR * np.exp(point[0])
        chances = scipy.special.softmax(factor * unlabelled + point[1:], axis=1)
        return factor, chances, (chances.sum(axis=0) + prior) / (len(chances) + 1)

    def cost_and_slope(point: np.ndarray) -> tuple[float, np.ndarray]:
        factor, chances, shares = parts(point)
        logs = scipy.special.log_softmax(factor * scores + point[1:], axis=1)
        gaps = point[1:] - np.log(shares)
        gaps -= gaps.mean()
        cost = evidence @ np.log(shares) - rows.weights @ logs[rows.targets]
        cost += 0.5 * (gaps @ gaps + (point[0] / presets.MIX_FACTOR_SPREAD) ** 2)
        by_share = (evidence - gaps) / shares / (len(chances) + 1)
        by_text = chances * (by_share - (chances @ by_share)[:, None])
        by_row = rows.weights[:, None] * (np.exp(logs) - rows.targets)
        by_factor = factor * (np.vdot(by_text, unlabelled) + np.vdot(by_row, scores))
        by_offset = by_text.sum(axis=0) + by_row.sum(axis=0) + gaps
        return cost, np.r_[by_factor + point[0] / presets.MIX_FACTOR_SPREAD**2, by_offset]

    start = np.r_[0, np.log(prior)]
    found = scipy.optimize.minimize(cost_and_slope, start, jac=True, bounds=[(-20, 9)] * len(start))
    return parts(found.x)[2]


def _by_reweighting(
    scores: np.ndarray, rows: Examples, unlabelled: np.ndarray, prior: np.ndarray
) -> np.ndarray:
    """Weighs the rows so that their mean scores come near those of the unlabelled texts.

    The weights stay as even as they can (entropy balancing, Hainmueller 2012, with a ridge).
    """
    gaps = (scores - unlabelled.mean(axis=0)) / max(np.sqrt(scores.var(axis=0).sum()), 1e-6)

    def cost_and_slope(tilt: np.ndarray) -> tuple[float, np.ndarray]:
        cost = scipy.special.logsumexp(gaps @ tilt) + 0.5 * tilt @ tilt / len(rows)
        return cost, scipy.special.softmax(gaps @ tilt) @ gaps + tilt / len(rows)

    tilt = scipy.optimize.minimize(cost_and_slope, 0 * prior, jac=True, method="L-BFGS-B").x
    counts = len(rows) * scipy.special.softmax(gaps @ tilt) @ rows.targets
    shares = (counts + 0.5) / (len(rows) + 1)
    return np.where(rows.targets.any(axis=0), shares, prior)
