"""The arithmetic behind the estimate, the limits for abstaining, novelty and suggestions."""

from types import SimpleNamespace

import numpy as np
import pytest
import scipy.spatial

from semix_jax.classifier import estimate, folds, memory, suggestions
from semix_jax.classifier.ensemble import Reading, Settings
from semix_jax.classifier.held_out import HeldOut
from semix_jax.data.examples import Examples


def examples(labels, texts=None):
    return Examples([(str(text),) for text in texts or range(len(labels))], labels)


def test_folds_hold_out_each_row_once_but_never_a_whole_class():
    labels = np.repeat([0, 1, 2], [7, 2, 1])
    split = folds.split(examples(labels), seed=0)
    assert sorted(np.concatenate([fold.unseen for fold in split])) == list(range(9))
    for seen, unseen in split:
        assert sorted([*seen, *unseen]) == list(range(10))
        assert set(labels[seen]) == {0, 1, 2}
    assert folds.split(examples(np.arange(5)), 0) == []
    assert len(folds.split(examples(np.arange(3000) % 2), 0)) == 1


def test_a_text_with_several_rows_is_never_held_out():
    split = folds.split(examples(np.arange(8) % 2, "aaabcdef"), seed=0)
    assert sorted(np.concatenate([fold.unseen for fold in split])) == [3, 4, 5, 6, 7]


def test_a_rate_that_few_rows_cannot_set_gets_a_warning(caplog):
    held_out = HeldOut(*[np.arange(19)] * 4)
    held_out.limits(0.1)
    assert not caplog.text
    held_out.limits(0.05)
    assert "below about 0.1" in caplog.text


def test_the_estimate_by_hand():
    truth, predicted = np.repeat([0, 1], [10, 5]), np.repeat([0, 1, 0, 1], [9, 1, 3, 2])
    labels = np.append(truth, 2)
    held_out = HeldOut(truth, predicted, np.repeat([0.9, 0.6], [10, 5]), truth)
    found = estimate.estimate(held_out, labels, ("a", "b", "c"))
    # Recall's mean is 0.65, worth 4 / (1/10 + 1/5) = 13.3 rows. Confidence's is 0.75, worth 20.
    assert found["balanced_accuracy"] == pytest.approx(0.4 * 0.65 + 0.6 * 0.75)
    # Wilson's interval for 13.3 rows: (0.8115 ± 0.2282) / 1.2029.
    assert found["interval"] == pytest.approx((0.4849, 0.8643), abs=1e-3)
    assert estimate.render(found).splitlines() == [
        "Estimated balanced accuracy: 71% (90% interval 48% to 86%), from 15 held-out rows.",
        'It leaves out classes with too few rows: "c".',
        "Most often confused:",
        '  "a" and "b", 4 row(s)',
        'Add examples of: "c", "b".',
    ]


@pytest.mark.parametrize("rate", [0.1, 0.4])
def test_new_rows_pass_the_limits_at_the_stated_rate(rate):
    rng, shares = np.random.default_rng(0), []
    for _ in range(300):
        novelty = rng.normal(size=1060)
        confidence = rng.normal(size=1060) - novelty
        limits = HeldOut(np.zeros(60), np.zeros(60), confidence[:60], novelty[:60]).limits(rate)
        shares.append(limits.exclude(novelty[60:], confidence[60:]).mean())
    assert np.mean(shares) == pytest.approx(rate, abs=0.01)


def test_the_blocked_search_gives_the_plain_distances(monkeypatch):
    monkeypatch.setattr(memory, "_DISTANCES_AT_ONCE", 50)
    rng = np.random.default_rng(0)
    keys, queries = ([rng.normal(size=(n, 4)), 9 + rng.normal(size=(n, 6))] for n in (20, 7))

    def plain(queries, keys):
        apart = scipy.spatial.distance.cdist(keys, keys, "cosine").mean()
        return scipy.spatial.distance.cdist(queries, keys, "cosine") / apart

    expected = np.mean(list(map(plain, queries, keys)), axis=0)
    found = memory.Space(keys).nearest(queries, 3)
    np.testing.assert_array_equal(found.rows, expected.argsort(axis=1)[:, :3])
    np.testing.assert_allclose(found.distances, np.sort(expected, axis=1)[:, :3], atol=1e-6)


def test_suggestions_are_unsure_and_varied():
    def read(texts):
        """A text gives its own probability and angle."""
        chances, angles = np.array([text.split() for (text,) in texts], float).T
        vectors = np.column_stack([np.cos(angles), np.sin(angles)])
        return Reading(np.column_stack([chances, 1 - chances]), [vectors])

    space = memory.Space(read([("0 4",), ("1 5",)]).vectors)
    kept = SimpleNamespace(space=space)
    model = SimpleNamespace(read=read, recall=lambda: kept, classes="ab", settings=Settings("fast"))
    groups = {0: 0.99, 1: 0.5, 2: 0.6}  # The two least sure texts are both in group 1.
    texts = [(f"{chance} {at + n / 100}",) for at, chance in groups.items() for n in range(11)]
    chunks = [(range(20), texts[:20]), (range(20, 33), texts[20:])]
    chosen = suggestions.suggest(model, chunks, 2)
    assert [found["row"] for found in chosen] == [16, 26]  # The middles of the 11 and the 9 kept.
