import dataclasses

import jax
import numpy as np
import pytest

from semix_jax.mixers.tmix import TMix
from semix_jax.pairing.base import Pairs
from semix_jax.runtime import cache, compile_cache, exports
from semix_jax.runtime.devices import data_mesh
from semix_jax.training.objective import SMOOTHERS, FixedShares, Learner, Objective
from semix_jax.training.seed_group import SeedGroup
from semix_jax.training.step import CompiledStep, Rates, State
from tests.support import tiny

PAIRS = Pairs.of(np.arange(4), np.array([1, 0, 5, 3]), 0.7)


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setattr(compile_cache, "folder", tmp_path)
    return tmp_path


def job(encoder, mixer=None, smoother="none", mesh=None, **spec):
    """Returns a step, a new state, and inputs."""
    group, backbone = SeedGroup(mesh or tiny.one_device()), tiny.backbone(encoder, **spec)
    objective = Objective(mixer or TMix((1,)), SMOOTHERS[smoother])
    state = State.create(Learner(tiny.model(backbone), FixedShares(6)), group)
    inputs = tiny.inputs(tiny.corpus(backbone.tokenizer), objective.mixer, PAIRS, group.shards)
    return CompiledStep(objective, group), state, inputs


def path_of(*arguments, **options):
    step, state, inputs = job(*arguments, **options)
    return step.call(state, inputs)._path


def test_a_kept_step_is_not_traced_and_gives_the_plain_steps_weights(
    tiny_bert, tmp_path, monkeypatch
):
    def weights():
        step, old, inputs = job(tiny_bert, mesh=data_mesh())
        new, _ = step(old, inputs, Rates(0.1, 0.1))
        assert all(leaf.is_deleted() for leaf in jax.tree.leaves(old.params))
        return np.concatenate([leaf.ravel() for leaf in jax.tree.leaves(new.params)])

    plain = weights()
    monkeypatch.setattr(compile_cache, "folder", tmp_path)
    np.testing.assert_array_equal(weights(), plain)
    (kept,) = tmp_path.iterdir()
    kept.write_bytes(kept.read_bytes()[:-9])  # A damaged file is made again.
    np.testing.assert_array_equal(weights(), plain)

    exports._on_leaves.cache_clear()
    monkeypatch.setattr(Objective, "__call__", None)
    np.testing.assert_array_equal(weights(), plain)


def test_the_key_changes_with_whatever_changes_the_step(tiny_bert, folder, monkeypatch):
    paths = [
        path_of(tiny_bert),
        path_of(tiny_bert, TMix((0,))),
        path_of(tiny_bert, TMix((1,), loss_weights=(0.0, 1.0))),
        path_of(tiny_bert, smoother="uniform"),
        path_of(tiny_bert, mesh=data_mesh()),
        path_of(tiny_bert, matmul_dtype="bfloat16"),
    ]
    with jax.default_matmul_precision("bfloat16"):
        paths.append(path_of(tiny_bert))
    assert path_of(tiny_bert) == paths[0]
    monkeypatch.setattr(cache, "source_digest", lambda: "edited")
    monkeypatch.setattr(exports, "_environment", exports._environment.__wrapped__)
    paths.append(path_of(tiny_bert))
    assert len(set(paths)) == len(paths) and all(path.parent == folder for path in paths)


def test_a_step_with_a_users_own_code_is_never_kept(tiny_bert, folder):
    @dataclasses.dataclass(frozen=True)
    class Mine(TMix):
        pass

    assert path_of(tiny_bert, Mine((1,))) is None
