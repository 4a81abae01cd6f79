"""Data sets from a Hub on the loopback interface."""

import json

import datasets
import pyarrow.parquet
import pytest
from ml_collections import ConfigDict

from semix_jax.data import hub as data_hub
from semix_jax.errors import UsageError
from tests.support.hub import Hub

ROWS = [{"text": "a\u2028b", "label": 1}, {"text": "c", "label": 0}]


@pytest.fixture
def hub(tmp_path, monkeypatch):
    (tmp_path / "files/rte").mkdir(parents=True)
    table = pyarrow.Table.from_pylist(ROWS)
    pyarrow.parquet.write_table(table, tmp_path / "files/rte/train-00000-of-00001.parquet")
    lines = "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in ROWS[::-1])
    (tmp_path / "files/train.jsonl").write_text(lines, "utf-8")
    with Hub({"datasets/a/glue": tmp_path / "files"}) as hub:
        hub.patch(monkeypatch, tmp_path / "home")
        monkeypatch.setattr("datasets.config.HF_ENDPOINT", hub.url)
        monkeypatch.setattr("datasets.config.HF_DATASETS_CACHE", tmp_path / "home/datasets")
        monkeypatch.setattr("datasets.config.HF_UPDATE_DOWNLOAD_COUNTS", False)
        yield hub


def train(subset):
    return data_hub.records(ConfigDict({"hub": "a/glue", "subset": subset, "folder": "x"}), "train")


@pytest.mark.parametrize(("subset", "rows"), [("rte", ROWS), ("", ROWS[::-1])])
def test_a_mirror_without_the_listing_api_serves_a_split_once(hub, subset, rows):
    assert train(subset) == rows
    hub.state, hub.requests = "forbidden", []
    assert train(subset) == rows
    assert hub.requests == []


def test_the_cache_of_datasets_needs_no_request(hub, tmp_path):
    files = {"train": str(tmp_path / "files/train.jsonl")}
    builder = datasets.load_dataset_builder("json", data_files=files)
    builder.download_and_prepare(str(tmp_path / "built"))
    info = json.loads((tmp_path / "built/dataset_info.json").read_text())
    (folder := tmp_path / "home/datasets/a___glue/rte/0.0.0/abc").mkdir(parents=True)
    (folder / "dataset_info.json").write_text(json.dumps(info | {"config_name": "rte"}))
    (tmp_path / "built/json-train.arrow").rename(folder / "glue-train.arrow")
    assert train("rte") == ROWS[::-1]
    assert hub.requests == []


@pytest.mark.parametrize("fault", ["silent", "forbidden", "login"])
def test_a_faulty_hub_names_the_flag_and_leaves_the_cache_sound(hub, monkeypatch, fault):
    monkeypatch.setattr(data_hub, "TIMEOUT_SECONDS", 1)
    hub.state = fault
    with pytest.raises(UsageError, match=r"--config\.data\.dir.*x/train\.jsonl"):
        train("rte")
    hub.state = "files"
    assert train("rte") == ROWS
