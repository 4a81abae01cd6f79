"""How many rows of a sheet have each class: random checks, narrowed by the model's probabilities.

For each class, a Bayesian logistic regression on the checks says what the model's log odds are
worth. Its posterior is then summed over the rows that have no label. `docs/methods.md` has more.
"""

import functools
from typing import NamedTuple

import numpy as np
import scipy.linalg
import scipy.special
import scipy.stats

from semix_jax.classifier.stats import calibration
from semix_jax.classifier.stats.estimates import LEVEL
from semix_jax.classifier.stats.rows import Rows
from semix_jax.targets import Target, is_right

# The prior's deviations: of the slope about 1, of a class's offset, and of a group's about that.
SLOPE_SPREAD, CLASS_SPREAD, GROUP_SPREAD = 0.3, 1.5, 0.7
UNSEEN_MISTAKES = (
    0.6  # A class's count is never surer than so many more wrong checks would leave it.
)
HELD_OUT_WORTH = (
    0.5  # Of a check that was scored by a fold, whose mistakes differ from the model's.
)
_LOGITS = np.arange(-8, 8.1, 0.5)  # Rows are binned by these, so a draw's cost is fixed.
_DRAWS = 512


class Sheet(NamedTuple):
    """One entry a row. A row whose label the model has learnt has its held-out probabilities."""

    probabilities: np.ndarray  # [rows, classes]
    chosen: np.ndarray  # [rows, classes] the model's answers.
    truth: np.ndarray  # [rows, classes] where there is a label.
    is_labelled: np.ndarray
    is_check: np.ndarray
    is_held_out: np.ndarray
    texts: np.ndarray  # Repeats share a number.


class Totals(NamedTuple):
    """Each is [groups, classes]. Without checks there are no bounds."""

    estimate: np.ndarray
    low: np.ndarray | None = None
    high: np.ndarray | None = None


def counts(target: Target, sheet: Sheet, groups: np.ndarray) -> tuple[Totals, Totals]:
    """Takes each row's group, from 0. Returns the counts of the whole sheet, and of the groups."""
    whole, sheet = np.zeros_like(groups), _with_repeats_labelled(sheet)
    if not sheet.is_check.any():
        final = np.where(sheet.is_labelled[:, None], sheet.truth, sheet.chosen)
        return Totals(sums(final, whole)), Totals(sums(final, groups))

    sheet = sheet._replace(probabilities=_recalibrated(target, sheet))
    of_all = _totals(sheet, whole)
    of_groups = _totals(sheet, groups) if groups.any() else of_all
    # The classes were estimated one by one. Raking makes them add up, and the groups too.
    known = sums(sheet.truth & sheet.is_labelled[:, None], groups)
    open_rows = sums(~sheet.is_labelled[:, None], groups)
    rest, in_all = of_groups.estimate - known + 1e-9, of_all.estimate - known.sum(axis=0) + 1e-9
    in_all = open_rows.sum() * target.as_shares(in_all / max(open_rows.sum(), 1))
    for _ in range(100):
        rest = open_rows * target.as_shares(rest / np.maximum(open_rows, 1) + 1e-12)
        rest *= in_all / np.maximum(rest.sum(axis=0), 1e-12)
    return _around(known.sum(axis=0) + in_all, of_all), _around(known + rest, of_groups)


def accuracy(target: Target, sheet: Sheet) -> tuple[float, float, float]:
    """Returns the share of rows that the model gets right, and its bounds. It needs checks."""
    sheet, chosen = _with_repeats_labelled(sheet), sheet.chosen
    chance = target.chance(_recalibrated(target, sheet), chosen)
    if (sheet.is_check & sheet.is_held_out).any():  # A fold's confidence is on another scale.
        chance = np.full(len(chance), chance[sheet.is_check].mean())
    own = sheet._replace(
        probabilities=chance[:, None], truth=is_right(sheet.truth, chosen)[:, None]
    )
    found = _totals(own, np.zeros(len(chosen), int))
    estimate, low, high = np.array(_around(found.estimate, found)).ravel() / len(chosen)
    return float(estimate), float(low), float(high)


def checks_to_halve(checks: int, rows: int) -> int:
    """The variance of a total goes as 1 / checks - 1 / rows."""
    return int(np.ceil(1 / ((1 / checks - 1 / rows) / 4 + 1 / rows) - 1e-9)) - checks


def _with_repeats_labelled(sheet: Sheet) -> Sheet:
    """A label holds for the unlabelled repeats of its text, unless another label differs."""
    texts = np.unique(sheet.texts, return_inverse=True)[1]
    votes = sums(sheet.truth & sheet.is_labelled[:, None], texts)[texts]
    voters = np.bincount(texts, sheet.is_labelled)[texts, None]
    is_agreed = (voters[:, 0] > 0) & ((votes == 0) | (votes == voters)).all(axis=1)
    truth = np.where(is_agreed[:, None], votes > 0, sheet.truth)
    return sheet._replace(truth=truth, is_labelled=sheet.is_labelled | is_agreed, texts=texts)


def _recalibrated(target: Target, sheet: Sheet) -> np.ndarray:
    """All the classes together say best how far the model is too sure, or not sure enough."""
    logits = target.logits(np.clip(sheet.probabilities, 1e-6, 1 - 1e-6))
    checks = np.flatnonzero(sheet.is_check)
    checks = checks[np.unique(sheet.texts[checks], return_index=True)[1]]
    rows = Rows(target, sheet.truth[checks], np.ones(len(checks)))
    scaling = calibration.fit(logits[checks], rows, calibration.Scaling(target, 1.0), 0.5)
    return target.predict(scaling(logits)).probabilities


def _totals(sheet: Sheet, groups: np.ndarray) -> Totals:
    """Treats each column of the sheet as a question of yes or no."""
    bins = _binned(sheet, groups)
    # Bayes' rule: where a class is commoner, the same score makes it likelier.
    rates = bins.rows @ scipy.special.expit(_LOGITS)
    usual = rates.sum(axis=0) / len(groups)
    starts = scipy.special.logit((rates + usual) / (np.bincount(groups)[:, None] + 1))
    odds = _LOGITS - scipy.special.logit(usual)[:, None]
    posteriors = _laplace(odds, starts.T, bins.checks.swapaxes(0, 1), bins.hits.swapaxes(0, 1))
    # A mistake that the model is sure of is rare, so the checks may show none of them.
    checks = bins.checks[:, 0].sum()
    expected = checks * np.minimum(usual, 1 - usual)
    unseen = UNSEEN_MISTAKES * expected / (expected + 1) / checks**2
    found = [
        _predictive(_Bins(*own), odds, unseen, *(each[:, group] for each in posteriors))
        for group, own in enumerate(zip(*bins, strict=True))
    ]
    return Totals(*np.swapaxes(found, 0, 1))


class _Bins(NamedTuple):
    """[groups, classes, bins] histograms over the model's log odds."""

    rows: np.ndarray
    checks: np.ndarray
    hits: np.ndarray  # Checks that have the class.
    known: np.ndarray  # Labelled rows that have the class.
    unlabelled: np.ndarray
    squares: np.ndarray  # Of the number of times that each unlabelled text comes.
    others: np.ndarray  # Rows that are labelled, but not by a check.
    other_hits: np.ndarray


def _binned(sheet: Sheet, groups: np.ndarray) -> _Bins:
    # The repeats of a text in a group are right or wrong together, so they are one unit.
    labels = np.unique(np.packbits(sheet.truth, axis=1), axis=0, return_inverse=True)[1].ravel()
    keys = np.column_stack([sheet.texts, groups, np.where(sheet.is_labelled, labels, -1)])
    _, first, unit, sizes = np.unique(keys, True, True, True, axis=0)
    is_check = np.bincount(unit.ravel(), sheet.is_check) > 0
    truth, is_labelled = sheet.truth[first], sheet.is_labelled[first]
    checks = is_check * np.where(sheet.is_held_out[first], HELD_OUT_WORTH, 1)
    others, unlabelled = sizes * (is_labelled & ~is_check), sizes * ~is_labelled
    edges, shape = scipy.special.expit(_LOGITS[1:] - 0.25), (groups.max() + 1, len(_LOGITS))

    def histograms(column: int) -> list[np.ndarray]:
        has, own = truth[:, column], edges.searchsorted(sheet.probabilities[first, column])
        cells = np.ravel_multi_index((groups[first], own), shape)
        weights = [sizes, checks, checks * has, sizes * is_labelled * has]
        weights += [unlabelled, unlabelled**2, others, others * has]
        return [np.bincount(cells, each, np.prod(shape)).reshape(shape) for each in weights]

    return _Bins(*np.stack([histograms(column) for column in range(truth.shape[1])], axis=2))


def _predictive(
    bins: _Bins, odds: np.ndarray, unseen: np.ndarray, modes: np.ndarray, roots: np.ndarray
) -> np.ndarray:
    """Draws one group's totals. Returns [3, classes]: their mean and its bounds.

    `unseen` is a variance of each class's share, beyond what the regression allows.
    """
    normal = _normal_draws()
    design = np.stack([np.ones_like(odds), odds], axis=1)
    at_mode = scipy.special.expit(centre := (modes[:, None] @ design).astype(np.float32))
    moves = (normal[:, :2] @ (roots.swapaxes(1, 2) @ design)).astype(np.float32)
    chances = scipy.special.expit(centre + moves)  # [classes, draws, bins]

    def total(values: np.ndarray, rows: np.ndarray) -> np.ndarray:
        return (values @ rows[..., None].astype(np.float32))[..., 0].astype(float)

    rows = bins.unlabelled[0].sum()
    variance = total(chances * (1 - chances), bins.squares) + unseen[:, None] * rows**2
    drawn = total(chances, bins.unlabelled) + normal[:, 2] * np.sqrt(variance)
    # Other labels may have been given where the model was wrong. Then the rest has fewer of the
    # mistakes that the checks show. Nothing tells, so half of the draws assume it.
    mended = bins.other_hits.sum(axis=1, keepdims=True) - total(chances, bins.others)
    drawn = np.clip(drawn - (normal[:, 3] > 0) * mended, 0, rows)
    drawn += bins.known.sum(axis=1, keepdims=True)

    # Importance weights mend the normal approximation, which is poor for a rare class.
    gaps = _softplus(centre) - _softplus(centre + moves)
    gaps += at_mode * moves * (1 + (1 - at_mode) * moves / 2)
    weights = scipy.special.softmax(total(gaps, bins.checks), axis=1)
    levels = [(1 - LEVEL) / 2, (1 + LEVEL) / 2]
    bounds = np.quantile(drawn, levels, axis=1, weights=weights, method="inverted_cdf")
    return np.stack([np.sum(weights * drawn, axis=1), *bounds])


def _laplace(
    odds: np.ndarray, starts: np.ndarray, tried: np.ndarray, hits: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Fits logit = a group's offset + slope * odds, for each class, by Newton's method.

    Args:
        odds: [classes, bins] log odds, less those of the class as a whole.
        starts: [classes, groups] the offsets to expect.
        tried: [classes, groups, bins] checks.
        hits: those of them that have the class.

    Returns:
        The [classes, groups, 2] modes of offset and slope, and the roots of their covariances.
    """
    (classes, groups), odds = starts.shape, odds[:, None]
    covariance = scipy.linalg.block_diag(
        CLASS_SPREAD**2 + GROUP_SPREAD**2 * np.eye(groups), SLOPE_SPREAD**2
    )
    precision, expected = np.linalg.inv(covariance), np.c_[starts, np.ones(classes)]
    point, own = expected.copy(), np.arange(groups)
    for _ in range(50):
        chances = scipy.special.expit(point[:, :-1, None] + point[:, -1:, None] * odds)
        errors, curves = hits - tried * chances, tried * chances * (1 - chances)
        slope = np.c_[errors.sum(2), (errors * odds).sum((1, 2))] - (point - expected) @ precision
        hessian = np.tile(precision, (classes, 1, 1))
        hessian[:, own, own] += curves.sum(2)
        hessian[:, own, -1] = hessian[:, -1, own] = (curves * odds).sum(2)
        hessian[:, -1, -1] += (curves * odds**2).sum((1, 2))
        step = np.linalg.solve(hessian, slope[..., None])[..., 0]
        point += step / np.maximum(np.abs(step).max(axis=1, keepdims=True), 1)
        if np.abs(step).max() < 1e-3:
            break
    pairs = np.c_[own, np.full(groups, groups)]
    covariances = np.linalg.inv(hessian)[:, pairs[:, :, None], pairs[:, None, :]]
    return point[:, pairs], np.linalg.cholesky(covariances)


def _softplus(logits: np.ndarray) -> np.ndarray:
    """NumPy's `logaddexp` takes many times as long."""
    return np.maximum(logits, 0) + np.log1p(np.exp(-np.abs(logits)))


@functools.cache
def _normal_draws() -> np.ndarray:
    """They are spread evenly and always the same, so a sheet always gets the same counts."""
    return scipy.stats.qmc.MultivariateNormalQMC(np.zeros(4), seed=0).random(_DRAWS)


def sums(values: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """Adds up [rows, classes] values in each group."""
    return np.column_stack([np.bincount(groups, column) for column in values.T])


def _around(estimate: np.ndarray, totals: Totals) -> Totals:
    """Makes the bounds whole numbers that hold the estimate."""
    assert totals.low is not None and totals.high is not None
    low = np.minimum(np.rint(totals.low), np.floor(estimate + 0.01))
    high = np.maximum(np.rint(totals.high), np.ceil(estimate - 0.01))
    return Totals(np.clip(estimate, low, high), low, high)
