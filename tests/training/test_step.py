import dataclasses
import re
from unittest import mock

import chex
import jax
import jax.numpy as jnp
import numpy as np
import pytest
from flax import nnx

from semix_jax.encoders.layers.dropout import NO_DROPOUT
from semix_jax.encoders.word_level.words import FrozenTable
from semix_jax.errors import UsageError
from semix_jax.mixers import MIXERS
from semix_jax.mixers.base import Batch, Mixed, Mixtures, NoMixing
from semix_jax.pairing.base import Pairs
from semix_jax.runtime.devices import data_mesh
from semix_jax.targets import SingleLabel
from semix_jax.training import loop
from semix_jax.training.loop import Schedule, train
from semix_jax.training.monitor import MarginLog
from semix_jax.training.objective import SMOOTHERS, FixedShares, Learner, LearntShares, Objective
from semix_jax.training.seed_group import SeedGroup
from semix_jax.training.step import CompiledStep, Rates, State
from tests.support import tiny

PAIRS = Pairs.of(np.arange(4), np.array([1, 0, 5, 3]), 0.7)


class Toy(nnx.Module):
    def __init__(self):
        self.matrix, self.bias = nnx.Param(jnp.ones((1, 1))), nnx.Param(jnp.ones(1))
        self.frozen = FrozenTable(jnp.ones((1, 1)))


def toy_loss(toy, slope):
    loss = slope * jnp.sum(toy.matrix[...] + toy.bias[...] + toy.frozen[...])
    return loss, {"loss": loss}


def start(backbone, mixer, group, shares=FixedShares):
    state = State.create(Learner(tiny.model(backbone), shares(6)), group)
    return state, group.send(
        tiny.inputs(tiny.corpus(backbone.tokenizer), mixer, PAIRS, group.shards)
    )


def train_toy(loss, slopes, schedule, **options):
    group = SeedGroup(data_mesh())
    state, step = State.create(Toy(), group), CompiledStep(loss, group)
    return list(train(state, step, iter(np.float32(slopes)), schedule, "stage 9", **options))


def test_adamw_decays_only_matrices_and_the_state_is_donated():
    group = SeedGroup(tiny.one_device())
    old = State.create(Toy(), group)
    new, _ = CompiledStep(toy_loss, group)(old, np.float32(3), Rates(0.1, 0.5))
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
        reports = train_toy(toy_loss, np.ones(30), Schedule(30, 0.1, 0.0, 0.0, True))
    assert [(each.updates, len(each.metrics[0])) for each in reports] == [(25, 25), (30, 5)]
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
    group, objective = SeedGroup(data_mesh()), Objective(NoMixing(), SMOOTHERS["none"])
    state, inputs = start(tiny.backbone(tiny_bert), objective.mixer, group)
    assert len(inputs.batch.texts.ids.addressable_shards[0].data) == len(inputs.batch.texts.ids) / 4
    lowered = CompiledStep(objective, group).call(state, inputs).lower()
    lines = lowered.compile().as_text().splitlines()
    assert any(" all-reduce(" in line for line in lines)
    # Only the metrics, one number a text, are gathered.
    assert not [line for line in lines if re.search(r"= f32\[\d+,.* all-gather\(", line)]


@pytest.mark.full
def test_bfloat16_matmuls_keep_float32_weights_and_nearly_the_same_loss(tiny_bert):
    group, losses = SeedGroup(tiny.one_device()), []
    for dtype in ("float32", "bfloat16"):
        backbone = tiny.backbone(tiny_bert, matmul_dtype=dtype)
        objective = Objective(MIXERS["tmix"](tiny.setting(backbone)), SMOOTHERS["instance"])
        state, inputs = start(backbone, objective.mixer, group)
        state, metrics = CompiledStep(objective, group)(state, inputs, Rates(0.1, 0.0))
        chex.assert_type(jax.tree.leaves(state.params), jnp.float32)
        losses.append(float(metrics["loss"]))
    assert 0 < abs(losses[0] - losses[1]) < 0.05


def test_dmix_learns_the_scales_of_the_anchors_that_were_mixed(tiny_bert):
    group, backbone = SeedGroup(tiny.one_device()), tiny.backbone(tiny_bert)
    objective = Objective(MIXERS["senmixup"](tiny.setting(backbone)), SMOOTHERS["none"])
    state, inputs = start(backbone, objective.mixer, group, LearntShares)
    inputs = inputs.replace(key=NO_DROPOUT)
    state, _ = CompiledStep(objective, group)(state, inputs, Rates(0.1, 0.0))
    moved = np.abs(state.module.shares.scales[...] - 1)
    np.testing.assert_allclose(moved[np.array([0, 1, 2, 4, 5])], [0.1, 0.1, 0.1, 0, 0], atol=1e-4)


def test_the_area_under_the_margin_is_a_mean_over_visits():
    log = MarginLog.empty(2)
    for margin in (-1.0, 1.0, 2.0):
        log.record({"rows": np.array([-1, 0]), "margins": np.array([9.0, margin])})
    np.testing.assert_allclose(log.means(), [2 / 3, np.nan])


def test_without_dropout_the_smoother_reuses_the_logits_of_the_originals(tmp_path, monkeypatch):
    rates = {"hidden_dropout_prob": 0, "attention_probs_dropout_prob": 0}
    backbone = tiny.backbone(tiny.write_bert(tmp_path, **rates))
    objective = Objective(MIXERS["tmix"](tiny.setting(backbone)), SMOOTHERS["instance"])
    state, inputs = start(backbone, objective.mixer, SeedGroup(tiny.one_device()))

    def gradients():
        found = jax.jit(jax.grad(lambda learner: objective(learner, inputs.replace(alpha=0.5))[0]))
        return jax.tree.leaves(found(state.module))

    assert not state.module.model.has_dropout
    reused = gradients()
    monkeypatch.setattr(type(state.module.model), "has_dropout", True)
    chex.assert_trees_all_close(reused, gradients(), atol=1e-5)


def smoothed(name, logits):
    """Text 0 is of class 0 and text 1 of class 1. The one mixture is 0.8 of text 0."""
    mixtures = Mixtures(None, np.array([0]), np.array([1]), None, None)
    batch = Batch(None, jnp.eye(2, 3), mixtures, SingleLabel((0, 1, 2)))
    return SMOOTHERS[name](batch, Mixed(logits[:2], logits[2:], jnp.array([0.8])), None, 0.1)


def test_uniform_smoothing_ignores_the_model():
    targets, mixed_targets = smoothed("uniform", jnp.full((3, 3), jnp.nan))
    np.testing.assert_allclose(30 * targets, [[28, 1, 1], [1, 28, 1]], rtol=1e-6)
    np.testing.assert_allclose(30 * mixed_targets, [[22.6, 6.4, 1]], rtol=1e-6)


def test_the_smoothing_of_ses_code_keeps_its_gradient():
    def loss(logits):
        return -jnp.sum(smoothed("entropy", logits)[0][0] * jax.nn.log_softmax(logits[0]))

    logits = jnp.log(jnp.array([[0.7, 0.2, 0.1], [0.5, 0.3, 0.2], [0.1, 0.1, 0.8]]))
    np.testing.assert_allclose(smoothed("entropy", logits)[1], [[0.73, 0.19, 0.08]], rtol=1e-6)
    # 0.9 (p - y) - 0.1 p (log p + H), with H = 0.8018.
    np.testing.assert_allclose(jax.grad(loss)(logits)[0], [-0.3012, 0.1962, 0.1050], atol=1e-4)


def test_a_rows_weight_scales_its_loss(tiny_bert):
    backbone, objective = tiny.backbone(tiny_bert), Objective(NoMixing(), SMOOTHERS["none"])
    learner, corpus = Learner(tiny.model(backbone), FixedShares(6)), tiny.corpus(backbone.tokenizer)

    def loss(*weights):
        weighted = dataclasses.replace(corpus, weights=np.array([*weights, 0, 0, 0, 0], float))
        inputs = tiny.inputs(weighted, objective.mixer, PAIRS).replace(key=NO_DROPOUT)
        return jax.jit(objective)(learner, inputs)[0]

    assert abs(loss(1, 0) - loss(0, 1)) > 0.1
    np.testing.assert_allclose(loss(3, 1), 0.75 * loss(1, 0) + 0.25 * loss(0, 1), rtol=1e-5)
