"""What `predict` and `suggest` write, and how it reads back. The model is a stand-in."""

import itertools
import json
import sys
from pathlib import Path

import pytest

from semix_jax.classifier import suggest
from semix_jax.classifier.model import storage
from semix_jax.cli import semix
from semix_jax.data import tables
from semix_jax.data.labels import Row
from semix_jax.data.tables import reader
from semix_jax.data.tables.writing import writer
from tests.support import sheets

FORMATS = ["csv", "xlsx", "jsonl"]


def predicted(suffix):
    return "label" if suffix == "jsonl" else "predicted_label"


@pytest.fixture
def predict(tmp_path, monkeypatch):
    """Runs `predict` in a new folder, with a model that gives the answers in turn."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(storage, "load", lambda _: sheets.stand_in(lambda n, _: "a"))

    def predict(command, given=("a",), field="label", classes=("a", "b")):
        model = sheets.stand_in(lambda n, _: given[n % len(given)], classes, field)
        monkeypatch.setattr(storage, "load", lambda _: model)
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
        with pytest.raises(tables.NoLabels, match=r"predictions.*--label_column"):
            tables.read(Path(f"{name}.{suffix}"), tables.Hints())
    assert inspect(f"b.{suffix} --label_column {predicted(suffix)}") == [("late", "a")]


@pytest.mark.parametrize("suffix", FORMATS)
def test_formulas_read_back_as_they_were(predict, inspect, suffix):
    texts = ["@shop", "'@shop", "''=1", "'tis", "-5", "- a", "＝1"]
    Path("a.txt").write_text("\n".join(texts), "utf-8")
    predict(f"a.txt --out b.{suffix}", ["+a"], classes=["+a", "b"])
    predict(f"b.{suffix} --out c.{suffix}", ["+a"], classes=["+a", "b"])
    for name in "bc":
        assert inspect(f"{name}.{suffix} --label_column {predicted(suffix)}") == [
            (t, "+a") for t in texts
        ]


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
    with pytest.raises(tables.NoLabels, match="are predictions"):
        tables.read(Path(f"b.{suffix}"), tables.Hints())
    found = copy_to_label_column(f"b.{suffix}", predicted(suffix) + "s")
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
    with pytest.raises(tables.NoLabels, match="--label_column"):
        tables.read(Path("a.csv"), tables.Hints())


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


OURS = "predicted_label,final_label,check_order,confidence,probability_a,probability_b,novelty"
FLAT = FORMATS[:2]
TEXTS = "text\nlate\nlost\nopen"


@pytest.mark.parametrize("suffix", FLAT)
def test_the_columns_of_a_sheet(predict, suffix):
    Path("a.csv").write_text("id,text\n1,late\n2,\n3,lost")
    predict(f"a.csv --out b.{suffix}", ["a", "a", None])
    with sheets.edited(f"b.{suffix}") as sheet:
        assert ",".join(sheet.header) == f"id,text,label,{OURS},semix_record"
        assert sheet.column("final_label") == ["a", "", ""]
        assert sorted(map(str, sheet.column("check_order"))) == ["", "1", "2"]
        sheet.type(0, "label", "b")
    predict(f"b.{suffix} --out c.{suffix}")
    assert [row["final_label"] for row in records(f"c.{suffix}")] == ["b", "", "a"]
    assert tables.read(Path(f"c.{suffix}"), tables.Hints()).left_out == ["column 'id'"]


@pytest.mark.parametrize("suffix", FLAT)
@pytest.mark.parametrize("column", ["predicted_label", "final_label"])
@pytest.mark.parametrize("given", ["a", None])
def test_an_answer_that_was_typed_over_becomes_a_label(
    predict, inspect, caplog, suffix, column, given
):
    Path("a.csv").write_text(TEXTS)
    predict(f"a.csv --out b.{suffix}", [given])
    with sheets.edited(f"b.{suffix}") as sheet:
        sheet.type(1, column, "b")
        sheet.delete("confidence", "probability_a", "probability_b", "novelty")
    predict(f"b.{suffix} --out c.{suffix}")
    assert "typed over, the first in row 3" in caplog.text
    assert inspect(f"b.{suffix}") == inspect(f"c.{suffix}") == [("lost", "b")]
    row = records(f"c.{suffix}")[1]
    assert (row["label"], row["predicted_label"], row["final_label"]) == ("b", "a", "b")


@pytest.mark.parametrize("content", ["text,a,b\nx,1,1\nlost,,", "text,tag1,tag2\nx,a,b\nlost,,"])
def test_typed_labels_are_spelt_as_the_users_columns_spell_them(predict, inspect, content):
    Path("a.csv").write_text(content)
    predict("a.csv --out b.csv", [["a"]], "labels")
    with sheets.edited("b.csv") as sheet:
        sheet.type(1, "predicted_labels", "b, a")
    predict("b.csv --out c.csv", [["a"]], "labels")
    assert inspect("b.csv") == inspect("c.csv") == [("x", ["a", "b"]), ("lost", ["a", "b"])]


def test_an_empty_list_is_a_label_only_where_it_was_typed(predict, inspect):
    Path("a.csv").write_text('text,labels\nlate,"a, b"\nlost,[]\nopen,\nshut,a\nsent,b')
    predict("a.csv --out b.csv", [["a"]], "labels")
    with sheets.edited("b.csv") as sheet:
        sheet.type(2, "predicted_labels", "[]")
    predict("b.csv --out c.csv", [["a"]], "labels")
    assert inspect("c.csv")[:2] == [("late", ["a", "b"]), ("open", [])]


def test_two_labels_for_one_row_are_refused(predict, inspect):
    Path("a.csv").write_text("text,label\nlate,a")
    predict("a.csv --out b.csv")
    with sheets.edited("b.csv") as sheet:
        sheet.type(0, "predicted_label", "b")
    with pytest.raises(SystemExit, match="row 2 has the label 'a', but 'b' was typed"):
        inspect("b.csv")


@pytest.mark.parametrize(("old", "new"), [("007", "7"), ("billing", "invoices")])
def test_a_class_that_is_respelt_throughout_was_not_typed(predict, inspect, old, new):
    Path("a.csv").write_text("text,label\nlate,b\nlost,")
    predict("a.csv --out b.csv", [old], classes=[old, "b"])
    content = Path("b.csv").read_text("utf-8")
    # A spreadsheet retypes whole cells, and a person replaces a name wherever it occurs.
    old, new = (f",{old},{old},", f",{new},{new},") if old.isdigit() else (old, new)
    Path("b.csv").write_text(content.replace(old, new), "utf-8")
    assert inspect("b.csv") == [("late", "b")]


def test_answers_renamed_to_label_do_not_hide_the_users_column(predict, inspect):
    Path("a.csv").write_text("text,Category\nlate,b\nlost,\nopen,")
    predict("a.csv --out b.csv")
    with sheets.edited("b.csv") as sheet:
        sheet.rename("predicted_label", "label")
    with pytest.raises(SystemExit, match="'Category' may hold your labels"):
        inspect("b.csv")


@pytest.mark.parametrize("suffix", FLAT)
def test_another_tools_columns_are_kept(predict, inspect, suffix):
    header = ["text", "label", "predicted_label", "confidence", "probability_a", "probability_z"]
    rows = [["late", "", "z", "0.4", "0.6", "0.4"], ["lost", "b", "a", "0.6", "0.6", "0.4"]]
    writer.write(Path(f"a.{suffix}"), header, rows)
    predict(f"a.{suffix} --out b.{suffix}")
    with sheets.edited(f"b.{suffix}") as sheet:
        sheet.delete("predicted_confidence", "final_label")
    predict(f"b.{suffix} --out c.{suffix}", ["b"])
    after = records(f"c.{suffix}")
    assert [[row[name] for name in header] for row in after] == rows
    assert after[0]["predicted_predicted_label"] == "b"
    assert inspect(f"c.{suffix}") == [("lost", "b")]


@pytest.mark.parametrize("suffix", FLAT)
def test_a_refresh_drops_only_our_columns_for_classes_that_are_gone(predict, suffix):
    Path("a.csv").write_text(TEXTS)
    predict(f"a.csv --out b.{suffix}", classes="abcd")
    with sheets.edited(f"b.{suffix}") as sheet:
        sheet.type(0, "probability_d", "surely not")
    predict(f"b.{suffix} --out c.{suffix}", classes="ae")
    with sheets.edited(f"c.{suffix}") as sheet:
        assert {n for n in sheet.header if "prob" in n} == {f"probability_{c}" for c in "ade"}
        assert all(sheet.header) and sheet.column("probability_d")[0] == "surely not"
        sheet.add("probability_of_churn", 0.5)
    predict(f"c.{suffix} --out d.{suffix}", classes="ae")
    assert records(f"c.{suffix}") == records(f"d.{suffix}")


RELEASED = {
    "text": ["late", "lost", "open"],
    "label": ["a", "a", "a"],
    "correct_label": ["", "b", ""],
    "confidence": [0.8] * 3,
    "probability_a": [0.8] * 3,
    "probability_b": [0.2] * 3,
    "novelty": [1] * 3,
}


def write_columns(name, columns):
    writer.write(Path(name), list(columns), zip(*columns.values(), strict=True))


@pytest.mark.parametrize("size", range(5))
def test_a_sheet_of_the_last_release_keeps_its_labels(predict, inspect, size):
    for deleted in itertools.combinations(list(RELEASED)[3:], size):
        write_columns("a.csv", {n: cells for n, cells in RELEASED.items() if n not in deleted})
        predict("a.csv --out b.csv --overwrite", ["b"])
        assert inspect("a.csv") == inspect("b.csv") == [("lost", "b")]
        assert [row["predicted_label"] for row in records("b.csv")] == ["b"] * 3


@pytest.mark.parametrize("suffix", FLAT)
def test_a_sheet_of_the_last_release_is_upgraded(predict, inspect, suffix):
    write_columns(f"a.{suffix}", RELEASED | {"label": ["b", "a", "a"], "semix_picked": [""] * 3})
    predict(f"a.{suffix} --out b.{suffix}")
    assert inspect(f"a.{suffix}") == inspect(f"b.{suffix}") == [("late", "b"), ("lost", "b")]
    names = {"text", "correct_label", *OURS.split(","), "semix_record"}
    assert records(f"b.{suffix}")[0].keys() == names


def test_a_plain_label_is_the_users_unless_its_scores_fit_it(predict, inspect):
    columns = {name: cells for name, cells in RELEASED.items() if name != "correct_label"}
    write_columns("a.csv", columns | {"label": ["", "b", ""]})
    assert inspect("a.csv") == [("lost", "b")]
    write_columns("a.csv", columns)
    predict("a.csv --out b.csv")
    for name in ("a.csv", "b.csv"):
        with pytest.raises(tables.NoLabels, match="are predictions"):
            tables.read(Path(name), tables.Hints())


@pytest.mark.parametrize(("typed", "labels"), [("a", None), ("a,b", ["a", "b"]), ("", [])])
def test_a_label_added_to_or_taken_from_a_released_prediction(inspect, tmp_path, typed, labels):
    # The set {a} has the probability 0.9 * (1 - 0.3).
    header = ["text", "labels", "correct_label", "confidence", "probability_a", "probability_b"]
    cell = list(filter(None, typed.split(",")))
    rows = [["x", ["a"], ["a", "b"], 0.63, 0.9, 0.3], ["late", cell, "", 0.63, 0.9, 0.3]]
    writer.write(tmp_path / "a.csv", header, rows)
    assert dict(inspect(str(tmp_path / "a.csv"))).get("late") == labels


def test_a_suggestion_that_was_typed_over_becomes_a_label(predict, monkeypatch):
    chosen = [{"row": row, "suggested": "a", "confidence": 0.5} for row in (2, 3)]
    monkeypatch.setattr(suggest, "suggest", lambda *_: chosen)
    Path("a.csv").write_text(TEXTS)
    semix.main(["suggest", "model", "a.csv", "--out=b.csv"])
    with sheets.edited("b.csv") as sheet:
        sheet.type(0, "suggested", "b")
        sheet.type(1, "label", "a")
    predict("b.csv --out c.csv")
    for name in ("b.csv", "c.csv"):
        rows = tables.read(Path(name), tables.Hints(random_labels=True)).rows
        assert rows == [Row(2, ("late",), "b", True), Row(3, ("lost",), "a", True)]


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
    def all_texts(_, numbered, *options):
        numbers = [number for number, text in numbered if any(text)]
        return [{"row": number, "suggested": "a", "confidence": 0.5} for number in numbers]

    monkeypatch.setattr(suggest, "suggest", all_texts)
    Path("a.csv").write_text(content)
    semix.main(["suggest", "model", "a.csv", "--out=b.csv"])
    (row,) = records("b.csv")
    assert (",".join(row), row["text"]) == (f"{header},semix_record", "b")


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
