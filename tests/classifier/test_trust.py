"""The arithmetic behind the estimate, the limits for abstaining, novelty and suggestions."""

from types import SimpleNamespace

import numpy as np
import pytest
import scipy.spatial
import scipy.special

from semix_jax.classifier import calibration, suggest
from semix_jax.classifier.calibration import HeldOut
from semix_jax.classifier.neighbours import NeighbourIndex
from semix_jax.classifier.presets import Settings
from semix_jax.targets import SingleLabel
from tests.support.tiny import examples


def test_the_temperature_is_found_and_stays_finite_without_mistakes():
    rng = np.random.default_rng(0)
    scores = rng.normal(size=(4000, 3))
    labels = (2.5 * scores + rng.gumbel(size=scores.shape)).argmax(1)
    assert calibration.fit_scaling(scores, examples(labels)).factor == pytest.approx(2.5, rel=0.08)
    right = np.array([[1.0, -1], [1, -1], [-1, 1], [-1, 1]])
    factor = calibration.fit_scaling(right, examples([0, 0, 1, 1])).factor
    assert 0.85 < scipy.special.softmax(factor * right[0])[0] < 0.97


def test_folds_hold_out_each_row_once_but_never_a_whole_class():
    labels = np.repeat([0, 1, 2], [7, 2, 1])
    split = calibration.split(examples(labels), seed=0)
    assert sorted(np.concatenate([fold.held_out for fold in split])) == list(range(9))
    for seen, unseen in split:
        assert sorted([*seen, *unseen]) == list(range(10))
        assert set(labels[seen]) == {0, 1, 2}
    assert calibration.split(examples(np.arange(5)), 0) == []
    assert len(calibration.split(examples(np.arange(3000) % 2), 0)) == 1


def test_a_text_with_several_rows_however_typed_is_never_held_out():
    split = calibration.split(
        examples(np.arange(8) % 2, [(t,) for t in ("a", "A", "a ", *"bcdef")]), seed=0
    )
    assert sorted(np.concatenate([fold.held_out for fold in split])) == [3, 4, 5, 6, 7]


def test_a_rate_that_few_rows_cannot_set_gets_a_warning(caplog):
    held_out = HeldOut(*[np.arange(19)] * 4)
    held_out.limits(0.1)
    assert not caplog.text
    held_out.limits(0.05)
    assert "below about 0.1" in caplog.text


def test_the_estimate_by_hand():
    truth, predicted = np.repeat([0, 1], [10, 5]), np.repeat([0, 1, 0, 1], [9, 1, 3, 2])
    held_out = HeldOut(
        *np.eye(3, dtype=bool)[[truth, predicted]], np.repeat([0.9, 0.6], [10, 5]), truth
    )
    found = calibration.estimate(held_out, SingleLabel(tuple("abc")), np.array([10, 5, 1]))
    # Recall's mean is 0.65, worth 4 / (1/10 + 1/5) = 13.3 rows. Confidence's is 0.75, worth 20.
    assert found["balanced_accuracy"] == pytest.approx(0.4 * 0.65 + 0.6 * 0.75)
    # Wilson's interval for 13.3 rows: (0.8115 ± 0.2282) / 1.2029.
    assert found["interval"] == pytest.approx((0.4849, 0.8643), abs=1e-3)
    assert calibration.render(found).splitlines() == [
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


def test_distances_are_relative_cosines_averaged_over_the_encoders():
    rng = np.random.default_rng(0)
    keys, queries = ([rng.normal(size=(n, 4)), 9 + rng.normal(size=(n, 6))] for n in (20, 7))

    def plain(queries, keys):
        apart = scipy.spatial.distance.cdist(keys, keys, "cosine").mean()
        return scipy.spatial.distance.cdist(queries, keys, "cosine") / apart

    expected = np.mean(list(map(plain, queries, keys)), axis=0)
    distances, rows = NeighbourIndex(keys).nearest(queries, 3)
    np.testing.assert_array_equal(rows, expected.argsort(axis=1)[:, :3])
    np.testing.assert_allclose(distances, np.sort(expected, axis=1)[:, :3], atol=1e-6)


def test_suggestions_are_unsure_and_varied():
    def read(texts):
        """A text gives its own probability and angle."""
        chances, angles = np.array([text.split() for (text,) in texts], float).T
        vectors = np.column_stack([np.cos(angles), np.sin(angles)])
        return target.decide(np.column_stack([chances, 1 - chances])), [vectors]

    target = SingleLabel(("a", "b"))
    index = NeighbourIndex(read([("0 4",), ("1 5",)])[1])
    model = SimpleNamespace(read=read, index=index, target=target, settings=Settings("fast"))
    groups = {0: 0.99, 1: 0.5, 2: 0.6}  # The two least sure texts are both in group 1.
    texts = [(f"{chance} {at + n / 100}",) for at, chance in groups.items() for n in range(11)]
    chunks = [(range(20), texts[:20]), (range(20, 33), texts[20:])]
    chosen = suggest.suggest(model, chunks, 2)
    assert [found["row"] for found in chosen] == [16, 26]  # The middles of the 11 and the 9 kept.
