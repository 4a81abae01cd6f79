import numpy as np
import pytest

from semix_jax.data.tokenization.lengths import Lengths
from semix_jax.data.tokenization.tokens import TOKEN
from semix_jax.mixers import MIXERS
from semix_jax.pairing.base import Pairs
from semix_jax.training.batches import Batcher
from semix_jax.training.shapes import LengthStats, Shapes
from tests.support import tiny

BERT_STAGE = 110_000_000 * 20


def corpus(seed, rows):
    """Texts about as long as RTE's."""
    lengths = np.random.default_rng(seed).gamma(4, 17, rows).astype(int).clip(5, 128)
    tokens = [np.zeros(length, TOKEN) for length in lengths]
    return tiny.corpus_of(tokens)


def lengths(texts):
    sizes = np.array([len(text) for text in texts.tokens])
    return Lengths(sizes.mean(), sizes.std(), lane=128, slack=1.05)


def stage(texts, stats, mixer="senmixup", shards=1, copies=1, only_one=False):
    """Returns the shapes that are foreseen, and each update's plan and shape."""
    rng, mixer = np.random.default_rng(0), MIXERS[mixer](None)
    batches = [np.tile(rng.permutation(len(texts))[: 10 * copies], copies) for _ in range(20)]
    updates = [(texts, Pairs.of(rows, np.roll(rows, 1), 0.5)) for rows in batches]
    options = {"shards": shards, "growth": mixer.growth, "cost": BERT_STAGE, "only_one": only_one}
    shapes = Shapes(updates, stats, batch_size=32, **options)
    plans = [Batcher(texts, mixer, shards, rng).draft(pairs) for _, pairs in updates]
    return shapes.foreseen(), [(plan, shapes.of([plan])) for plan in plans]


SAMPLES = [corpus(seed, 20) for seed in range(5)]
STATS = LengthStats(lengths(corpus(9, 256)), list(map(lengths, SAMPLES)))


@pytest.mark.parametrize(
    "case", [{}, {"mixer": "embedmix"}, {"mixer": "embedmix", "copies": 2}, {"shards": 3}]
)
def test_the_first_seed_foresees_the_shapes_of_all(case):
    foreseen, _ = stage(SAMPLES[0], STATS, **case)
    assert len(foreseen) <= 6
    for sample in SAMPLES:
        for plan, shape in stage(sample, STATS, **case)[1]:
            assert shape in foreseen
            for layout, capacity in zip(plan.layouts, shape, strict=True):
                packed, _ = layout.pack(capacity)
                assert (packed.packing.lanes.ranks >= 0).sum() == packed.packing.lengths.sum()


def test_filler_stays_under_a_fifth():
    updates = [update for sample in SAMPLES for update in stage(sample, STATS)[1]]
    assert np.mean([plan.layouts[0].load / shape[0].tokens for plan, shape in updates]) > 0.8


def test_a_seeds_shapes_do_not_depend_on_the_other_seeds():
    alone, among = (stage(SAMPLES[1], each)[1] for each in (LengthStats(STATS.task), STATS))
    assert [shape for _, shape in alone] == [shape for _, shape in among]


def test_an_accelerator_gets_one_shape():
    shapes = {shape for each in SAMPLES for _, shape in stage(each, STATS, only_one=True)[1]}
    assert len(shapes) == 1


def test_a_text_that_the_sample_missed_gets_longer_lanes():
    stats = LengthStats(STATS.task._replace(lane=32))
    assert all(
        plan.layouts[0].longest <= shape[0].length for plan, shape in stage(SAMPLES[0], stats)[1]
    )
