"""How common each class is among the texts to come.

With one label a text the shares add up to 1. With several, each is a share of the texts.
"""

import numpy as np
import scipy.optimize
import scipy.special
import scipy.stats

from semix_jax.classifier.stats.heads import size
from semix_jax.classifier.stats.rows import Rows, TrainingRows

UNEVEN_LEVEL = 0.01  # Of the chi-squared test by which the examples' counts are clearly uneven.
PRIOR_CLASSES = 12  # Among K classes, the expected mix counts as 1 + K / this rows a class.
MOST_PRIOR_ROWS = 100  # Uneven examples count as half their rows, up to so many.
FACTOR, FACTOR_SPREAD = 1.5, 0.7  # The temperature's prior, while the mix is estimated.
SMOOTHING = 15  # Texts added for each of the prior's rows, before a count moves any decision.
LEAST_OF_SHARE = 0.7  # An estimated mix leaves each class at least this much of its share.


def prior_rows(train: TrainingRows) -> np.ndarray:
    """Returns a Dirichlet prior, for one label a text.

    Checks count in full. Examples may have been sought class by class, so they count only if
    they are clearly uneven. A class without any says nothing of that, and gets the others' mean.
    """
    counts = train.targets[~train.is_picked & ~train.is_check].sum(axis=0)
    seen, strength = counts[counts > 0], _firmness(len(counts))
    if len(seen) > 1 and scipy.stats.chisquare(seen).pvalue <= UNEVEN_LEVEL:
        counts = np.where(counts > 0, counts, seen.mean())
        strength = max(strength, min(seen.sum() / 2, MOST_PRIOR_ROWS))
    else:
        counts = np.ones(len(counts))
    return strength * counts / counts.sum() + train.targets[train.is_check].sum(axis=0)


def recounted(logits: np.ndarray, mix: np.ndarray, prior: np.ndarray) -> np.ndarray:
    """Counts the unlabelled texts' classes, and leans to the prior so that errors cost little."""
    counts = scipy.special.softmax(logits + np.log(mix), axis=1).sum(axis=0)
    cautious = counts + SMOOTHING * _firmness(len(mix)) * prior
    return tempered(cautious / cautious.sum(), logits, counts / counts.sum())


def tempered(mix: np.ndarray, logits: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """Evens the mix out until each class wins most of its share, or as much as it would if even.

    Where the scores are weak, Bayes' rule alone gives nearly every text to the commonest class.
    """

    def shortfall(power: float) -> float:
        wins = np.bincount((logits + power * np.log(mix)).argmax(axis=1), minlength=len(mix))
        return np.maximum(LEAST_OF_SHARE * shares - wins / len(logits), 0).sum()

    if_even = shortfall(0)
    power = next(power for power in np.linspace(1, 0, 21) if shortfall(power) <= if_even)
    return mix**power / np.sum(mix**power)


def by_likelihood(
    scores: np.ndarray, rows: Rows, unlabelled: np.ndarray, prior_rows: np.ndarray
) -> np.ndarray:
    """Treats the rows as drawn class by class from texts like the unlabelled ones.

    A row x of class c then has the likelihood P(c | x) / share(c), where the share is the mean
    of P(c | x) over the unlabelled texts. So a class is rare if its rows score where few texts
    do. The unknowns are a factor on the scores and an offset a class. Saerens et al. (2002) tie
    the offsets to the log shares, which needs more rows to calibrate; here that is a prior.
    """
    unit, prior = size(scores, rows), prior_rows / prior_rows.sum()
    scores, unlabelled = scores / unit, unlabelled / unit
    evidence = rows.weights @ rows.targets - prior_rows

    def parts(point: np.ndarray) -> tuple[float, np.ndarray, np.ndarray]:
        factor = FACTOR * np.exp(point[0])
        chances = scipy.special.softmax(factor * unlabelled + point[1:], axis=1)
        return factor, chances, (chances.sum(axis=0) + prior) / (len(chances) + 1)

    def cost_and_slope(point: np.ndarray) -> tuple[float, np.ndarray]:
        factor, chances, shares = parts(point)
        logs = scipy.special.log_softmax(factor * scores + point[1:], axis=1)
        gaps = point[1:] - np.log(shares)
        gaps -= gaps.mean()
        cost = evidence @ np.log(shares) - rows.weights @ logs[rows.targets]
        cost += 0.5 * (gaps @ gaps + (point[0] / FACTOR_SPREAD) ** 2)
        by_share = (evidence - gaps) / shares / (len(chances) + 1)
        by_text = chances * (by_share - (chances @ by_share)[:, None])
        by_row = rows.weights[:, None] * (np.exp(logs) - rows.targets)
        by_factor = factor * (np.vdot(by_text, unlabelled) + np.vdot(by_row, scores))
        by_offset = by_text.sum(axis=0) + by_row.sum(axis=0) + gaps
        return cost, np.r_[by_factor + point[0] / FACTOR_SPREAD**2, by_offset]

    start = np.r_[0, np.log(prior)]
    found = scipy.optimize.minimize(cost_and_slope, start, jac=True, bounds=[(-20, 9)] * len(start))
    return parts(found.x)[2]


def by_reweighting(
    scores: np.ndarray, rows: Rows, unlabelled: np.ndarray, prior: np.ndarray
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


def _firmness(classes: int) -> float:
    """Each rival's boundary can close in on a class's rows, so more classes need a firmer prior."""
    return classes * (1 + classes / PRIOR_CLASSES)
