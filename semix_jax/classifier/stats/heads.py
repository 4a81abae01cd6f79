"""Linear heads in closed form, and how much weight each deserves.

A head's weight follows from scores of rows that it was not fitted to. Closed forms give those
for every row at the cost of one fit.
"""

import abc
import copy
import warnings
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple, Self

import numpy as np
from etils import epy

from semix_jax.classifier.stats.rows import Rows

with epy.lazy_imports():
    from sklearn import linear_model

INVERSE_PENALTY = 10.0  # Of a logistic regression on vectors whose mean squared length is 1.
RIDGE = 1.0  # Added to the scatter of vectors whose mean squared length is 1.
RARE_CLASS_ROWS = 3  # The ridge shrinks the scores of a class of n rows by about n / (n + this).
PART_WEIGHT = 3.0  # Of a further part, times its agreement to the fourth, so chance counts little.


class Linear(NamedTuple):
    kernel: np.ndarray  # [parts * width, classes]
    bias: np.ndarray

    def __call__(self, vectors: np.ndarray) -> np.ndarray:
        return vectors.reshape(len(vectors), len(self.kernel)) @ self.kernel + self.bias

    def times(self, factor: float) -> "Linear":
        return Linear(self.kernel * factor, self.bias * factor)

    def rounded(self) -> "Linear":
        """As it is stored, so that a fitted model and a loaded one give the same bits."""
        return Linear(*(np.ascontiguousarray(part, np.float32) for part in self))

    def plus(self, other: "Linear") -> "Linear":
        return Linear(self.kernel + other.kernel, self.bias + other.bias)


def side_by_side(heads: Sequence[Linear]) -> Linear:
    """Joins a head for each part into one for them all."""
    kernels, biases = zip(*heads, strict=True)
    return Linear(np.vstack(kernels), np.sum(biases, axis=0))


Solver = Callable[[np.ndarray, Rows], tuple[Linear, np.ndarray]]
"""Gives a head, and each row's scores from a head that did not see it."""


class Standardizer(NamedTuple):
    """Moves the vectors' mean to zero and their mean squared length to one."""

    centre: np.ndarray
    spread: float

    @classmethod
    def of(cls, vectors: np.ndarray, rows: Rows) -> "Standardizer":
        centre = rows.balanced_weights @ vectors
        spread = np.sqrt(np.average(np.square(vectors - centre).sum(axis=1), weights=rows.weights))
        # Texts that the encoder cannot tell apart, such as unknown characters, differ only by
        # rounding. That is shrunk to nothing, or a head would magnify it into certainty.
        return cls(centre, spread if spread > 1e-3 else 1e12)

    def __call__(self, vectors: np.ndarray) -> np.ndarray:
        return (vectors - self.centre) / self.spread

    def head(self, directions: np.ndarray, bias: np.ndarray | None = None) -> Linear:
        """Scores raw vectors along [classes, width] directions. Each row's scores sum to 0."""
        kernel = (directions - directions.mean(axis=0)).T / self.spread
        return Linear(kernel, (0 if bias is None else bias - bias.mean()) - self.centre @ kernel)


def discriminant(vectors: np.ndarray, rows: Rows) -> tuple[Linear, np.ndarray]:
    """Fits linear discriminant analysis with a ridge and equally likely classes.

    Class c scores -(d_c - s / n_c) / 2, where d_c is the squared Mahalanobis distance to the
    mean of its n_c rows. That mean's own error adds s / n_c to d_c, for a variance s within
    classes, and would otherwise count against small classes.

    Returns:
        The head, and [rows, classes] scores from heads that did not see the row. The only row
        of a class gives that class its lowest score.
    """
    standardize, own, weights = Standardizer.of(vectors, rows), rows.targets, rows.weights
    points, shares = standardize(vectors), own * weights[:, None]
    means = class_means(points, rows)
    residuals = points - own @ means
    weighted = residuals * np.sqrt(weights)[:, None]
    precision = np.linalg.inv(weighted.T @ weighted + RIDGE * np.eye(points.shape[1]))
    directions, pulls = means @ precision, residuals @ precision
    bias = -0.5 * _dots(means, directions)

    # Leaving out a row of weight w stretches its residual r by a, and takes w a r r' from the
    # scatter. Sherman and Morrison's formula gives the distances under the new precision.
    totals, squares = shares.sum(axis=0), np.square(shares).sum(axis=0)
    is_alone = own & (own.sum(axis=0) == 1)
    others = np.where(is_alone, totals, np.maximum(totals - shares, 1e-12))
    stretch = (totals / others)[own]
    distances = _dots(points, pulls + own @ directions)[:, None]
    distances = distances - 2 * (points @ directions.T + bias)
    along, taken = _dots(points, pulls)[:, None] - pulls @ means.T, weights * stretch
    distances += (taken / (1 - taken * _dots(residuals, pulls)))[:, None] * along**2
    distances[own] *= stretch**2

    with_peers = weights @ ~is_alone.any(axis=1)
    variance = weights @ (distances[own] / stretch) / (with_peers or 1)
    # Under weights, 1 / n is the sum of their squares over the square of their sum.
    errors = np.where(is_alone, 1, np.clip((squares - np.square(shares)) / np.square(others), 0, 1))
    left_out = -0.5 * (distances - variance * errors)
    left_out = np.where(is_alone, left_out.min(axis=1, keepdims=True), left_out)
    head = standardize.head(directions, bias + 0.5 * variance * squares / np.square(totals))
    return head, left_out - left_out.mean(axis=1, keepdims=True)


def ridge(
    vectors: np.ndarray, rows: Rows, names: np.ndarray, penalty: float
) -> tuple[Linear, np.ndarray]:
    """Regresses each class's label, less its mean, on the vectors. It suits independent labels.

    The penalty pulls the kernel towards the multiple of the names' directions that fits best.

    Returns:
        The head, and [rows, classes] scores from heads that did not see the row.
    """
    standardize, weights = Standardizer.of(vectors, rows), rows.weights
    points, centred = standardize(vectors), rows.targets - rows.balanced_weights @ rows.targets
    prior = (names - names.mean(axis=0)).T
    by_names = points @ prior
    prior *= agreement(by_names, rows) * size(centred, rows) / size(by_names, rows)
    pulls = points @ np.linalg.inv(points.T * weights @ points + penalty * np.eye(points.shape[1]))
    kernel = prior + pulls.T * weights @ (centred - points @ prior)
    # Leaving a row out divides its error by 1 - leverage, and moves the labels' mean too.
    shares = rows.balanced_weights[:, None]
    leverage = (weights * _dots(points, pulls))[:, None] + shares
    errors = (centred - points @ kernel) / np.maximum(1 - leverage, 1e-9)
    # Classes share one threshold, which a rare class's shrunken scores would never reach.
    gains = 1 + RARE_CLASS_ROWS / np.maximum(rows.targets.sum(axis=0), 1)
    kernel *= gains / standardize.spread
    left_out = centred / np.maximum(1 - shares, 1e-9) - errors
    return Linear(kernel, -standardize.centre @ kernel), gains * left_out


def logistic(vectors: np.ndarray, rows: Rows) -> Linear:
    """Fits a logistic regression with equally likely classes, for one label a text."""
    standardize, weights = Standardizer.of(vectors, rows), rows.balanced_weights * len(rows)
    model = linear_model.LogisticRegression(C=INVERSE_PENALTY, tol=1e-3)
    with warnings.catch_warnings(action="ignore"):  # Of an early stop, and of classes of one row.
        model.fit(standardize(vectors), rows.targets.argmax(axis=1), weights)
    # For two classes it gives only the second's scores.
    missing = rows.targets.shape[1] - len(model.coef_)
    directions = np.pad(model.coef_, [(missing, 0), (0, 0)])
    return standardize.head(directions, np.pad(model.intercept_, (missing, 0)))


class Probe(abc.ABC):
    """The heads that follow from a frozen encoder's vectors of the training rows.

    Their weights are settled here, since an encoder that has trained on a row agrees with it.

    Vectors are [rows, parts, width]. Names and fine-tuning go by the first part.

    Attributes:
        left_out: each row's scores from a head fitted to the others, of unit size.
    """

    def __init__(self, vectors: np.ndarray, rows: Rows, names: np.ndarray, weight: float = 1.0):
        self._first, self.rows, self.names = vectors[:, 0], rows, names
        self._weights = np.full(vectors.shape[1], weight)
        self._standardize, self._solve = Standardizer.of(self._first, rows), self._solver()
        _, left_out = zip(*self._fit_parts(vectors, rows), strict=True)
        self.left_out = left_out[0]

        of_first, *of_others = (agreement(scores, rows) for scores in left_out)
        if rows.targets.sum(axis=0).max() == 1:  # No row has a peer to agree with.
            of_first = 1.0
        of_names = agreement(self._standardize.head(names)(self._first), rows)
        trust, self._trust_in_names = self._trusts(of_first, of_names)
        self._trust = [trust, *(PART_WEIGHT * each**4 for each in of_others)]

    @abc.abstractmethod
    def start(self) -> tuple[Linear, np.ndarray]:
        """Returns the head that fine-tuning starts from, and left-out logits for SE."""

    @abc.abstractmethod
    def _solver(self) -> Solver:
        """Chooses how heads are fitted."""

    @abc.abstractmethod
    def _trusts(self, of_head: float, of_names: float) -> tuple[float, float]:
        """Turns the agreement of the head and of the names with the labels into their weights."""

    @property
    def centred(self) -> np.ndarray:
        return self._first - self._standardize.centre

    def fit(self, vectors: np.ndarray, rows: Rows | None = None) -> tuple[Linear, np.ndarray]:
        """Fits the weighted head to the vectors of the training rows, or of other `rows`.

        Returns:
            The head, and the rows' scores as it would give them to new rows.
        """
        heads, left_out = zip(*self.weighted_parts(vectors, rows or self.rows), strict=True)
        return side_by_side(heads), np.sum(left_out, axis=0)

    def weighted_parts(self, vectors: np.ndarray, rows: Rows) -> list[tuple[Linear, np.ndarray]]:
        """Returns what `fit` adds up: a head and scores for each part. The first has the names."""
        pairs = zip(self._fit_parts(vectors, rows), self._trust, strict=True)
        (head, scores), *others = ((h.times(trust), trust * s) for (h, s), trust in pairs)
        by_names = self._name_head(vectors[:, 0], rows)
        fits = [(head.plus(by_names), scores + by_names(vectors[:, 0])), *others]
        return [(h.times(w), w * s) for (h, s), w in zip(fits, self._weights, strict=True)]

    def reweighted(self, factors: np.ndarray) -> Self:
        """Takes a factor for each part."""
        changed = copy.copy(self)
        changed._weights = self._weights * factors
        return changed

    def _fit_parts(self, vectors: np.ndarray, rows: Rows) -> Iterator[tuple[Linear, np.ndarray]]:
        """Yields each part's head and left-out scores, scaled so that those have unit size."""
        for part in vectors.swapaxes(0, 1):
            head, left_out = self._solve(part, rows)
            scale = 1 / size(left_out, rows)
            yield head.times(scale), scale * left_out

    def _name_head(self, vectors: np.ndarray, rows: Rows) -> Linear:
        head = Standardizer.of(vectors, rows).head(self.names)
        return head.times(self._trust_in_names / size(head(vectors), rows))


def size(scores: np.ndarray, rows: Rows) -> float:
    """The root mean square of [rows, classes] scores, or 1 if there is nothing to scale."""
    found = np.sqrt(rows.balanced_weights @ np.square(scores).mean(axis=1))
    return found if found > 1e-6 else 1.0


def agreement(scores: np.ndarray, rows: Rows) -> float:
    """The correlation of centred scores with the labels, or 0 if that is negative."""
    centred = rows.targets - rows.balanced_weights @ rows.targets
    covariance = rows.balanced_weights @ np.mean(scores * centred, axis=1)
    return max(covariance / (size(scores, rows) * size(centred, rows)), 0.0)


def unit(vectors: np.ndarray) -> np.ndarray:
    """Takes NumPy's arrays or JAX's."""
    xp = vectors.__array_namespace__()
    return vectors / xp.maximum(xp.sqrt(xp.square(vectors).sum(axis=1, keepdims=True)), 1e-6)


def class_means(points: np.ndarray, rows: Rows) -> np.ndarray:
    shares = rows.targets.T * rows.weights
    return shares @ points / shares.sum(axis=1, keepdims=True)


def _dots(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    return np.einsum("ij,ij->i", left, right)
