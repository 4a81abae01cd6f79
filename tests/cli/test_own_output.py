"""What `predict` and `suggest` write, and how it reads back. The model is a stand-in."""

import json
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

from semix_jax.classifier import storage
from semix_jax.cli import process, semix

FORMATS = ["csv", "xlsx", "jsonl"]


@pytest.fixture
def predict(tmp_path, monkeypatch):
    """Runs `predict` in a new folder, with a model that gives the answers in turn."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(process, "prepare", lambda: None)
    idle = dict.fromkeys(["check_size", "count_cut", "warn_of_cut"], lambda _: 0)
    model = SimpleNamespace(reads_pairs=False, **idle)
    monkeypatch.setattr(storage, "load", lambda _: model)

    def predict(command, given=("guess",), field="label"):
        def answers(texts, **options):
            rest = {"confidence": 1.0, "probabilities": {"a": 1.0, "b": 0.0}, "novelty": 0.0}
            return [{field: given[n % len(given)], **rest} for n in range(len(texts))]

        model.answers = answers
        semix.main(["predict", "model", *command.split()])

    return predict


@pytest.fixture
def inspect(capsys):
    def inspect(command):
        semix.main(["inspect", "--json", *command.split()])
        return [tuple(row.values()) for row in json.loads(capsys.readouterr().out)["rows"]]

    return inspect


@pytest.mark.parametrize("suffix", FORMATS)
@pytest.mark.parametrize("header", ["intent", "Category", "label", "LABEL "])
def test_the_users_labels_stay_the_truth(predict, inspect, header, suffix):
    Path("a.csv").write_text(f"text,{header}\nlate,mine\n")
    predict(f"a.csv --out b.{suffix}")
    predict(f"b.{suffix} --out c.{suffix}")
    assert inspect(f"b.{suffix}") == inspect(f"c.{suffix}") == [("late", "mine")]


def test_the_users_labels_win_in_a_file_of_the_last_release(predict, inspect):
    header = "text,intent,label,confidence,probability_a,probability_b,novelty"
    Path("a.csv").write_text(f"{header}\nlate,mine,a,0.6,0.6,0.4,0.1\n")
    assert inspect("a.csv") == [("late", "mine")]


def test_a_confidence_of_the_users_own_is_no_prediction(predict, inspect):
    Path("a.csv").write_text("text,label,confidence\nlate,mine,0.9\n")
    predict("a.csv --out b.csv")
    assert inspect("a.csv") == inspect("b.csv") == [("late", "mine")]


@pytest.mark.parametrize("suffix", FORMATS)
def test_predictions_are_labels_only_by_name(predict, inspect, suffix):
    Path("a.txt").write_text("late\n")
    predict(f"a.txt --out b.{suffix}")
    predict(f"b.{suffix} --out c.{suffix}")
    for name in "bc":
        with pytest.raises(SystemExit, match=r"predictions.*--label_column"):
            inspect(f"{name}.{suffix}")
    assert inspect(f"b.{suffix} --label_column label") == [("late", "guess")]


@pytest.mark.parametrize("suffix", FORMATS)
def test_formulas_read_back_as_they_were(predict, inspect, suffix):
    texts = ["@shop", "'@shop", "''=1", "'tis", "-5", "- a", "＝1"]
    Path("a.txt").write_text("\n".join(texts), "utf-8")
    predict(f"a.txt --out b.{suffix}", ["+1"])
    predict(f"b.{suffix} --out c.{suffix}")
    for name in "bc":
        assert inspect(f"{name}.{suffix} --label_column label") == [(t, "+1") for t in texts]


def test_an_apostrophe_in_the_users_own_file_stays(predict, inspect):
    Path("a.csv").write_text("text,label\n'@shop,x\n")
    assert inspect("a.csv") == [("'@shop", "x")]


def test_the_input_is_not_replaced_under_another_name(predict, monkeypatch):
    (path := Path("a.csv")).write_text("id,text\n1,late\n")
    Path("link.csv").hardlink_to(path)
    with path.open() as file:
        monkeypatch.setattr(sys, "stdin", file)
        for source in ("", "link.csv"):
            with pytest.raises(SystemExit, match="is the input"):
                predict(f"{source} --out a.csv --overwrite")
    assert path.read_text() == "id,text\n1,late\n"


@pytest.mark.parametrize(
    "command",
    [
        "predict model a.csv --out b.csv --out c.csv",
        "inspect a.csv --label_column a --label-column b",
        "fit a.csv --out model --seed 0 --seed 1",
        "sweep a --config.alpha=1 --config.alpha=2",
    ],
)
def test_a_flag_given_twice_is_refused(command):
    with pytest.raises(SystemExit, match="is given twice"):
        semix.main(command.split())
