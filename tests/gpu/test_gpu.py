"""BERT-base's real shape on random weights, with no network. `make test-gpu` runs these."""

import copy
import dataclasses
import os

import jax
import numpy as np
import pytest

from semix_jax import Classifier
from semix_jax.data.tokenization.tokens import tokenize
from semix_jax.encoders.checkpoints import pretrained
from semix_jax.experiment import runner
from semix_jax.inference import infer
from semix_jax.runtime.devices import data_mesh
from tests.support import plain, tiny
from tests.support.processes import probabilities

pytestmark = pytest.mark.gpu
REHEARSED = os.environ.get("SEMIX_TEST_PLATFORM") != "cuda"  # On CPU, to test these tests.


@pytest.fixture(scope="module")
def bert(tmp_path_factory):
    sizes = {} if REHEARSED else {"width": 768, "depth": 12, "heads": 12}
    return tiny.write_bert(tmp_path_factory.mktemp("bert"), **sizes)


def run(folder, bert, devices=1, **fields):
    rates = {"stage1__learning_rate": 1e-4, "stage2__learning_rate": 1e-4}
    config = tiny.config(bert, **rates | fields)
    runner.run(config, folder, data_mesh(jax.devices()[:devices]))
    return np.array([probabilities(folder, seed) for seed in config.seeds])


@pytest.mark.parametrize(
    ("dtype", "kernel", "tolerance"),
    [("float32", None, 1e-3), ("bfloat16", None, 0.2), ("bfloat16", "cudnn", 0.2)],
)
def test_logits_match_the_plain_computation(bert, dtype, kernel, tolerance):
    loaded = pretrained.load(bert, 64)
    kernel = "xla" if kernel and REHEARSED else kernel
    spec = dataclasses.replace(loaded.spec, matmul_dtype=dtype, attention_kernel=kernel)
    tokens = tokenize(loaded.tokenizer, tiny.DEMO.train.texts)
    with jax.default_matmul_precision("highest"):  # For the reference's own attention only.
        expected = plain.logits(tiny.model(loaded.backbone()), tokens)
    found = infer(tiny.model(loaded._replace(spec=spec).backbone()), tokens, tiny.one_device())
    assert np.abs(found.logits - expected).max() < tolerance * np.abs(expected).max()


def test_a_team_on_every_device_gives_each_seed_its_own_result(bert, tmp_path):
    fields = {"seeds": (0, 1), "precision": "float32"}
    together = run(tmp_path / "a", bert, len(jax.devices()), mesh__seeds_at_once=2, **fields)
    apart = run(tmp_path / "b", bert, mesh__seeds_at_once=1, **fields)
    np.testing.assert_allclose(together, apart, atol=1e-3)


@pytest.mark.parametrize("method", ["tmix", "ssmix"])  # SSMix differentiates the fused kernel.
def test_the_defaults_stay_near_float32_with_and_without_rematerialising(bert, tmp_path, method):
    fields = {"method": method, "smoother": "instance", "seeds": (0, 1)}
    exact = run(tmp_path / "exact", bert, precision="float32", **fields)
    for saves in (False, True):
        found = run(tmp_path / str(saves), bert, rematerialize=saves, **fields)
        np.testing.assert_allclose(found, exact, atol=0.05)


def test_the_classifier_fits_in_bfloat16_and_predicts_as_on_a_cpu(bert, monkeypatch):
    texts, new = tiny.SENTENCES[:20], tiny.SENTENCES[20:40]
    monkeypatch.setattr("semix_jax.runtime.accelerators.are_present", lambda: True)
    monkeypatch.setattr("semix_jax.encoders.backbones.on_cpu", lambda mesh: False)
    model = Classifier("fast", encoder=bert).fit(texts, [0, 1] * 10)
    assert model.novelty(texts).max() < 1e-2 < model.novelty(new).min()
    found = model.predict_proba(new)
    monkeypatch.setattr("semix_jax.runtime.accelerators.are_present", lambda: False)
    np.testing.assert_allclose(found, copy.deepcopy(model).predict_proba(new), atol=1e-3)
