import pyarrow
import pyarrow.parquet
import pytest

from semix_jax.data import tasks
from semix_jax.errors import UsageError
from tests.support import tiny

CARD = """---
configs:
- config_name: rte
  data_files:
  - {split: train, path: rte/train-*}
  - {split: validation, path: rte/validation-*}
---
"""


def own_files(tmp_path, train, evaluation):
    config = tiny.packaged_config("rte")
    for field, content in (("train_file", train), ("eval_file", evaluation)):
        if content:
            (path := tmp_path / f"{field}.csv").write_text(content)
            config.data[field] = str(path)
    return config


def test_a_repository_in_the_hubs_layout(tmp_path, monkeypatch):
    monkeypatch.setattr("datasets.config.HF_DATASETS_CACHE", tmp_path / "cache")
    monkeypatch.setattr("datasets.config.HF_UPDATE_DOWNLOAD_COUNTS", False)
    (repository := tmp_path / "glue").joinpath("rte").mkdir(parents=True)
    (repository / "README.md").write_text(CARD)
    for split, labels in (("train", [1, 0]), ("validation", [0, 0])):
        columns = {"sentence1": ["a", "b"], "sentence2": [split, "d"], "label": labels}
        path = repository / f"rte/{split}-00000-of-00001.parquet"
        pyarrow.parquet.write_table(pyarrow.table(columns), path)
    config = tiny.packaged_config("rte")
    config.source.train.hub = config.source.eval.hub = str(repository)
    task = tasks.load(config)
    assert task.train.texts == [("a", "train"), ("b", "d")]
    assert [task.target.classes[label] for label in task.train.strata] == [
        "not_entailment",
        "entailment",
    ]
    assert task.evaluation.texts[0] == ("a", "validation")


def test_a_folder_without_the_task_names_the_file(tmp_path):
    config = tiny.packaged_config("rte")
    config.data.dir = str(tmp_path)
    with pytest.raises(UsageError, match=r"rte/train\.jsonl is missing"):
        tasks.load(config)


def test_own_files_replace_the_task(tmp_path):
    task = tasks.load(own_files(tmp_path, "text,label\na,Yes\nb,no", "label,review\nYES,c"))
    assert (task.name, task.target.classes) == ("train_file", ("Yes", "no"))
    assert (task.train.strata.tolist(), task.evaluation.strata.tolist()) == ([0, 1], [0])


@pytest.mark.parametrize(
    ("train", "evaluation", "message"),
    [
        ("text,label\na,x\nb,X", "text,label\na,x", "1 class"),
        ("text,label\na,x\nb,y", "text,label\na,x\nc,z", "row 3 has the label 'z'"),
        ("text,label\na,x\nb,y", None, "eval_file"),
        ("text,label\na,x\nb,y", "premise,hypothesis,label\na,b,x", "pairs"),
    ],
)
def test_own_files_that_cannot_work(tmp_path, train, evaluation, message):
    with pytest.raises(UsageError, match=message):
        tasks.load(own_files(tmp_path, train, evaluation))


@pytest.mark.full
@pytest.mark.parametrize(
    ("name", "sizes", "sentences", "commonest"),
    [
        ("sst2", [67_349, 872], 1, "positive"),
        ("rte", [2490, 277], 2, "entailment"),
        ("mrpc", [3668, 408], 2, "equivalent"),
        ("cb", [250, 56], 2, "contradiction"),
        ("rotten_tomatoes", [8530, 1066], 1, "neg"),
        ("subj", [8000, 2000], 1, "subjective"),
        ("amazon_counterfactual", [5000, 5000], 1, "not-counterfactual"),
        ("guo_trec", [5452, 500], 1, "ENTY"),
        ("guo_sst1", [159_274, 1101, 2210], 1, "neutral"),
        ("guo_sst2", [67_349, 872, 1821], 1, "positive"),
        ("guo_subj", [10_000], 1, "objective"),
        ("guo_mr", [10_662], 1, "neg"),
    ],
)
def test_benchmarks_load(test_files, name, sizes, sentences, commonest):
    config = tiny.packaged_config(name)
    config.data.dir = str(test_files / "data")
    task = tasks.load(config)
    assert [len(part) for part in task.parts] == sizes
    assert len(task.train.texts[0]) == sentences
    counts = [(task.train.strata == label).sum() for label in range(len(task.target.classes))]
    assert task.target.classes[counts.index(max(counts))] == commonest


def test_a_fraction_of_each_class_is_held_out_for_evaluation():
    task = tasks.load(tiny.packaged_config("demo", data__eval_fraction=0.25, data__folds=3))
    assert task.evaluation.targets.sum(axis=0).tolist() == [3] * 5
    assert sorted([*task.train.texts, *task.evaluation.texts]) == sorted(tiny.DEMO.train.texts)
    with pytest.raises(UsageError, match="holds out none of the 60 rows"):
        tasks.load(tiny.packaged_config("demo", data__eval_fraction=0.01))
