"""Two real processes, with two CPU devices each."""

import numpy as np
import pytest

from semix_jax.experiment import runner
from tests.support import processes, tiny

pytestmark = pytest.mark.full


def alone(folder, **fields):
    shared = {name.replace(".", "__"): value for name, value in processes.FIELDS.items()}
    runner.run(tiny.packaged_config("demo", **shared | fields), folder, tiny.one_device())


def assert_match(folder, other, seeds):
    for seed in seeds:
        found, expected = (processes.probabilities(each, seed) for each in (folder, other))
        np.testing.assert_allclose(found, expected, atol=1e-3)


def test_seeds_spread_over_two_hosts_outlive_sigterm_and_a_death(tmp_path, tiny_bert):
    fields, folder = {"encoder": tiny_bert, "seeds": (0, 1)}, tmp_path / "pair"

    def start():
        options = {"checkpoint_seconds": 0, "mesh__rows": 2}
        return processes.start_pair([folder] * 2, tmp_path / "cache", **fields, **options)

    leader, other = start()
    processes.wait_for(folder, "checkpoints/1", leader)
    other.terminate()  # One host's signal stops both.
    processes.finish(leader, 143), processes.finish(other, 143)

    leader, other = start()
    processes.wait_for(folder, "checkpoints/5", leader)
    other.kill()
    other.communicate()
    leader.communicate(timeout=120)
    assert leader.returncode != 0

    (table, log), (silence, _) = map(processes.finish, start())
    assert "Going on after" in log
    assert ("majority class" in table, "majority class" in silence) == (True, False)
    alone(tmp_path / "alone", **fields)
    assert_match(folder, tmp_path / "alone", fields["seeds"])


def test_one_batch_and_its_state_split_over_two_hosts_that_share_no_folder(tmp_path, tiny_bert):
    fields, folders = {"encoder": tiny_bert, "method": "ssmix+se"}, [tmp_path / x for x in "ab"]
    pair = processes.start_pair(folders, tmp_path / "cache", mesh__shard_state=True, **fields)
    (_, log), _ = map(processes.finish, pair)
    assert "no checkpoint is kept" in log
    assert not folders[1].exists()
    alone(tmp_path / "alone", **fields)
    assert_match(folders[0], tmp_path / "alone", [0])
