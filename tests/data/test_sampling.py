import dataclasses

import numpy as np
import pytest

from semix_jax.data import sampling
from semix_jax.errors import UsageError
from tests.support import tiny


def samples(seed=0, task=tiny.DEMO, **fields):
    data = tiny.packaged_config("demo").data
    data.update(fields)
    return sampling.samples(task, data, seed)


def test_a_seed_fixes_a_balanced_sample():
    first, again, other = (samples(seed, shots=3)[0].train for seed in (0, 0, 1))
    assert np.bincount(first.strata).tolist() == [3] * 5
    assert len(set(first.texts)) == 15
    assert first.texts == again.texts != other.texts
    assert set(first.texts) < set(samples(shots=5)[0].train.texts)


@pytest.mark.parametrize(("fraction", "count"), [(0.01, 1), (0.5, 6), (1.0, 12)])
def test_a_fraction_replaces_shots_and_keeps_every_class(fraction, count):
    assert np.bincount(samples(fraction=fraction)[0].train.strata).tolist() == [count] * 5


def test_too_few_rows_name_the_class_and_the_flag():
    with pytest.raises(UsageError, match=r"'billing' has 12 .*--config\.data\.shots"):
        samples(shots=13)


def test_the_evaluation_limit_samples_across_the_file():
    rows = sampling.evaluation_rows(tiny.DEMO, 20)
    assert len(set(rows)) == 20
    assert rows.max() > 40
    assert len(sampling.evaluation_rows(tiny.DEMO, 999)) == 70


def test_cross_validation_scores_each_row_once_and_never_trains_on_it():
    task = dataclasses.replace(tiny.DEMO, evaluation=None)
    parts = samples(task=task, shots=0, folds=6, dev_fraction=0.1)
    assert sorted(np.concatenate([fold.scored for fold in parts])) == list(range(60))
    for fold in parts:
        held_out = task.train.take(fold.scored)
        assert np.bincount(held_out.strata).tolist() == [2] * 5
        assert (len(fold.train), len(fold.dev)) == (45, 5)
        assert len({*fold.train.texts, *fold.dev.texts, *held_out.texts}) == 60
