import re

import numpy as np
import pytest

from semix_jax import recipe
from semix_jax.config import validation
from semix_jax.config.files import CONFIGS
from semix_jax.encoders import backbones
from semix_jax.errors import UsageError
from semix_jax.pairing.base import Beta, Constant, Outputs
from semix_jax.training import objective
from semix_jax.training.monitor import MarginLog
from tests.support import tiny


def build(encoder, **fields):
    config = tiny.config(encoder, **fields)
    validation.check(config)
    mesh = tiny.one_device()
    return recipe.build(config, backbones.build(config, tiny.DEMO, mesh), [tiny.DEMO.train], mesh)


@pytest.mark.parametrize(
    ("method", "weights", "shares", "smoother"),
    [
        ("tmix", (0.5, 0.5), Beta(0.2, True), objective.unsmoothed),
        ("tmix+se", (0.5, 0.5), Beta(0.2, True), objective.instance),
        ("tmix+aum", (0.8, 0.2), Beta(0.4, False), objective.unsmoothed),
        ("wordmixup", (0.0, 1.0), Beta(1.0, False, per_pair=True), objective.unsmoothed),
        ("senmixup+se", (0.5, 0.5), Beta(1.0, False, per_pair=True), objective.instance),
    ],
)
def test_methods_get_their_papers_settings(tiny_bert, method, weights, shares, smoother):
    first, second = (stage.method for stage in build(tiny_bert, method=method).stages)
    assert first.objective.mixer.loss_weights == (1, 0)
    assert (second.objective.mixer.loss_weights, second.pairer.shares) == (weights, shares)
    assert second.objective.smoother is smoother


def test_fields_override_the_method(tiny_bert):
    fields = {"smoother": "uniform", "order": "random", "mix__concentration": 2.0}
    method = build(tiny_bert, mix__layers=(4,), **fields).stages[1].method
    assert (method.pairer.order, method.pairer.shares) == ("random", Beta(2.0, True))
    assert (method.objective.smoother, method.objective.mixer.layers) == (objective.uniform, (1,))


@pytest.mark.parametrize("method", ["none", "tmix", "tmix+se"])
def test_every_method_gets_the_same_updates(tiny_bert, method):
    fields = {"stage1__updates": None, "stage2__updates": None, "stage1__epochs": 3}
    stages = build(tiny_bert, method=method, **fields).stages
    assert [stage.schedule(20).updates for stage in stages] == [3, 20]
    assert [stage.schedule(65).updates for stage in stages] == [9, 30]


@pytest.mark.parametrize("method", ["tmix", "tmix+se"])
@pytest.mark.parametrize("rows", [20, 60])
def test_at_equal_passes_se_sees_each_row_as_often_as_its_base(tiny_bert, method, rows):
    stage = build(tiny_bert, method=method, budget="equal_passes", stage2__updates=12).stages[1]
    corpus = tiny.corpus_of([np.zeros((2, 3), int)] * rows)
    outputs = Outputs(*np.random.default_rng(0).normal(size=(2, rows, 2)))
    plan = stage.plan(corpus, lambda: outputs, MarginLog.empty(rows), seed=0)
    visits = np.bincount(np.concatenate([pairs.anchors for pairs in plan.pairs]))
    assert set(visits) == {12 if rows == 20 else 6}


@pytest.mark.parametrize(
    ("fields", "shares"),
    [
        ({"mix__weight": 0.2}, Constant(0.2)),
        ({"mix__draw": "per_pair"}, Beta(0.2, True, per_pair=True)),
        ({"mix__draw": "per_batch", "method": "wordmixup"}, Beta(1.0, False)),
    ],
)
def test_fields_choose_where_lambda_comes_from(tiny_bert, fields, shares):
    assert build(tiny_bert, **fields).stages[1].method.pairer.shares == shares


def test_fields_without_effect_are_named(tiny_bert, caplog):
    build(tiny_bert, method="ssmix", order="random", mix__layers=(3,), mix__concentration=1.0)
    assert "ssmix ignores order, mix.layers, mix.concentration" in caplog.text


def test_every_field_is_documented():
    manual = (CONFIGS.parent / "docs/configuration.md").read_text("utf-8")
    for field in validation.flatten(tiny.packaged_config("rte").to_dict()):
        assert f"`{re.sub(r'^stage.[.]|(?<=^source).*', '', field)}`" in manual


def test_only_guos_baselines_are_regularised():
    plain, mixed = (build("cnn", method=method) for method in ("none", "wordmixup"))
    assert (plain.head_dropout, plain.stages[1].head_l2) == (0.5, 0.2)
    assert (mixed.head_dropout, mixed.stages[1].head_l2) == (0, 0)


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"method": "tmx+se"}, r"Did you mean tmix\?"),
        ({"method": "tmix+"}, "se, se_code, aum, dmix"),
        ({"method": "eda+se"}, r"eda\+se makes no sense"),
        ({"method": "ssmix+dmix"}, r"ssmix\+dmix makes no sense"),
        ({"encoder": "lstm"}, "tmix mixes between transformer layers"),
        ({"words__frozen": True}, "cnn or lstm"),
        ({"method": None}, "has no method"),
        ({"order": "easy"}, "one of easy_to_hard"),
        ({"mix__weight": 0.2, "mix__concentration": 0.2}, "Set only one"),
        ({"seeds": (1, 1)}, "distinct"),
        ({"data__fraction": 20.0}, "at most 1"),
        ({"stage2__learning_rate": float("nan")}, "stage2.learning_rate"),
        ({"data__dev_fraction": 0.1}, "measure_every"),
    ],
)
def test_nonsense_is_refused_by_name(tiny_bert, fields, message):
    with pytest.raises(UsageError, match=message):
        build(**{"encoder": tiny_bert, **fields})
