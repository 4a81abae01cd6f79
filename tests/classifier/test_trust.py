"""The arithmetic behind the estimate, the limits for abstaining, novelty and suggestions."""

from types import SimpleNamespace

import numpy as np
import pytest
import scipy.spatial
import scipy.special

from semix_jax.classifier.stats import calibration
from semix_jax.classifier.stats import cross_validation
from semix_jax.classifier.stats import estimates
from semix_jax.classifier import suggest
from semix_jax.classifier.stats.estimates import Evidence, HeldOut, Typical
from semix_jax.classifier.stats.neighbours import NeighbourIndex
from semix_jax.classifier.model.settings import Settings
from semix_jax.classifier.tally import Tally
from semix_jax.targets import SingleLabel
from tests.support.tiny import examples

NO_TEXTS = Typical(np.zeros((0, 2)), np.zeros(0))


def evidence(held_out, typical=NO_TEXTS, classes="ab", **options):
    return Evidence(SingleLabel(tuple(classes)), held_out, typical, **options)


def answered(truth, chosen, confidence=0.9, classes=2):
    one_hot = np.eye(classes, dtype=bool)
    return HeldOut(one_hot[truth], one_hot[chosen], np.broadcast_to(confidence, len(truth)), truth)


def test_the_temperature_is_found_and_stays_finite_without_mistakes():
    rng = np.random.default_rng(0)
    scores = rng.normal(size=(4000, 3))
    labels = (2.5 * scores + rng.gumbel(size=scores.shape)).argmax(1)
    assert calibration.fit_scaling(scores, examples(labels)).factor == pytest.approx(2.5, rel=0.08)
    right = np.array([[1.0, -1], [1, -1], [-1, 1], [-1, 1]])
    factor = calibration.fit_scaling(right, examples([0, 0, 1, 1])).factor
    assert 0.85 < scipy.special.softmax(factor * right[0])[0] < 0.99


def test_folds_hold_out_each_row_once_but_never_a_whole_class():
    labels = np.repeat([0, 1, 2], [7, 2, 1])
    split = cross_validation.split(examples(labels), seed=0)
    assert sorted(np.concatenate([fold.held_out for fold in split])) == list(range(9))
    for seen, unseen in split:
        assert sorted([*seen, *unseen]) == list(range(10))
        assert set(labels[seen]) == {0, 1, 2}
    assert cross_validation.split(examples(np.arange(5)), 0) == []
    assert len(cross_validation.split(examples(np.arange(3000) % 2), 0)) == 1


def test_a_text_with_several_rows_however_typed_is_never_held_out():
    split = cross_validation.split(
        examples(np.arange(8) % 2, [(t,) for t in ("a", "A", "a ", *"bcdef")]), seed=0
    )
    assert sorted(np.concatenate([fold.held_out for fold in split])) == [3, 4, 5, 6, 7]


def test_picked_rows_are_in_every_fold_and_the_others_are_dealt_evenly():
    is_sampled = np.arange(24) % 4 < 2
    split = cross_validation.split(examples(np.arange(24) % 2), 0, is_sampled)
    assert [len(fold.held_out) for fold in split] == [4, 4, 4]
    assert all(is_sampled[fold.held_out].all() and len(fold.train) == 20 for fold in split)


def test_a_rate_that_few_rows_cannot_set_gets_a_warning(caplog):
    held_out = evidence(HeldOut(*[np.arange(19)] * 4))
    held_out.limits(0.1)
    assert not caplog.text
    held_out.limits(0.05)
    assert "below about 0.1" in caplog.text


def test_the_estimate_by_hand():
    truth, predicted = np.repeat([0, 1], [10, 5]), np.repeat([0, 1, 0, 1], [9, 1, 3, 2])
    held_out = answered(truth, predicted, np.repeat([0.9, 0.6], [10, 5]), classes=3)
    found = evidence(held_out, classes="abc", worth_of_confidence=20).estimate(np.array([10, 5, 1]))
    # Recall's mean is 0.65, worth 4 / (1/10 + 1/5) = 13.3 rows. Confidence's is 0.75, worth 20.
    assert found["balanced_accuracy"] == pytest.approx(0.4 * 0.65 + 0.6 * 0.75)
    # Wilson's interval for 1 / (1 / 13.3 + 1 / 300) = 12.77 rows: (0.8160 ± 0.2342) / 1.2119.
    assert found["interval"] == pytest.approx((0.4801, 0.8666), abs=1e-3)
    first, _, *others = estimates.render(found).splitlines()
    assert (
        first
        == "Estimated balanced accuracy: 71% (90% interval 48% to 87%), from 15 held-out rows."
    )
    assert others == [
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
        limits = evidence(HeldOut(None, None, confidence[:60], novelty[:60])).limits(rate)
        shares.append(limits.exclude(novelty[60:], confidence[60:]).mean())
    assert np.mean(shares) == pytest.approx(rate, abs=0.01)


def test_unlabelled_texts_guide_the_estimate_and_set_the_limits():
    chances = np.repeat([0.9, 0.2], [60, 40])
    typical = Typical(np.column_stack([chances, 1 - chances]), np.arange(1.0, 101))
    truth = np.arange(20) % 2
    found = evidence(answered(truth, truth), typical)
    # Of class a's 54 + 8 expected texts 54 are found, and of b's 6 + 32, 32.
    expected = (20 * 1.0 + 300 * (54 / 62 + 32 / 38) / 2) / 320
    assert found.estimate(np.array([10, 10]))["balanced_accuracy"] == pytest.approx(expected)
    # Held-out rows at chance allow no more than the top of their Wilson interval, 0.673, and 0.05.
    at_chance = evidence(answered(truth, 0 * truth), typical).estimate(np.array([10, 10]))
    assert at_chance["balanced_accuracy"] == pytest.approx((10 + 300 * 0.723) / 320, abs=1e-3)
    assert found.limits(0.1) == pytest.approx((0.95 * 101, 0.8))


def test_counts_allow_for_mistakes_and_withheld_texts():
    # Class a is given to 90% of its texts and 20% of the others, so 340 answers mean 200 texts.
    truth, chosen = np.repeat([0, 1], 100), np.repeat([0, 1, 0, 1], [90, 10, 20, 80])
    found = evidence(answered(truth, chosen))
    (best, low, high), (other, _, _) = found.counts(np.array([340, 660]), 1000)
    assert (best, other) == (200, 800)
    # The false alarms' error of 0.038, times 0.8 / 0.7, is 44 texts; 1.64 of those are 72.
    assert (low, high) == pytest.approx((200 - 72, 200 + 72), abs=12)

    def answers(label, chance, count):
        return [{"label": label, "probabilities": {"a": chance, "b": 1 - chance}}] * count

    tally = Tally(found)
    tally.add(answers("a", 0.9, 40) + answers(None, 0.6, 300))
    tally.add(answers("b", 0.1, 660))
    title, _, first, second = tally.render().splitlines()
    assert title == "Of 1,000 texts, 300 had their label withheld."
    assert first.split() == f"a 40 300 200 ({low} to {high})".split()
    assert second.split()[:4] == ["b", "660", "0", "800"]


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


def test_suggestions_are_the_middles_of_large_clusters_without_a_training_row():
    def read(texts, title=None):
        """A text is its own angle."""
        angles = np.array([text for (text,) in texts], float)
        vectors = np.column_stack([np.cos(angles), np.sin(angles)])
        return target.decide(np.full((len(texts), 2), 0.5)), [vectors]

    target = SingleLabel(("a", "b"))
    index = NeighbourIndex(read([("0.05",), ("3.05",)])[1])
    model = SimpleNamespace(read=read, index=index, target=target, settings=Settings("fast"))
    sizes = {0: 21, 1: 7, 2: 11, 3: 9}  # The first and the last hold a training row.
    texts = [(f"{at + n / 100}",) for at, size in sizes.items() for n in range(size)]
    chosen = suggest.suggest(model, enumerate(texts * 2), 2)
    assert [(found["row"], found["text"]) for found in chosen] == [(33, "2.05"), (24, "1.03")]
