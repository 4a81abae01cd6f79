import numpy as np
import pytest

from semix_jax.data.tokenization.layout import bucket
from semix_jax.data.tokenization.tokens import TOKEN
from tests.support import plain, tiny


def random_tokens(rng, count, longest=40):
    tokens = [np.zeros(length, TOKEN) for length in rng.integers(0, longest, count)]
    for text in tokens:
        text["id"] = rng.integers(1, 100, len(text))
    return tokens


@pytest.mark.parametrize(("count", "shards"), [(1, 1), (9, 1), (2, 4), (11, 3)])
def test_texts_come_back_whole(count, shards):
    tokens = random_tokens(np.random.default_rng(count), count)
    texts, slots = tiny.pack(tokens, shards)
    padded = texts.packing.to_texts(texts.ids)
    np.testing.assert_array_equal(padded[slots], plain.pad(tokens, texts.packing.length)[0])
    np.testing.assert_array_equal(texts.packing.to_tokens(padded), texts.ids)
    np.testing.assert_array_equal(texts.packing.ranks[slots], np.arange(count))


def test_buckets_waste_under_a_quarter():
    assert [bucket(size) for size in (10, 20, 513, 640, 641)] == [10, 20, 640, 640, 768]
    assert all(size <= bucket(size) < 1.25 * size for size in range(1, 5000))


def test_lanes_hold_each_text_whole_and_in_order():
    tokens = random_tokens(np.random.default_rng(0), 20)
    texts, _ = tiny.pack(tokens, 2)
    packing, in_lanes = texts.packing, np.asarray(texts.packing.to_lanes(texts.ids))
    assert len(in_lanes) < len(tokens)
    for rank, text in enumerate(tokens):
        own = packing.lanes.ranks == rank
        assert own.any(axis=1).sum() == min(len(text), 1)
        np.testing.assert_array_equal(in_lanes[own], text["id"])
        np.testing.assert_array_equal(packing.lanes.positions[own], np.arange(len(text)))
    real = packing.positions < packing.length
    np.testing.assert_array_equal(packing.from_lanes(in_lanes)[real], texts.ids[real])
