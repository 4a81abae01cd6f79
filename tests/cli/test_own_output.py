"""What `predict` and `suggest` write, and how it reads back. The model is a stand-in."""

import json
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

from semix_jax.classifier import storage, suggest
from semix_jax.classifier.presets import Settings
from semix_jax.cli import semix
from semix_jax.data import tables
from semix_jax.data.tables import reader, writer
from semix_jax.targets import MultiLabel, SingleLabel

FORMATS = ["csv", "xlsx", "jsonl"]


@pytest.fixture
def predict(tmp_path, monkeypatch):
    """Runs `predict` in a new folder, with a model that gives the answers in turn."""
    monkeypatch.chdir(tmp_path)
    idle = dict.fromkeys(["check_size", "count_cut", "warn_of_cut"], lambda _: 0)
    target = SingleLabel(("a", "b"))
    model = SimpleNamespace(reads_pairs=False, settings=Settings(), target=target, **idle)
    monkeypatch.setattr(storage, "load", lambda _: model)

    def predict(command, given=("a",), field="label"):
        def answers(texts, **options):
            rest = {"confidence": 1.0, "probabilities": {"a": 1.0, "b": 0.0}, "novelty": 0.0}
            return [{field: given[n % len(given)], **rest} for n in range(len(texts))]

        model.answers, kind = answers, SingleLabel if field == "label" else MultiLabel
        model.evidence = SimpleNamespace(target=kind(target.classes))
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
    assert inspect(f"b.{suffix} --label_column label") == [("late", "a")]


@pytest.mark.parametrize("suffix", FORMATS)
def test_formulas_read_back_as_they_were(predict, inspect, suffix):
    texts = ["@shop", "'@shop", "''=1", "'tis", "-5", "- a", "＝1"]
    Path("a.txt").write_text("\n".join(texts), "utf-8")
    predict(f"a.txt --out b.{suffix}", ["+1"])
    predict(f"b.{suffix} --out c.{suffix}")
    for name in "bc":
        assert inspect(f"{name}.{suffix} --label_column label") == [(t, "+1") for t in texts]


SEVERAL = [["Arts, Crafts", "+1"], ["Arts, Crafts"], [], None, ["Arts", "Crafts"], ['it\'s "é"']]


def copy_to_label_column(name, column):
    """Copies a column's cells into `label`, as a user would, and reads the result for a model."""
    table = reader.open_table(path := Path(name), tables.Hints(), path.suffix)
    header = [cell for cell in table.header if cell != "label"]
    records = [dict(zip(table.header, cells, strict=True)) for _, cells in table.rows()]
    rows = [[record[cell] for cell in [*header, column]] for record in records]
    writer.write(path, [*header, "label"], rows)
    return tables.read(path, tables.Hints(multi_label=True))


@pytest.mark.parametrize("suffix", FORMATS)
def test_several_predicted_labels_read_back(predict, inspect, suffix):
    Path("a.txt").write_text("\n".join("abcdef"))
    predict(f"a.txt --out b.{suffix}", SEVERAL, field="labels")
    with pytest.raises(SystemExit, match="are predictions"):
        inspect(f"b.{suffix}")
    found = copy_to_label_column(f"b.{suffix}", "labels")
    assert [list(row.label) for row in found.rows] == [own for own in SEVERAL if own is not None]
    assert found.unlabelled == [("d",)]


@pytest.mark.parametrize("suffix", FORMATS)
def test_several_suggested_labels_read_back(predict, monkeypatch, suffix):
    given = [own for own in SEVERAL if own is not None]
    chosen = [{"row": 1, "text": "@a", "suggested": own, "confidence": 0.5} for own in given]
    monkeypatch.setattr(suggest, "suggest", lambda *_: chosen)
    Path("a.txt").write_text("@a")
    semix.main(["suggest", "model", "a.txt", f"--out=b.{suffix}"])
    found = copy_to_label_column(f"b.{suffix}", "suggested")
    assert [(*row.text, list(row.label)) for row in found.rows] == [("@a", own) for own in given]


@pytest.mark.parametrize("suffix", FORMATS)
@pytest.mark.parametrize("content", ["text,a,b\nlate,1,1", "text,label,label2\nlate,a,b"])
def test_the_users_several_labels_stay_the_truth(predict, inspect, content, suffix):
    Path("a.csv").write_text(content)
    predict(f"a.csv --out b.{suffix}", [["a"]], field="labels")
    assert inspect(f"b.{suffix}") == [("late", ["a", "b"])]


def test_a_label_column_put_beside_the_predicted_one_must_be_named(predict, inspect):
    Path("a.csv").write_text("text,labels,label,confidence,novelty\nlate,[],mine,0.6,0.1\n")
    with pytest.raises(SystemExit, match="--label_column"):
        inspect("a.csv")


def test_predict_joins_text_columns(predict, caplog):
    Path("a.csv").write_text("subject,body\nlate,\n,again\n")
    predict("a.csv --text_column subject --text_column body --out b.csv")
    assert "no text" not in caplog.text
    assert Path("b.csv").read_text("utf-8-sig").startswith("subject,body,label,")


def records(name):
    table = reader.open_table(path := Path(name), tables.Hints(), path.suffix)
    return [dict(zip(table.header, cells, strict=True)) for _, cells in table.rows()]


@pytest.mark.parametrize("suffix", FORMATS)
@pytest.mark.parametrize("content", ["text\nlate", "text,label,confidence\nlate,b,high"])
def test_earlier_predictions_are_refreshed(predict, content, suffix):
    Path("a.csv").write_text(content)
    predict(f"a.csv --out b.{suffix}")
    predict(f"b.{suffix} --out c.{suffix}")
    assert records(f"b.{suffix}") == records(f"c.{suffix}")


def test_only_the_last_run_of_an_earlier_release_is_refreshed(predict):
    first = "predicted_label,confidence,probability_a,novelty"
    second = "predicted_predicted_label,predicted_confidence,predicted_probability_a"
    Path("a.csv").write_text(
        f"text,label,probability_of_churn,{first},{second},probability_z,predicted_novelty\n"
        "late,,0.5,a,0.6,0.6,0.1,z,0.7,0.3,0.7,0.2"
    )
    predict("a.csv --out b.csv")
    (row,) = records("b.csv")
    assert ",".join(row.values()) == "late,,0.5,a,0.6,0.6,0.1,a,1.0,1.0,0.0,0.0"
    assert list(row)[-1] == "probability_b"


@pytest.mark.parametrize("suffix", FORMATS[:2])
def test_the_users_columns_with_names_like_ours_are_kept(predict, caplog, suffix):
    ours = ["predicted_label", "confidence", "probability_a", "probability_b", "novelty"]
    header = ["text", "label", *ours, "Probability_of_churn", "Nearest"]
    writer.write(Path(f"a.{suffix}"), header, [["late", "", "b", 0.6, 0.4, 0.6, 1, 0.9, "Leeds"]])
    predict(f"a.{suffix} --out b.{suffix}")
    (before,), (after,) = records(f"a.{suffix}"), records(f"b.{suffix}")
    assert list(after) == header and after["predicted_label"] == "a"
    assert list(after.values())[-2:] == list(before.values())[-2:]
    assert "typed over" not in caplog.text


def test_a_sheet_without_labels_gets_a_column_for_corrections(predict, inspect):
    Path("a.txt").write_text("late\nlost")
    predict("a.txt --out b.csv")
    lines = Path("b.csv").read_text("utf-8-sig").splitlines()
    assert lines[0].startswith("text,label,correct_label,confidence,")
    Path("b.csv").write_text("\n".join([*lines[:2], lines[2].replace(",,", ",b,")]))
    predict("b.csv --out c.csv")
    assert inspect("b.csv") == inspect("c.csv") == [("lost", "b")]


def test_a_prediction_that_was_typed_over_is_kept(predict, caplog):
    Path("a.csv").write_text("text,label,confidence,probability_a,novelty\nlate,mine,0.6,0.6,1\n")
    predict("a.csv --out b.csv")
    (row,) = records("b.csv")
    assert (row["label"], row["predicted_label"]) == ("mine", "a")
    assert "typed over, the first in row 2" in caplog.text


@pytest.mark.parametrize(("typed", "is_kept"), [("a", False), ("a,b", True), ("", True)])
def test_a_label_added_to_or_taken_from_a_prediction_is_kept(predict, typed, is_kept):
    header = ["text", "labels", "confidence", "probability_a", "probability_b", "novelty"]
    cell = list(filter(None, typed.split(",")))
    writer.write(Path("a.csv"), header, [["late", cell, 0.9 * 0.7, 0.9, 0.3, 1]])
    predict("a.csv --out b.csv", [["b"]], field="labels")
    assert json.loads(records("b.csv")[0]["labels"]) == (cell if is_kept else ["b"])


@pytest.mark.parametrize("suffix", FORMATS)
def test_picked_rows_stay_so_once_they_are_trained_on(predict, suffix):
    header = "text,label,predicted_label,confidence,novelty"
    Path("a.csv").write_text(f"{header}\nold,a,a,1,0\nnew,b,a,1,0.5\nopen,,a,1,0.5")
    predict(f"a.csv --out b.{suffix}")  # The stand-in gives every row a novelty of 0.
    predict(f"b.{suffix} --out c.{suffix}")
    assert records(f"b.{suffix}") == records(f"c.{suffix}")
    rows = tables.read(Path(f"c.{suffix}"), tables.Hints()).rows
    assert [row.is_picked for row in rows] == [False, True]


@pytest.mark.parametrize(
    ("content", "header"),
    [
        ("row,text,Intent\n7,a,x\n8,b,", "predicted_row,row,text,Intent,suggested,confidence"),
        ("text,a,b\na,1,0\nb,,", "row,text,a,b,suggested,confidence"),
        ("text,labels\na,x\nb,[]", "row,text,labels,suggested,confidence"),
        ("text,paid,urgent\n,1,0\nb,0,1", "row,text,paid,urgent,suggested,confidence,label"),
    ],
)
def test_suggest_keeps_the_columns_and_skips_labelled_rows(predict, monkeypatch, content, header):
    def all_texts(_, numbered, count):
        numbers = [number for number, text in numbered if any(text)]
        return [{"row": number, "suggested": "a", "confidence": 0.5} for number in numbers]

    monkeypatch.setattr(suggest, "suggest", all_texts)
    Path("a.csv").write_text(content)
    semix.main(["suggest", "model", "a.csv", "--out=b.csv"])
    (row,) = records("b.csv")
    assert (",".join(row), row["text"]) == (header, "b")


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
