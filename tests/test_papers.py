"""Every method in both papers' tables learns a few real rows, with a small random model.

Each run is scored on the rows that it trained on. An untrained model is at chance on them, so a
method whose updates do nothing, or do harm, fails.
"""

import json

import numpy as np
import pytest

from semix_jax.experiment import runner
from tests.support import tiny

pytestmark = pytest.mark.full
AUGMENTED = ["eda", "backtranslation", "cbert"]
MIXED = [f"{name}{se}" for name in ("tmix", "ssmix", "embedmix", "treemix") for se in ("", "+se")]
SHOTS, UPDATES, RATE = 2, 60, 0.01
# SE ends on the hard set, which must then hold both classes. It gets the same sum of rates in
# smaller steps, as large ones on the easy set alone would saturate the tiny model.
IN_THE_PAPERS_ORDER = {
    "split": "within_classes",
    "stage2__updates": 4 * UPDATES,
    "stage2__learning_rate": RATE / 4,
}


def write_sample(name, test_files, folder):
    """Writes a few rows a class as both splits of a task, and returns the data folder."""
    source = tiny.packaged_config(name).source
    (split,) = source.eval.splits
    rows = tiny.read_lines(test_files / "data" / source.eval.folder / f"{split}.jsonl")

    def words(row):
        return sum(len(cell.split()) for cell in row.values() if isinstance(cell, str))

    # Short rows translate quickly, but TreeMix needs some words to choose a subtree from.
    rows = sorted((row for row in rows if words(row) >= 8), key=lambda row: len(str(row)))
    sample = []
    for label in range(len(source.classes)):
        sample += [row for row in rows if row[source.label_column] == label][:SHOTS]
    (own := folder / source.train.folder).mkdir(parents=True)
    for each in ("train", split):
        (own / f"{each}.jsonl").write_text("\n".join(map(json.dumps, sample)))
    return str(folder)


def run(name, folder, **fields):
    """Returns the run's scores, and the probability that it gives each row's true class."""
    common = {"seeds": (0,), "data__shots": SHOTS, "max_length": 16}
    common |= {"stage2__updates": UPDATES, "stage2__learning_rate": RATE}
    results = runner.run(tiny.packaged_config(name, **common | fields), folder, tiny.one_device())
    lines = tiny.read_lines(folder / "seed_0/predictions.jsonl")
    totals = [sum(line["probabilities"].values()) for line in lines]
    np.testing.assert_allclose(totals, np.ones(SHOTS * len(results["classes"])), atol=1e-5)
    return results["runs"][0], tuple(line["probabilities"][line["truth"]] for line in lines)


@pytest.mark.parametrize("task", ["sst2", "rte"])
def test_zhengs_table_1(task, test_files, tiny_bert, tmp_path):
    data, outcomes = write_sample(task, test_files, tmp_path / "data"), {}
    for method in ["none", *AUGMENTED, *MIXED, "tmix+aum", "tmix+dmix"]:
        result, outcomes[method] = run(
            task,
            tmp_path / method,
            method=method,
            **(IN_THE_PAPERS_ORDER if method.endswith("+se") else {}),
            encoder=tiny_bert,
            data__dir=data,
            cbert__model="distilbert/distilbert-base-uncased",
            cbert__epochs=1,
            backtranslation__translator="google/flan-t5-small",
            backtranslation__pivots=("fr",),
        )
        assert result["updates"] == 3 + UPDATES * (4 if method.endswith("+se") else 1)
        copies = tmp_path / method / "seed_0/augmented.jsonl"
        assert copies.exists() == (method in AUGMENTED)
        for line in tiny.read_lines(copies) if copies.exists() else []:
            assert ("text_pair" in line) == ("source_pair" in line) == (task == "rte")
    # Stage 1's three updates at 5e-5 teach next to nothing, so this is the method's own doing.
    assert {method: own for method, own in outcomes.items() if not min(own) > 0.7} == {}
    assert len(set(outcomes.values())) == 14  # No method is another under a new name.


@pytest.mark.parametrize("encoder", ["cnn", "lstm"])
def test_guos_tables(encoder, test_files, tmp_path):
    data, outcomes = write_sample("guo_trec", test_files, tmp_path / "data"), {}
    glove, width = tmp_path / "glove.txt", 16
    words = ["what", "is", "the", "?"]
    table = np.random.default_rng(0).uniform(-0.25, 0.25, (len(words), width))
    np.savetxt(glove, np.column_stack([words, table]), "%s")
    for method in ("none", "wordmixup", "senmixup"):
        for vectors in (None, str(glove)):
            for frozen in (False, True):
                folder = tmp_path / str(len(outcomes))
                result, outcomes[method, vectors, frozen] = run(
                    "guo_trec",
                    folder,
                    encoder=encoder,
                    method=method,
                    data__dir=data,
                    words__vectors=vectors,
                    words__frozen=frozen,
                    words__width=width,
                )
                assert result["updates"] == UPDATES
                (point,) = tiny.read_lines(folder / "seed_0/curve.jsonl")
                loss = -np.mean(np.log(outcomes[method, vectors, frozen]))
                assert point["eval_loss"] == pytest.approx(loss, abs=1e-4)
    # Chance is 1/6. One row is held out as the dev set, so this takes the mean and not the lowest.
    assert {key: own for key, own in outcomes.items() if not np.mean(own) > 0.7} == {}
    assert len(set(outcomes.values())) == 12
