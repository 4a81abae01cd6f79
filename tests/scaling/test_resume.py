"""Checkpoints, within one process."""

import itertools
import json
import shutil

import jax
import numpy as np
import pytest
from etils import epath

from semix_jax.errors import Terminated, UsageError
from semix_jax.experiment import runner
from semix_jax.runtime.devices import data_mesh
from semix_jax.training import checkpoints
from tests.support import tiny
from tests.support.processes import probabilities

FIELDS = {
    "method": "senmixup+aum",
    "seeds": (0, 1),
    "words__width": 8,
    "max_length": 8,
    "stage1__learning_rate": 0.01,
    "stage2__learning_rate": 0.01,
}


def run(folder, devices=1, **fields):
    config = tiny.config("lstm", **FIELDS | fields)
    return runner.run(config, folder, data_mesh(jax.devices()[:devices]))


def interrupt(folder, updates, **fields):
    """Saves after every update, and stops after so many."""
    polls = itertools.count(1)

    def poll(trigger, save):
        save()
        if next(polls) == updates:
            raise Terminated

    with pytest.MonkeyPatch.context() as patch, pytest.raises(Terminated):
        patch.setattr(checkpoints.CheckpointTrigger, "poll", poll)
        run(folder, **fields)


@pytest.fixture(scope="module")
def unbroken(tmp_path_factory):
    run(folder := tmp_path_factory.mktemp("unbroken"))
    return folder


@pytest.fixture(scope="module")
def in_stage_2(tmp_path_factory):
    interrupt(folder := tmp_path_factory.mktemp("stopped"), updates=3)
    return folder


@pytest.fixture
def stopped(in_stage_2, tmp_path):
    return shutil.copytree(in_stage_2, tmp_path / "stopped")


def assert_same(folder, other, atol=0.0):
    for seed in FIELDS["seeds"]:
        np.testing.assert_allclose(probabilities(folder, seed), probabilities(other, seed), 0, atol)


def test_a_short_run_saves_nothing(tmp_path, monkeypatch):
    monkeypatch.setattr(checkpoints, "save", pytest.fail)
    assert len(run(tmp_path)["runs"]) == 2


def test_two_checkpoints_are_kept_until_the_seed_ends(stopped, unbroken, caplog):
    assert sorted(path.name for path in (stopped / "checkpoints").iterdir()) == ["2", "3"]
    with caplog.at_level("INFO", "semix_jax"):
        run(stopped)
    assert "Going on after update 1 of stage 2" in caplog.text
    assert not (stopped / "checkpoints").exists()
    assert_same(stopped, unbroken)


def test_a_cut_off_checkpoint_gives_way_to_the_one_before(stopped, unbroken, caplog):
    for path in filter(lambda path: path.is_file(), (stopped / "checkpoints/3/arrays").rglob("*")):
        path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    with caplog.at_level("INFO", "semix_jax"):
        run(stopped)
    assert "damaged" in caplog.text
    assert "Going on after update 2 of stage 1" in caplog.text
    assert_same(stopped, unbroken)


def test_checkpoints_that_cannot_be_read_are_set_aside(stopped, unbroken):
    for path in stopped.glob("checkpoints/*/outline/metadata"):
        path.write_text("")
    run(stopped)
    assert len(list(stopped.glob("unreadable_*/*/arrays"))) == 2
    assert_same(stopped, unbroken)


def test_brackets_in_a_workdirs_name_are_no_pattern(unbroken, tmp_path):
    folder = shutil.copytree(unbroken, tmp_path / "rate[1e-5]")
    assert run(folder) == json.loads((unbroken / "results.json").read_bytes())


def test_a_save_that_fails_keeps_the_earlier_ones(stopped):
    resource, folder = pytest.importorskip("resource"), epath.Path(stopped / "checkpoints")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (5_000_000, limits[1]))  # As if the disk filled.
    try:
        with pytest.raises(UsageError, match="What was saved before is kept"):
            checkpoints.save({"noise": np.random.default_rng(0).random(2_000_000)}, folder)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert checkpoints.latest(folder)["course"]["stage"] == 1


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"alpha": 0.3, "batch_size": 8}, "differs in alpha, batch_size"),
        ({"seeds": (1,)}, r"\[0\]"),
    ],
)
def test_another_experiment_cannot_take_over_a_checkpoint(stopped, change, message):
    with pytest.raises(UsageError, match=message):
        run(stopped, **change)
    assert (stopped / "checkpoints/3").exists()


@pytest.mark.full
@pytest.mark.parametrize(("before", "after"), [(1, 3), (4, 1)])
def test_a_checkpoint_restores_on_other_devices(before, after, unbroken, tmp_path):
    interrupt(tmp_path, updates=3, devices=before, mesh__shard_state=True)
    run(tmp_path, devices=after)
    assert_same(tmp_path, unbroken, atol=1e-3)


@pytest.mark.full
def test_finished_folds_are_kept(tmp_path):
    rows = [{"text": f"{'yes' if i % 2 else 'no'} {i}", "label": i % 2} for i in range(12)]
    (path := tmp_path / "mine.json").write_text(json.dumps(rows))
    fields = {"data__train_file": str(path), "data__folds": 2, "method": "senmixup+dmix"}
    interrupt(tmp_path / "broken", updates=7, **fields)
    for name in ("broken", "unbroken"):
        run(tmp_path / name, **fields)
    assert_same(tmp_path / "broken", tmp_path / "unbroken")


def test_tensorboard_gets_each_updates_scalars(unbroken):
    from tensorboardX.proto.event_pb2 import Event

    (path,) = (unbroken / "seed_1/tensorboard").glob("events.out.tfevents.*")
    data, scalars = path.read_bytes(), {}
    while data:  # A record is its length, a checksum, the event and another checksum.
        size = int.from_bytes(data[:8], "little")
        event, data = Event.FromString(data[12 : 12 + size]), data[16 + size :]
        scalars |= {(value.tag, event.step): value.simple_value for value in event.summary.value}
    assert len(scalars) == 3 * 4
    assert [scalars["stage2/learning_rate", step] for step in (1, 2)] == pytest.approx(
        [0.01, 0.005]
    )
    assert scalars["stage1/loss", 1] == pytest.approx(np.log(5), abs=0.1)
    assert scalars["stage1/updates_per_second", 2] > 0
