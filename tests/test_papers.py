"""Every row of both papers' tables runs on real data, with small models."""

import numpy as np
import pytest

from semix_jax.experiment import runner
from tests.support import tiny

pytestmark = pytest.mark.full
AUGMENTED = ["eda", "backtranslation", "cbert"]
MIXED = [f"{name}{se}" for name in ("tmix", "ssmix", "embedmix", "treemix") for se in ("", "+se")]


def run(name, test_files, folder, **fields):
    common = {"seeds": (0,), "data__dir": str(test_files / "data"), "data__eval_limit": 8}
    config = tiny.packaged_config(name, **common | fields)
    results = runner.run(config, folder, tiny.one_device())
    lines = tiny.read_lines(folder / "seed_0/predictions.jsonl")
    chances = np.array([list(line["probabilities"].values()) for line in lines])
    np.testing.assert_allclose(chances.sum(axis=1), np.ones(8), atol=1e-5)
    return results["runs"][0], chances


@pytest.mark.parametrize("task", ["sst2", "rte"])
def test_zhengs_table_1(task, test_files, tmp_path):
    encoder, outcomes = tiny.write_bert(tmp_path / "bert"), {}
    for method in ["none", *AUGMENTED, *MIXED, "tmix+aum", "tmix+dmix"]:
        result, chances = run(
            task,
            test_files,
            tmp_path / method,
            method=method,
            encoder=encoder,
            data__shots=2,
            max_length=16,
            stage2__updates=2,
            stage2__learning_rate=0.01,
            cbert__model="distilbert/distilbert-base-uncased",
            cbert__epochs=1,
            backtranslation__translator="google/flan-t5-small",
            backtranslation__pivots=("fr",),
        )
        assert result["updates"] == 5
        outcomes[method] = chances.tobytes()
        copies = tmp_path / method / "seed_0/augmented.jsonl"
        assert copies.exists() == (method in AUGMENTED)
        for line in tiny.read_lines(copies) if copies.exists() else []:
            assert ("text_pair" in line) == ("source_pair" in line) == (task == "rte")
    assert len(set(outcomes.values())) == 14  # No method is another under a new name.


@pytest.mark.parametrize("encoder", ["cnn", "lstm"])
def test_guos_tables(encoder, test_files, tmp_path):
    glove = tmp_path / "glove.txt"
    glove.write_text("".join(f"{w} {i} 1 0 -1\n" for i, w in enumerate(["what", "is", "the", "?"])))
    outcomes = set()
    for method in ("none", "wordmixup", "senmixup"):
        for vectors in (None, str(glove)):
            for frozen in (False, True):
                folder = tmp_path / str(len(outcomes))
                words = {"words__vectors": vectors, "words__frozen": frozen, "words__width": 4}
                sizes = {"stage2__updates": 2, "data__shots": 8, "max_length": 8}
                result, chances = run(
                    "guo_trec", test_files, folder, encoder=encoder, method=method, **words, **sizes
                )
                assert result["updates"] == 2
                assert tiny.read_lines(folder / "seed_0/curve.jsonl")[0]["eval_loss"] > 0
                outcomes.add(chances.tobytes())
    assert len(outcomes) == 12
