import numpy as np
import pytest

from semix_jax.classifier.stats import class_mix
from semix_jax.classifier.stats.by_target import statistics_for
from tests.support import vectors


@pytest.mark.parametrize(
    ("counts", "picked", "share"), [((12, 7), 0, 0.5), ((38, 2), 0, 0.95), ((40, 10), 30, 0.5)]
)
def test_only_clearly_uneven_counts_of_sampled_rows_are_followed(counts, picked, share):
    rows = vectors.rows(np.repeat([0, 1], counts), picked=np.arange(sum(counts)) < picked)
    assert statistics_for(rows.target).expected_mix(rows)[0] == pytest.approx(share)


def test_checks_count_in_full_however_even():
    rows = vectors.rows(np.repeat([0, 1], [12, 7]), checked=True)
    np.testing.assert_allclose(class_mix.prior_rows(rows), np.array([12, 7]) + 1 + 2 / 12)


@pytest.mark.parametrize("mix", [[0.9, 0.1], [0.5, 0.5], [0.6, 0.3, 0.1]])
def test_the_mix_is_found_from_even_rows_and_biased_scores(mix):
    rng, classes = np.random.default_rng(0), len(mix)

    def scores(labels):
        found = 2 * np.eye(classes)[labels] + rng.normal(size=(len(labels), classes))
        found[:, -1] += 0.7
        return found - found.mean(axis=1, keepdims=True)

    labels, hidden = np.arange(200 * classes) % classes, rng.choice(classes, 3000, p=mix)
    rows = vectors.rows(labels)
    found = class_mix.by_likelihood(
        scores(labels), rows, scores(hidden), class_mix.prior_rows(rows)
    )
    np.testing.assert_allclose(found, mix, atol=0.04)


def test_shares_of_several_labels_move_to_those_of_the_texts():
    rng = np.random.default_rng(0)
    targets, hidden = rng.random((600, 2)) < 0.3, rng.random((3000, 2)) < [0.6, 0.1]
    scores, others = (each + 0.2 * rng.normal(size=each.shape) for each in (targets, hidden))
    found = class_mix.by_reweighting(scores, vectors.rows(targets), others, np.full(2, 0.3))
    np.testing.assert_allclose(found, [0.6, 0.1], atol=0.05)


@pytest.mark.parametrize(("margin", "common"), [(5, 0.75), (0.5, 0.6211)])
def test_weak_scores_do_not_lose_the_rare_class_to_the_mix(margin, common):
    """A margin of 0.5 beats odds of 3 to the power 0.45, which are 0.6211 to 0.3789."""
    logits = margin * np.eye(2)[[0, 0, 0, 1]]
    found = class_mix.tempered(mix := np.array([0.75, 0.25]), logits, mix)
    np.testing.assert_allclose(found, [common, 1 - common], atol=1e-4)
