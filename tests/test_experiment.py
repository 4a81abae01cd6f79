import json
import shutil

import filelock
import jax
import numpy as np
import orbax.checkpoint as ocp
import pytest
import tokenizers
from flax import nnx

from semix_jax.data.tokenization.tokens import tokenize
from semix_jax.errors import UsageError
from semix_jax.experiment import runner
from semix_jax.inference import infer
from semix_jax.results import table
from semix_jax.results.workdir import Workdir
from semix_jax.runtime.devices import data_mesh
from semix_jax.training import shapes
from tests.support import tiny
from tests.support.processes import probabilities


def run(folder, encoder, devices=1, **fields):
    config = tiny.config(encoder, **fields)
    return runner.run(config, folder, data_mesh(jax.devices()[:devices]))


@pytest.fixture(scope="module")
def fields(tiny_bert):
    # At these rates, one different dropout mask would move a probability by far over 1e-3.
    rates = {"stage1__learning_rate": 0.01, "stage2__learning_rate": 0.01, "stage2__updates": 4}
    # Short texts keep the number of compiled shapes down.
    return {"encoder": tiny_bert, "seeds": (1, 0), "save_weights": True, "max_length": 12, **rates}


@pytest.fixture(scope="module")
def finished(tmp_path_factory, fields):
    folder = tmp_path_factory.mktemp("finished")
    run(folder, **fields)
    return folder


def test_results_agree_with_the_predictions(finished):
    results = json.loads((finished / "results.json").read_bytes())
    assert (results["task"], results["method"], results["format_version"]) == ("demo", "tmix+se", 1)
    assert [(each["seed"], each["updates"]) for each in results["runs"]] == [(1, 6), (0, 6)]
    assert results["config"]["data"]["shots"] == 2
    assert (results["versions"]["jax"], results["devices"]) == (jax.__version__, ["cpu"])
    for each in results["runs"]:
        lines = tiny.read_lines(finished / f"seed_{each['seed']}/predictions.jsonl")
        truth = [line["truth"] for line in lines]
        assert truth == [
            tiny.DEMO.target.classes[tiny.DEMO.evaluation.strata[x["index"]]] for x in lines
        ]
        assert each["accuracy"] == np.mean([line["truth"] == line["label"] for line in lines])
        assert results["majority"] == max(map(truth.count, truth)) / 12
        for line in lines:
            assert line["label"] == max(line["probabilities"], key=line["probabilities"].get)
    assert results["mean"]["accuracy"] == np.mean([each["accuracy"] for each in results["runs"]])


def test_a_seed_gives_the_same_result_alone(finished, fields, tmp_path):
    run(tmp_path, **fields | {"seeds": (0,)})
    np.testing.assert_array_equal(probabilities(tmp_path), probabilities(finished))
    assert np.abs(probabilities(finished, 1) - probabilities(finished)).max() > 0.01


def test_four_devices_give_the_results_of_one(finished, fields, tmp_path):
    run(tmp_path, **fields | {"seeds": (0,), "devices": 4})
    np.testing.assert_allclose(probabilities(tmp_path), probabilities(finished), atol=1e-3)


def test_seeds_in_one_step_get_the_results_that_they_get_alone(finished, fields, tmp_path):
    # Two rows of two devices, with two seeds in each row and one place spare.
    run(
        tmp_path, **fields | {"seeds": (2, 1, 0), "devices": 4}, mesh__rows=2, mesh__seeds_at_once=3
    )
    for seed in (0, 1):
        found, alone = (probabilities(folder, seed) for folder in (tmp_path, finished))
        np.testing.assert_allclose(found, alone, atol=1e-3)


@pytest.mark.full
@pytest.mark.parametrize("method", ["tmix+se", "embedmix+aum"])
def test_later_seeds_compile_nothing(method, tiny_bert, tmp_path, compiled, monkeypatch):
    monkeypatch.setattr(shapes, "_OPERATIONS_A_COMPILE", 0)  # So it takes shapes as BERT does.
    counts, finish = [], Workdir.finish_seed
    monkeypatch.setattr(
        Workdir, "finish_seed", lambda *x: (finish(*x), counts.append(len(compiled)))
    )
    run(tmp_path, tiny_bert, method=method, seeds=(0, 1, 2, 3), data__shots=4, alpha=0.2)
    assert compiled.count("jit(train_step)") >= 2
    assert counts == [counts[0]] * 4


def test_saved_weights_reproduce_the_predictions(finished, tiny_bert):
    backbone = tiny.backbone(tiny_bert)
    tokenizer = tokenizers.Tokenizer.from_file(str(finished / "seed_0/tokenizer.json"))
    model = tiny.model(backbone, classes=5)
    target = nnx.to_pure_dict(nnx.state(model))
    nnx.update(model, ocp.StandardCheckpointer().restore(finished / "seed_0/weights", target))
    rows = [line["index"] for line in tiny.read_lines(finished / "seed_0/predictions.jsonl")]
    tokens = tokenize(tokenizer, tiny.DEMO.evaluation.take(np.array(rows)).texts)
    logits = infer(model, tokens, tiny.one_device()).logits
    np.testing.assert_allclose(jax.nn.softmax(logits), probabilities(finished), atol=1e-6)


def test_an_interrupted_experiment_keeps_its_finished_seeds(finished, fields, tmp_path):
    shutil.copytree(finished, tmp_path, dirs_exist_ok=True)
    (tmp_path / "results.json").unlink()
    (tmp_path / "seed_0/run.json").unlink()
    (tmp_path / "seed_0/augmented.jsonl").write_text("from an attempt with another method")
    before = json.loads((finished / "results.json").read_bytes())["runs"]
    after = run(tmp_path, **fields)["runs"]
    assert after[0] == before[0]
    assert not (tmp_path / "seed_0/augmented.jsonl").exists()
    assert after[1]["train_seconds"] != before[1]["train_seconds"]
    np.testing.assert_array_equal(probabilities(tmp_path), probabilities(finished))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"method": "tmix", "alpha": 0.2}, "differs in alpha, method"),
        ({"source__eval__splits": ("train",)}, "differs in the data"),
        ({"seeds": (0,)}, r"seeds \[1\]"),
    ],
)
def test_results_are_never_replaced(finished, fields, change, message):
    before = (finished / "results.json").read_bytes()
    with pytest.raises(UsageError, match=message):
        run(finished, **fields | change)
    assert (finished / "results.json").read_bytes() == before


def test_a_finished_experiment_keeps_its_record_of_devices(finished, fields):
    assert run(finished, **fields | {"devices": 4})["devices"] == ["cpu"]


def test_two_runs_cannot_share_a_workdir(tmp_path, fields):
    with filelock.FileLock(tmp_path / ".lock"), pytest.raises(UsageError, match="still running"):
        run(tmp_path, **fields)


@pytest.mark.parametrize("content", ["{}", "[1]", "mine", '{"format_version": 2}'])
def test_someone_elses_results_are_left_alone(tmp_path, fields, content):
    (tmp_path / "results.json").write_text(content)
    with pytest.raises(UsageError, match="another --workdir"):
        run(tmp_path, **fields)


@pytest.mark.full
def test_the_dev_rows_choose_the_model_that_is_scored(tmp_path):
    rates = {"stage1__updates": 0, "stage2__updates": 30, "stage2__learning_rate": 0.01}
    data = {"data__shots": 0, "data__dev_fraction": 0.2, "data__eval_limit": None}
    results = run(tmp_path, "cnn", method="none", measure_every=4, words__width=8, **rates, **data)
    curve = tiny.read_lines(tmp_path / "seed_0/curve.jsonl")
    assert [point["update"] for point in curve] == [4, 8, 12, 16, 20, 24, 28, 30]
    assert curve[-1]["train_loss"] < curve[0]["train_loss"]
    best = max(reversed(curve), key=lambda point: point["dev_accuracy"])
    assert [point for point in curve if point["chosen"]] == [best]
    truth = probabilities(tmp_path)[tiny.DEMO.evaluation.targets]
    assert -np.log(truth).mean() == pytest.approx(best["eval_loss"], abs=1e-5)
    assert results["runs"][0]["accuracy"] == best["eval_accuracy"]


def test_cross_validation_on_a_users_file_keeps_its_labels(tmp_path):
    rows = [{"text": f"{'yes' if i % 2 else 'no'} {i}", "label": bool(i % 2)} for i in range(24)]
    (path := tmp_path / "mine.json").write_text(json.dumps(rows))
    data = {"data__train_file": str(path), "data__folds": 3, "data__eval_limit": None}
    rates = {"stage1__updates": 20, "stage1__learning_rate": 0.02}
    results = run(tmp_path / "out", "lstm", method="senmixup", data__shots=0, **data, **rates)
    lines = tiny.read_lines(tmp_path / "out/seed_0/predictions.jsonl")
    assert json.dumps([line["label"] for line in lines]) == json.dumps([r["label"] for r in rows])
    assert (results["task"], list(lines[0]["probabilities"])) == ("mine", ["false", "true"])


def test_a_seed_that_gives_one_answer_is_marked(tmp_path, caplog):
    def silence(tensors):
        tensors["bert.pooler.dense.weight"] *= 0

    encoder, untrained = tiny.write_bert(tmp_path / "bert", silence), {"stage1__updates": 0}
    results = run(tmp_path / "run", encoder=encoder, method="none", stage2__updates=0, **untrained)
    assert all(each["collapsed"] for each in results["runs"])
    assert "0 (collapsed)" in table.render(results)
    assert "seed 0 gives nearly every row the same answer" in caplog.text
