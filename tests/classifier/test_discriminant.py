import numpy as np
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from semix_jax.classifier.discriminant import Frame, discriminant


def sample(counts, width, seed=0, apart=1.0):
    rng = np.random.default_rng(seed)
    labels = np.repeat(np.arange(len(counts)), counts)
    centres = apart * np.random.default_rng(99).normal(size=(len(counts), width))
    return 7 + centres[labels] + rng.normal(size=(len(labels), width)), labels


def test_two_classes_on_a_line():
    # The spread is sqrt(5) and the means are at -2 and 2 over that. The scatter is 4 / 5, so
    # with the ridge the slope is 2 / sqrt(5) / 1.8 / sqrt(5) = 2 / 9, about the centre at 3.
    head, _ = discriminant(np.array([[0.0], [2], [4], [6]]), np.array([0, 0, 1, 1]))
    np.testing.assert_allclose(head(np.array([[3], [12]])), [[0, 0], [-2, 2]], atol=1e-12)


def test_held_out_scores_are_those_of_refitting_without_the_row():
    vectors, labels = sample([3, 5, 4], width=20)
    frame = Frame.of(vectors, labels)
    points = (vectors - frame.centre) / frame.spread
    distances, counts = np.zeros((2, 12, 3))
    for row in range(12):
        rest, their_labels = np.delete(points, row, 0), np.delete(labels, row)
        means = np.stack([rest[their_labels == c].mean(0) for c in range(3)])
        residuals, gaps = rest - means[their_labels], points[row] - means
        distances[row] = np.diag(
            gaps @ np.linalg.solve(residuals.T @ residuals + np.eye(20), gaps.T)
        )
        counts[row] = np.bincount(their_labels)
    own = np.arange(12), labels
    expected = -0.5 * (distances - np.mean(distances[own] / (1 + 1 / counts[own])) / counts)
    expected -= expected.mean(1, keepdims=True)
    np.testing.assert_allclose(discriminant(vectors, labels)[1], expected, atol=1e-10)


def test_with_many_rows_it_is_plain_discriminant_analysis():
    vectors, labels = sample([2000] * 3, width=4)
    theirs = LinearDiscriminantAnalysis().fit(vectors, labels).predict(vectors)
    assert np.mean(discriminant(vectors, labels)[0](vectors).argmax(1) == theirs) > 0.999


def test_small_classes_are_not_crowded_out():
    head, held_out = discriminant(*sample([50, 5, 1], width=300, apart=0.4))
    vectors, labels = sample([100] * 3, width=300, seed=1, apart=0.4)
    right = head(vectors).argmax(1) == labels
    assert right.reshape(3, -1).mean(1).min() > 0.8
    assert held_out[-1, 2] == held_out[-1].min()


def test_equal_vectors_give_even_scores():
    head, held_out = discriminant(np.ones((2, 4)), np.array([0, 1]))
    np.testing.assert_array_equal([head(np.ones(4)), *held_out], np.zeros((3, 2)))
