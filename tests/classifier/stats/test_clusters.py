import numpy as np
import pytest
import scipy.sparse

from semix_jax.classifier.stats import clusters

pytestmark = pytest.mark.filterwarnings("error")


def blobs(sizes, seed=0):
    """Returns vectors that share a large mean, as an encoder's do, and each one's blob."""
    blob, rng = np.repeat(np.arange(len(sizes)), sizes), np.random.default_rng(seed)
    return 1 + np.eye(64)[blob] + rng.normal(0, 0.1, (len(blob), 64)), blob


def contents(groups, blob):
    return [(len(rows), *np.unique(blob[rows])) for rows in groups]


@pytest.mark.parametrize("sizes", [[200, 100], [120, 90, 60, 30], [*range(45, 20, -1)]])
def test_the_number_of_groups_is_found(sizes):
    vectors, blob = blobs(sizes)
    assert contents(clusters.find(vectors), blob) == [(n, at) for at, n in enumerate(sizes)]


def test_a_small_tight_group_is_kept_beside_large_ones(monkeypatch):
    vectors, blob = blobs([1000, 14])
    vectors[:1000, 2:10] += np.random.default_rng(1).normal(0, 1, (1000, 8))
    assert contents(clusters.find(vectors), blob)[-1] == (14, 1)
    monkeypatch.setattr(clusters, "CLOSED", 2)  # The cut alone would lose it.
    assert (14, 1) not in contents(clusters.find(vectors), blob)


@pytest.mark.parametrize("count", [1, 2, 7])
def test_a_given_count_is_kept(count):
    groups = clusters.find(blobs([60, 50, 40])[0], count)
    assert len(groups) == count and sorted(np.concatenate(groups)) == [*range(150)]


def test_the_most_typical_row_comes_first():
    vectors, _ = blobs([50, 40])
    vectors[7], vectors[9] = vectors[:50].mean(axis=0), 3 * vectors[9] - 2 * vectors[:50].mean(0)
    assert clusters.find(vectors)[0][[0, -1]].tolist() == [7, 9]


def test_samples_stand_for_a_large_sheet(monkeypatch):
    for name, value in {"MOST_LINKED": 300, "MOST_LEAVES": 100, "_PRODUCTS_AT_ONCE": 999}.items():
        monkeypatch.setattr(clusters, name, value)
    vectors, blob = blobs([300, 200, 100])
    assert contents(clusters.find(vectors), blob) == [(300, 0), (200, 1), (100, 2)]


def test_the_worth_of_each_cut():
    # A chain of four rows has three links, and its rows hold 1, 2, 2 and 1 of their six ends.
    links = scipy.sparse.csr_array(np.eye(4, k=1) + np.eye(4, k=-1))
    merges = clusters._merges(np.array([[0, 1], [2, 3], [4, 5]]), np.arange(4), links)
    three = np.log(2) / 2 + np.log(3) / 3 + np.log(6) / 6
    expected = [three * (1 / 3) ** 3, np.log(2) * (2 / 3) ** 3, 0]
    np.testing.assert_allclose([merge.worth for merge in merges], expected, atol=1e-9)


def test_a_group_is_new_if_it_lacks_training_rows_and_is_far_from_them():
    (vectors, blob), (trained, _) = blobs([80, 60, 40, 30]), blobs([20, 20, 0, 0, 30], seed=1)
    novelty = np.array([0.4, 0.9, 0.4, 0.9])[blob]
    found = clusters.find_with(vectors, trained, novelty, np.array([0.3, 0.5, 0.7]))
    assert [(len(rows), is_new) for rows, is_new in found] == [
        (80, False),
        (60, False),
        (40, False),
        (30, True),
    ]


@pytest.mark.parametrize("rows", [0, 1, 2, 3, 40])
@pytest.mark.parametrize("count", [None, 5])
def test_few_or_equal_vectors_each_get_a_group(rows, count):
    for vectors in (blobs([rows])[0], np.ones((rows, 64))):
        groups = clusters.find(vectors, count)
        assert all(map(len, groups)) and sorted(r for own in groups for r in own) == [*range(rows)]
