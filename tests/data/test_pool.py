import statistics

from semix_jax.data import pool


def test_a_sample_is_bounded_uniform_seeded_and_blind_to_repeats(monkeypatch):
    monkeypatch.setattr(pool, "MOST", 300)
    texts = [(str(number),) for number in range(3000)]
    numbers = [int(text) for (text,) in pool.sample(iter(texts), [], seed=0)]
    assert len(numbers) == 300 and numbers == sorted(set(numbers))
    assert abs(statistics.fmean(numbers) - 1500) < 150  # Three standard errors.
    assert pool.sample(texts * 2, [], 0) == pool.sample(texts, [], 0) != pool.sample(texts, [], 1)
