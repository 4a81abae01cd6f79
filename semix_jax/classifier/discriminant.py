"""A linear head in closed form, with each training row's scores as if it had been left out."""

from typing import NamedTuple

import numpy as np

_RIDGE = 1.0  # Added to the scatter of vectors whose mean squared length is 1.


class Linear(NamedTuple):
    kernel: np.ndarray  # [width, classes]
    bias: np.ndarray

    def __call__(self, vectors: np.ndarray) -> np.ndarray:
        return vectors @ self.kernel + self.bias

    def times(self, factor: float) -> "Linear":
        return Linear(self.kernel * factor, self.bias * factor)

    def plus(self, other: "Linear") -> "Linear":
        return Linear(self.kernel + other.kernel, self.bias + other.bias)


class Frame(NamedTuple):
    """Coordinates in which the classes are centred and the rows have unit spread."""

    centre: np.ndarray
    spread: float
    means: np.ndarray  # [classes, width], in these coordinates.

    @classmethod
    def of(cls, vectors: np.ndarray, labels: np.ndarray) -> "Frame":
        means = np.zeros((labels.max() + 1, vectors.shape[1]))
        np.add.at(means, labels, vectors)
        means /= np.bincount(labels)[:, None]
        centre = means.mean(axis=0)
        # Equal texts differ by rounding, which must not be magnified.
        spread = max(np.sqrt(np.square(vectors - centre).sum(axis=1).mean()), 1e-3)
        return cls(centre, spread, (means - centre) / spread)

    def head(self, directions: np.ndarray, bias: np.ndarray | None = None) -> Linear:
        """Scores raw vectors along [classes, width] directions. Each row's scores sum to 0."""
        kernel = (directions - directions.mean(axis=0)).T / self.spread
        return Linear(kernel, (0 if bias is None else bias - bias.mean()) - self.centre @ kernel)


def discriminant(vectors: np.ndarray, labels: np.ndarray) -> tuple[Linear, np.ndarray]:
    """Fits linear discriminant analysis with a ridge and equally likely classes.

    Class c scores -(d_c - s / n_c) / 2, where d_c is the squared Mahalanobis distance to the
    mean of its n_c rows. That mean's own error adds s / n_c to d_c, for a variance s within
    classes, and would otherwise count against small classes.

    Returns:
        The head, and [rows, classes] scores from heads that did not see the row. The only row
        of a class gives that class its lowest score.
    """
    frame, counts = Frame.of(vectors, labels), np.bincount(labels)
    points, means = (vectors - frame.centre) / frame.spread, frame.means
    residuals = points - means[labels]
    precision = np.linalg.inv(residuals.T @ residuals + _RIDGE * np.eye(points.shape[1]))
    directions, pulls = means @ precision, residuals @ precision
    bias = -0.5 * _dots(means, directions)

    # Leaving a row out stretches its residual r by a, and takes a r r' from the scatter.
    # Sherman and Morrison's formula gives the distances under the new precision.
    own, peers = np.eye(len(counts), dtype=bool)[labels], counts[labels] - 1
    stretch = (peers + 1) / np.maximum(peers, 1)
    distances = _dots(points, points @ precision)[:, None] - 2 * (points @ directions.T + bias)
    along = _dots(points, pulls)[:, None] - pulls @ means.T
    distances += (stretch / (1 - stretch * _dots(residuals, pulls)))[:, None] * along**2
    distances[own] *= stretch**2

    variance = np.sum(distances[own] / stretch) / max(np.count_nonzero(peers), 1)
    held_out = -0.5 * (distances - variance / np.maximum(counts - own, 1))
    held_out = np.where(own & (counts == 1), held_out.min(axis=1, keepdims=True), held_out)
    head = frame.head(directions, bias + 0.5 * variance / counts)
    return head, held_out - held_out.mean(axis=1, keepdims=True)


def _dots(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    return np.einsum("ij,ij->i", left, right)
