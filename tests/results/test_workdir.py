"""Which runs may share a workdir. `format_1/` was written by release 0.1: never write it again."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

from semix_jax.config import validation
from semix_jax.errors import UsageError
from semix_jax.experiment import runner
from semix_jax.results.workdir import Workdir
from tests.support import tiny
from tests.support.processes import probabilities

RELEASED = Path(__file__).parent / "format_1"


def config(own=None, **fields):
    rates = {"stage1__learning_rate": 0.01, "stage2__learning_rate": 0.01}
    sizes = {"seeds": (0, 1), "words__width": 2, "max_length": 8}
    sizes |= {"curriculum": "per_epoch", "mix__draw": "per_batch"}  # The release's defaults.
    made = tiny.config("cnn", method="senmixup+se", **rates | sizes | fields)
    with made.unlocked():
        made.update(own or {})
    return made


def finish(folder, config, revision=None):
    with (workdir := Workdir(folder, config, "data")).claim(revision):
        workdir.finish_seed({"seed": 0})


def test_the_releases_results_open(tmp_path):
    folder = shutil.copytree(RELEASED / "finished", tmp_path / "run")
    stored = json.loads((folder / "results.json").read_bytes())
    assert runner.run(config(), folder, tiny.one_device())["runs"] == stored["runs"]


def test_the_releases_checkpoint_resumes(tmp_path, caplog):
    folder = shutil.copytree(RELEASED / "stopped", tmp_path / "run")
    with caplog.at_level("INFO", "semix_jax"):
        runner.run(config(), folder, tiny.one_device())
    assert "after update 1 of stage 2" in caplog.text
    expected = probabilities(RELEASED / "finished", seed=1)
    np.testing.assert_allclose(probabilities(folder, seed=1), expected, atol=1e-4)


@pytest.mark.parametrize("state", ["finished", "stopped"])
def test_the_releases_runs_do_not_pass_for_todays_defaults(tmp_path, state):
    folder = shutil.copytree(RELEASED / state, tmp_path / "run")
    if state == "stopped":
        shutil.rmtree(folder / "seed_0")  # Only the checkpoint is left to say how it was made.
    remedy = "--config.curriculum=per_epoch --config.mix.draw=per_batch"
    with pytest.raises(UsageError, match=f"differs in curriculum, mix.draw.*{remedy}"):
        runner.run(config(curriculum="per_stage", mix__draw="auto"), folder, tiny.one_device())


@pytest.mark.parametrize("fields", [{"method": "tmix"}, {"method": "tmix+se", "order": "random"}])
def test_a_new_default_leaves_the_runs_that_it_does_not_touch(tmp_path, fields):
    finish(tmp_path, tiny.config("cnn", curriculum="per_epoch", mix__draw="per_batch", **fields))
    assert list(Workdir(tmp_path, tiny.config("cnn", **fields), "data").finished) == [0]


def test_a_field_that_was_not_stored_has_its_implied_value(tmp_path, monkeypatch):
    finish(tmp_path, config())
    stored = json.loads((path := tmp_path / "seed_0/run.json").read_bytes())
    del stored["settings"]["alpha"], stored["settings"]["backtranslation.pivots"]
    path.write_text(json.dumps(stored))
    assert list(Workdir(tmp_path, config(), "data").finished) == [0]
    with pytest.raises(UsageError, match=r"differs in alpha\."):
        Workdir(tmp_path, config(alpha=0.3), "data")

    monkeypatch.setitem(validation._EARLIER_VALUES, "alpha", 0.3)
    assert list(Workdir(tmp_path, config(alpha=0.3), "data").finished) == [0]
    with pytest.raises(UsageError, match=r"differs in alpha\."):
        Workdir(tmp_path, config(), "data")


@pytest.mark.parametrize("field", ["mine", "seeds_of_mine"])
@pytest.mark.parametrize("is_stored", [False, True])
def test_a_users_field_counts_whichever_run_has_it(tmp_path, field, is_stored):
    finish(tmp_path, config({field: 1} if is_stored else None))
    with pytest.raises(UsageError, match=rf"differs in {field}\."):
        Workdir(tmp_path, config(None if is_stored else {field: 1}), "data")


def test_the_encoders_revision_counts_if_it_was_stored(tmp_path):
    finish(tmp_path, config(), revision="abc")
    finish(tmp_path, config(), revision="abc")
    with pytest.raises(UsageError, match=r"differs in the encoder's revision\."):
        finish(tmp_path, config(), revision="def")

    folder = shutil.copytree(RELEASED / "finished", tmp_path / "released")
    data = json.loads((folder / "seed_0/run.json").read_bytes())["settings"]["the data"]
    with (workdir := Workdir(folder, config(), data)).claim("def"):
        assert sorted(workdir.finished) == [0, 1]
