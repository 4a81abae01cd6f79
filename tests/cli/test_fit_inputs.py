"""What `semix fit` makes of its files. Nothing is trained."""

import logging
from pathlib import Path
from types import SimpleNamespace

import pytest

from semix_jax.classifier import fit
from semix_jax.cli import semix

FILES = {
    "a.csv": "Subject,Note,Team\nlate,my parcel is late,x\nlost,it is lost again,y\nopen,a b c,\n",
    "b.csv": "\ufefftext,label\nLate,y\nopen,x\nnéw,\n",
    "bare.csv": "id,text\n1,late\n",
    "empty.csv": "text,label\nlate,\n",
    "pairs.csv": "text,text_pair,label\na,b,x\n",
    "lines.txt": "lost\n\nother, text\nlost\n",
    "pool.csv": "Note,Subject,label\nignored,more,z\n",
}
FLAGS = "--text_column Subject --label_column Team"


class Passed(Exception):
    pass


@pytest.fixture
def passed(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, content in FILES.items():
        Path(name).write_text(content, "utf-8")

    def spy(rows, settings, weights, unlabelled):
        rows, texts = [(*row.text, row.label) for row in rows], list(map("|".join, unlabelled))
        raise Passed(SimpleNamespace(rows=rows, unlabelled=texts, **settings._asdict()))

    def passed(command):
        with pytest.raises(Passed) as caught:
            semix.main(["fit", "--out=model", *command.split()])
        return caught.value.args[0]

    monkeypatch.setattr(fit, "fit", spy)
    return passed


def test_several_files(passed, caplog):
    caplog.set_level(logging.INFO, "semix_jax")
    more = "--unlabelled lines.txt --unlabelled pool.csv --encoding cp1252"
    found = passed(f"a.csv b.csv {FLAGS} {more} --class-mix x=0.1,y=0.9")
    assert found.rows == [("lost", "y"), ("Late", "y"), ("open", "x")]
    assert sorted(found.unlabelled) == ["more", "néw", "other, text"]
    assert (found.headers, found.class_mix) == ([["Subject"], ["Team"]], "x=0.1,y=0.9")
    assert "b.csv changes the labels of 1 text(s)" in caplog.text


@pytest.mark.parametrize("source", ["bare.csv", "empty.csv", "--unlabelled b.csv"])
def test_classes_need_no_labels(passed, source):
    found = passed(f"{source} --classes x,y")
    assert (found.rows, found.unlabelled[0].lower()) == ([], "late")
    assert (found.classes, found.headers) == ([("x", ""), ("y", "")], [["text"]])


def test_numbers_of_columns_hold_only_for_files_without_a_header(passed):
    Path("1.csv").write_text("x,late,a longer note here\nx,lost,another long note here\n")
    Path("2.csv").write_text("y,1,the third long note\ny,paid,the last long note\n")
    found = passed("1.csv 2.csv b.csv --text_column 2 --label_column 1 --unlabelled lines.txt")
    assert [text for text, _ in found.rows] == ["lost", "1", "paid", "Late", "open"]
    assert (sorted(found.unlabelled), found.headers) == (["néw", "other, text"], None)


def test_pairs(passed):
    Path("more.txt").write_text("c\td\n")
    assert passed("pairs.csv --unlabelled more.txt").unlabelled == ["c|d"]


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("", "--classes"),
        ("bare.csv", "--classes"),
        ("b.csv empty.csv", "empty.csv: no row has a label.*--classes"),
        ("b.csv --classes clases.csv", "no file"),
        ("b.csv --unlabelled none.txt", "no such file"),
        ("lines.txt --classes x,y", "--unlabelled"),
        ("a.csv --text_column Subject --classes X,y", "row 2 names a class under 'Team'"),
        ("b.csv pairs.csv", "pairs.csv holds pairs"),
        ("pairs.csv --unlabelled bare.csv", "bare.csv holds single texts"),
        ("pairs.csv --unlabelled lines.txt", "line 1 is not two texts"),
    ],
)
def test_refusals(passed, command, message):
    with pytest.raises(SystemExit, match=message):
        passed(command)
