import re
from unittest import mock

import chex
import jax
import jax.numpy as jnp
import numpy as np
import pytest
from flax import nnx

from semix_jax.encoders.dropout import NO_DROPOUT
from semix_jax.encoders.words import FrozenTable
from semix_jax.errors import UsageError
from semix_jax.mixers import MIXERS
from semix_jax.mixers.base import NoMixing
from semix_jax.pairing.base import Pairs
from semix_jax.runtime.devices import data_mesh
from semix_jax.training import loop, smoothers
from semix_jax.training.executables import Executables
from semix_jax.training.loop import Schedule, train
from semix_jax.training.margins import MarginLog
from semix_jax.training.objective import FixedShares, Learner, LearntShares, Objective
from semix_jax.training.step import Rates, State, train_step
from semix_jax.training.team import Team
from tests.support import tiny

PAIRS = Pairs.of(np.arange(4), np.array([1, 0, 5, 3]), 0.7)


class Toy(nnx.Module):
    def __init__(self):
        self.matrix, self.bias = nnx.Param(jnp.ones((1, 1))), nnx.Param(jnp.ones(1))
        self.frozen = FrozenTable(jnp.ones((1, 1)))


def toy_loss(toy, slope):
    loss = slope * jnp.sum(toy.matrix[...] + toy.bias[...] + toy.frozen[...])
    return loss, {"loss": loss}


def start(backbone, mixer, team, shares=FixedShares):
    state = State.create(Learner(tiny.model(backbone), shares(6)), team)
    return state, team.send(tiny.inputs(tiny.corpus(backbone.tokenizer), mixer, PAIRS, team.shards))


def train_toy(loss, slopes, schedule, **options):
    team = Team(data_mesh())
    state, step = State.create(Toy(), team), Executables(loss, team)
    return list(train(state, step, iter(np.float32(slopes)), schedule, "stage 9", **options))


def test_adamw_decays_only_matrices_and_the_state_is_donated():
    team = Team(tiny.one_device())
    old = State.create(Toy(), team)
    new, _ = train_step(old, 3.0, Rates(0.1, 0.5), loss=toy_loss, team=team)
    # Adam's first step is the learning rate; decay takes another 0.1 * 0.5.
    toy = new.module
    found = [toy.matrix[0, 0], toy.bias[0], toy.frozen[0, 0]]
    np.testing.assert_allclose(found, [0.85, 0.9, 1.0], atol=1e-5)
    assert all(leaf.is_deleted() for leaf in jax.tree.leaves((old.params, old.optimizer)))


def test_new_rates_and_stages_compile_nothing(compiled):
    def loss(toy, slope):  # A new function, which no other test has compiled.
        return toy_loss(toy, slope)

    for rate in (0.1, 0.2):
        train_toy(loss, np.ones(3), Schedule(3, rate, rate, 0.5, True))
    assert compiled.count("jit(train_step)") == 1


def test_an_accelerator_is_not_waited_for_within_a_short_stage(monkeypatch):
    monkeypatch.setattr(loop, "on_cpu", lambda mesh: False)
    with mock.patch.object(jax, "device_get", wraps=jax.device_get) as read:
        pauses = train_toy(toy_loss, np.ones(30), Schedule(30, 0.1, 0.0, 0.0, True))
    assert [(each.updates, len(each.metrics[0])) for each in pauses] == [(25, 25), (30, 5)]
    assert read.call_count == 2


@pytest.mark.parametrize("on_cpu", [True, False])
def test_a_loss_that_is_not_finite_stops_the_run(on_cpu, monkeypatch):
    monkeypatch.setattr(loop, "on_cpu", lambda mesh: on_cpu)
    slopes, schedule = [1.0, np.nan, 1.0, 1.0, 1.0], Schedule(5, 0.1, 0.0, 0.0, True)
    with pytest.raises(UsageError, match="update 2 of stage 9"):
        train_toy(toy_loss, slopes, schedule)


@pytest.mark.parametrize(
    ("schedule", "factors"),
    [
        (Schedule(3, 1.0, 0.0, 0.1, True), [1, 2 / 3, 1 / 3]),
        (Schedule(6, 1.0, 0.0, 0.34, True), [1 / 3, 2 / 3, 1, 3 / 4, 2 / 4, 1 / 4]),
        (Schedule(2, 1.0, 0.0, 0.0, False), [1, 1]),
    ],
)
def test_schedules(schedule, factors):
    rates = [schedule.rates(update).learning_rate for update in range(schedule.updates)]
    np.testing.assert_allclose(rates, factors)


def test_plain_training_moves_only_gradients_between_devices(tiny_bert):
    team, objective = Team(data_mesh()), Objective(NoMixing(), smoothers.unsmoothed)
    state, inputs = start(tiny.backbone(tiny_bert), objective.mixer, team)
    assert len(inputs.batch.texts.ids.addressable_shards[0].data) == len(inputs.batch.texts.ids) / 4
    lowered = train_step.lower(state, inputs, Rates(0.1, 0.0), loss=objective, team=team)
    lines = lowered.compile().as_text().splitlines()
    assert any(" all-reduce(" in line for line in lines)
    # Only the metrics, one number a text, are gathered.
    assert not [line for line in lines if re.search(r"= f32\[\d+,.* all-gather\(", line)]


@pytest.mark.full
def test_bfloat16_matmuls_keep_float32_weights_and_nearly_the_same_loss(tiny_bert):
    team, losses = Team(tiny.one_device()), []
    for dtype in ("float32", "bfloat16"):
        backbone = tiny.backbone(tiny_bert, matmul_dtype=dtype)
        objective = Objective(MIXERS["tmix"](tiny.setting(backbone)), smoothers.instance)
        state, inputs = start(backbone, objective.mixer, team)
        state, metrics = train_step(state, inputs, Rates(0.1, 0.0), loss=objective, team=team)
        chex.assert_type(jax.tree.leaves(state.params), jnp.float32)
        losses.append(float(metrics["loss"]))
    assert 0 < abs(losses[0] - losses[1]) < 0.05


def test_dmix_learns_the_scales_of_the_anchors_that_were_mixed(tiny_bert):
    team, backbone = Team(tiny.one_device()), tiny.backbone(tiny_bert)
    objective = Objective(MIXERS["senmixup"](tiny.setting(backbone)), smoothers.unsmoothed)
    state, inputs = start(backbone, objective.mixer, team, LearntShares)
    inputs = inputs.replace(key=NO_DROPOUT)
    state, _ = train_step(state, inputs, Rates(0.1, 0.0), loss=objective, team=team)
    moved = np.abs(state.module.shares.scales[...] - 1)
    np.testing.assert_allclose(moved[np.array([0, 1, 2, 4, 5])], [0.1, 0.1, 0.1, 0, 0], atol=1e-4)


def test_the_area_under_the_margin_is_a_mean_over_visits():
    log = MarginLog.empty(2)
    for margin in (-1.0, 1.0, 2.0):
        log.record({"rows": np.array([-1, 0]), "margins": np.array([9.0, margin])})
    np.testing.assert_allclose(log.means(), [2 / 3, np.nan])


def test_uniform_smoothing_ignores_the_model():
    targets = smoothers.SMOOTHERS["uniform"](None, None, jnp.eye(2), 0.1)
    np.testing.assert_allclose(targets, [[0.95, 0.05], [0.05, 0.95]])
