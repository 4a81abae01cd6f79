import numpy as np
import pytest

from semix_jax.classifier.stats import selection
from semix_jax.targets import MultiLabel, SingleLabel

AXES = np.eye(8)


def blobs(axes, seed=0):
    return AXES[axes] + np.random.default_rng(seed).normal(0, 0.05, (len(axes), len(AXES)))


def pool_of(points, labelled, classes, width=2):
    target, targets = SingleLabel(tuple(range(width))), np.eye(width, dtype=bool)[classes]
    probabilities = np.full((len(points), width), 1 / width)
    return selection.Pool(target, points, probabilities, labelled, targets)


def between(shares, first=0, second=1):
    """Each point is on one of two subjects too, which say nothing of its class."""
    subjects = np.outer(np.resize([1, -1], len(shares)), AXES[7])
    return np.outer(1 - shares, AXES[first]) + np.outer(shares, AXES[second]) + subjects


def test_margins_are_weighted_by_the_smaller_rival():
    probabilities = np.array([[0.5, 0.4, 0.1], [0.1, 0.6, 0.3]])
    found = selection.weighted_margins(probabilities, np.array([30, 20, 2]))
    np.testing.assert_allclose(found, [(0.5 - 0.4) * 20, (0.6 - 0.3) * 2])


def test_typical_rows_come_from_large_clusters_first():
    axes = np.repeat([0, 1, 2], [10, 50, 30])
    points = blobs(axes)
    chosen = selection.typical(points, points[:0], 3)
    assert axes[chosen].tolist() == [1, 2, 0]
    gaps = np.linalg.norm(points[10:60] - points[10:60].mean(axis=0), axis=1)
    assert chosen[0] == 10 + gaps.argmin()


def test_the_first_rows_are_of_subjects_that_no_label_covers():
    axes = np.repeat([0, 1, 2], [40, 40, 20])
    pool = pool_of(blobs(axes), blobs([0, 1], seed=1), [0, 1])
    assert axes[selection.instructive(pool, 1)].tolist() == [2]


def test_rows_come_from_ever_nearer_the_boundary_as_labels_grow():
    shares = np.linspace(0, 1, 401)

    def reach(labels):
        classes = [0, 1] * (labels // 2)
        chosen = selection.instructive(pool_of(between(shares), blobs(classes), classes), 5)
        assert len({*chosen}) == 5
        return np.abs(shares[chosen] - 0.5).max()

    # Of a line from 0 to 1, they may take all, 20 / 60 and 20 / 400.
    assert reach(20) > 1 / 6 > reach(60) > 0.05 > reach(400)


def test_a_batch_spreads_over_the_unsure_rows():
    subjects = np.repeat([4, 5, 6], [10, 1, 1])
    unsure = (AXES[0] + AXES[1]) / 2 + blobs(subjects)
    points, classes = np.vstack([unsure, blobs([0, 1] * 50)]), [0, 1] * 100
    chosen = selection.instructive(pool_of(points, blobs(classes, 1), classes), 3)
    assert sorted(subjects[chosen]) == [4, 5, 6]


def test_a_rare_class_has_its_boundary_asked_about_first():
    shares, classes = np.linspace(0, 1, 300), [0, 1] * 100 + [2] * 2
    points = np.vstack([between(shares, 0, 1), between(shares, 0, 2)])
    chosen = selection.instructive(pool_of(points, blobs(classes), classes, 3), 10)
    assert np.mean(chosen >= 300) >= 0.8


def test_a_class_is_hunted_from_one_example_or_else_by_the_model():
    axes, classes = np.repeat([0, 1, 2, 3], [100, 100, 3, 3]), [0, 1] * 20
    pool = pool_of(blobs(axes), blobs(classes, 1), classes, 3)
    pool.probabilities[[7, 5], 2] = 0.9, 0.8
    assert selection.of_class(pool, 2, 2).tolist() == [7, 5]
    pool = selection.with_example(pool, AXES[2], 2)
    assert sorted(selection.of_class(pool, 2, 3)) == [200, 201, 202]


def test_a_label_is_hunted_in_rows_that_have_others_too():
    targets = np.array([[1, 0, 0], [0, 1, 0], [1, 0, 1], [0, 1, 1], [0, 0, 0]] * 6, bool)
    sets = np.array([[1, 0, 0], [0, 0, 0], [0, 1, 1], [0, 1, 0], [1, 0, 1]], float)
    pool = selection.Pool(MultiLabel((0, 1, 2)), sets, 0 * sets, 1.0 * targets, targets)
    assert sorted(selection.of_class(pool, 2, 2)) == [2, 4]
    assert len({*selection.instructive(pool, 2)}) == 2


def test_alike_lists_the_nearest_first():
    points = np.array([[0.0, 3.0], [1.0, 0.0], [2.0, 0.0]])
    assert selection.alike(points, np.zeros(2), 2).tolist() == [1, 2]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("rows", [0, 2, 30])
@pytest.mark.parametrize("classes", [[0], [0] * 30, [0, 1] * 15, [*range(30)]])
def test_few_or_equal_points_still_give_distinct_rows(rows, classes):
    pool = pool_of(np.ones((rows, 8)), np.ones((len(classes), 8)), classes, 30)
    for chosen in (selection.instructive(pool, 5), selection.of_class(pool, 0, 5)):
        assert len({*np.arange(rows)[chosen]}) == len(chosen) == min(rows, 5)
