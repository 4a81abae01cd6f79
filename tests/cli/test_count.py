"""From a filled sheet to counts, and what `predict` and `fit` say on the way."""

import csv
import datetime
import json
import logging
from pathlib import Path

import numpy as np
import openpyxl
import pytest

from semix_jax import Classifier
from semix_jax.classifier import presets
from semix_jax.classifier.stats.estimates import Evidence, HeldOut, Typical
from semix_jax.classifier.tally import Tally
from semix_jax.classifier.views.view import View
from semix_jax.cli import semix
from semix_jax.targets import SingleLabel
from tests.support import sheets, tiny

WORDS = {"card": "card invoice charged", "parcel": "parcel order delivery"}


def texts_of(counts, seed):
    rng = np.random.default_rng(seed)
    labels = rng.permutation(np.repeat(list(WORDS), counts)).tolist()
    return [" ".join(rng.choice([*WORDS[c].split() * 3, "my", "the"], 12)) for c in labels], labels


TEXTS, LABELS = texts_of([240, 60], 1)
TRUTH = dict(zip(TEXTS, LABELS, strict=True))


@pytest.fixture(scope="module")
def model(bag_of_words, one_device):
    with pytest.MonkeyPatch.context() as patch:
        views = (View(bag_of_words),)
        patch.setitem(presets.PRESETS, "frozen", presets.Preset(views, views))
        yield Classifier("frozen").fit(*texts_of([8, 8], 0))


@pytest.fixture
def run(model, tmp_path, monkeypatch, capsys, caplog):
    """Starts with `filled.xlsx`, in which nothing has a label."""

    def run(*arguments):
        caplog.clear()
        semix.main(list(arguments))
        return capsys.readouterr().out

    caplog.set_level(logging.INFO, "semix_jax")
    monkeypatch.chdir(tmp_path)
    model.save("model")
    (book := openpyxl.Workbook()).active.append(["text", "Date"])
    for at, text in enumerate(TEXTS):
        book.active.append([text, datetime.date(2025, 1 + at % 3, 2)])
    book.save("sheet.xlsx")
    run("predict", "model", "sheet.xlsx", "--out=filled.xlsx")
    return run


def check(count):
    with sheets.edited("filled.xlsx") as cells:
        for row, place in enumerate(cells.column("check_order")):
            if place <= count:
                cells.type(row, "label", TRUTH[cells.column("text")[row]])


def test_no_checks_no_interval(run, caplog):
    run("predict", "model", "sheet.xlsx")
    assert "For error bars" in caplog.text and "interval" not in caplog.text
    found = json.loads(run("count", "model", "filled.xlsx", "--json"))
    assert (found["checked"], *found["accuracy"].values()) == (0, None, None, None)
    for entry in found["counts"]:
        assert (entry["estimate"], entry["low"], entry["high"]) == (entry["predicted"], None, None)
    assert "plain counts" in run("count", "model", "filled.xlsx")


def test_checks_give_intervals_by_month_as_python_does(run, model):
    check(60)
    by_month = "count", "model", "filled.xlsx", "--by=Date", "--period=month"
    found = json.loads(run(*by_month, "--json", "--out=counts.csv"))
    assert (found["checked"], found["checks_to_halve"]) == (60, 90)
    assert [entry["group"] for entry in found["counts"][::2]] == [
        None,
        "2025-01",
        "2025-02",
        "2025-03",
    ]
    months = [f"2025-0{1 + at % 3}" for at in range(300)]
    for entry in found["counts"]:
        own = [c for c, m in zip(LABELS, months, strict=True) if entry["group"] in (None, m)]
        assert entry["low"] <= own.count(entry["label"]) <= entry["high"] < entry["low"] + 25
    with Path("counts.csv").open(encoding="utf-8-sig") as file:
        assert [int(row["high"]) for row in csv.DictReader(file)] == [
            e["high"] for e in found["counts"]
        ]
    assert "About 90 more checks" in run(*by_month)

    with sheets.edited("filled.xlsx") as cells:
        labels = [label or None for label in cells.column("label")]
    assert model.count(TEXTS, labels, checked=list(map(bool, labels)), by=months) == found


def test_a_fit_with_checks_is_judged_by_them_and_they_count_as_held_out(run):
    check(60)
    printed = run("fit", "filled.xlsx", "--preset=frozen", "--out=again")
    assert "from 60 random checks" in printed and "provisional" not in printed
    assert json.loads(run("count", "again", "filled.xlsx", "--json"))["checked"] == 60


def test_learnt_checks_do_not_flatter_the_model(model):
    rng, words = np.random.default_rng(0), [word for word in tiny.VOCABULARY if word.isalpha()]
    texts, labels = [" ".join(rng.choice(words, 3)) for _ in range(48)], [0, 1] * 12
    fitted = Classifier("frozen").fit(texts[:24], labels, checked=[True] * 24)
    found = fitted.count(texts, labels + [None] * 24, checked=np.arange(48) < 24)["accuracy"]
    assert found["low"] < 0.5 and found["estimate"] < fitted.score(texts[:24], labels) - 0.2


def test_older_checks_do_not_cover_new_rows_or_a_new_sheet(run, caplog):
    check(30)
    run("fit", "filled.xlsx", "--preset=frozen", "--out=again")
    assert json.loads(run("count", "again", "sheet.xlsx", "--json"))["checked"] == 0
    assert "do not cover this sheet" in caplog.text
    with sheets.edited("filled.xlsx") as cells:
        cells.rows.append(["my parcel", *[""] * (len(cells.header) - 1)])
    assert json.loads(run("count", "model", "filled.xlsx", "--json"))["counts"][0]["low"] is None
    assert "do not cover 1 row(s)" in caplog.text
    assert (
        json.loads(run("count", "model", "filled.xlsx", "--json", "--random_labels"))["checked"]
        == 30
    )


def test_a_class_that_the_model_lacks_is_counted(model):
    labels = ["other" if at % 5 == 0 else label for at, label in enumerate(LABELS[:100])]
    *_, other = model.count(TEXTS, labels + [None] * 200, checked=np.arange(300) < 100)["counts"]
    assert (other["label"], other["predicted"]) == ("other", 0) and 40 < other["low"] < 60 < other[
        "high"
    ] < 85


def test_a_new_sheet_is_counted_by_its_own_mix_and_not_the_fits(model):
    rare, _ = texts_of([198, 2], 2)
    fitted = Classifier("frozen").fit(*texts_of([8, 8], 0), unlabelled=rare)
    texts, labels = texts_of([150, 60], 3)
    found = fitted.count(texts, labels[:50] + [None] * 160, checked=np.arange(210) < 50)
    assert 45 < found["counts"][1]["low"] <= 60 <= found["counts"][1]["high"] < 75
    assert found["accuracy"]["low"] <= fitted.score(texts, labels) <= found["accuracy"]["high"]


def test_predict_counts_the_labels_that_it_contradicts(run, caplog):
    run("predict", "model", "filled.xlsx", "--out=first.xlsx")
    assert "unlike" not in caplog.text and "contradicts" not in caplog.text
    check(20)
    with sheets.edited("filled.xlsx") as cells:
        cells.type(0, "label", ({*WORDS} - {cells.column("predicted_label")[0]}).pop())
    run("predict", "model", "filled.xlsx", "--out=again.xlsx")
    assert "contradicts your label in 1 row(s)" in caplog.text


@pytest.mark.parametrize(("novel", "is_told"), [(45, False), (80, True)])
def test_predict_tells_of_far_more_novel_texts_than_usual(novel, is_told):
    usual = Typical(np.zeros((1000, 2)), np.linspace(0, 1, 1000))
    tally = Tally(Evidence(SingleLabel(("a", "b")), HeldOut.none(2), usual))
    answers = [sheets.answer("a") | {"novelty": 0.5 + (at < novel)} for at in range(600)]
    tally.add([*answers[1:], answers[0] | {"label": None}], [None] * 600)
    title, _, first, *_ = tally.render().splitlines()
    assert (title, first.split()) == (
        "Of 600 texts, 1 had their label withheld.",
        ["a", "599", "1"],
    )
    assert (f"{novel} texts are unlike the training rows, where 30 is" in tally.render()) == is_told


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--period=month"], "Name it with --by"),
        (["--by=Region"], "Region"),
        (["--by=text", "--period=week"], "gives no week"),
        (["--out=counts.pdf"], "names no format"),
        (["--out=filled.xlsx", "--overwrite"], "is the input"),
        (["--out=sheet.xlsx"], "exists"),
    ],
)
def test_bad_flags_are_refused(run, flags, message):
    with pytest.raises(SystemExit, match=message):
        run("count", "model", "filled.xlsx", *flags)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"checked": [True] * 3}, "Row 1 is checked, but has no label"),
        ({"by": [1]}, "3 texts and 1 values"),
        ({"y": [["card"], [], None]}, "one label a text"),
    ],
)
def test_bad_arguments_are_refused(model, options, message):
    with pytest.raises(ValueError, match=message):
        model.count(TEXTS[:3], **options)
