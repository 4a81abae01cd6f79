import statistics

from semix_jax.data import pool


def test_a_sample_is_bounded_uniform_seeded_and_blind_to_repeats(monkeypatch):
    monkeypatch.setattr(pool, "MOST", 300)
    texts = [(str(number),) for number in range(3000)]
    numbers = [int(text) for (text,) in pool.sample(iter(texts), [], seed=0)]
    assert len(set(numbers)) == 300
    assert abs(statistics.fmean(numbers) - 1500) < 150  # Three standard errors.
    assert abs(statistics.fmean(numbers[:75]) - 1500) < 300  # A fold reads only the first.
    assert (
        pool.sample(texts[::-1] * 2, [], 0)
        == pool.sample(texts, [], 0)
        != pool.sample(texts, [], 1)
    )


def test_long_texts_make_a_smaller_sample():
    assert len(pool.sample([(f"{number:04}" + "é" * 4998,) for number in range(80)], [], 0)) == 50
