import csv
import io
import json
import re
import subprocess
import sys
from pathlib import Path

import openpyxl
import pytest

from semix_jax import Classifier
from semix_jax.cli import semix
from semix_jax.data.tables import unlabelled
from semix_jax.runtime import cache
from tests.support import tiny

pytestmark = pytest.mark.usefixtures("one_device")
TOPICS = {"=billing": "invoice charged card", "007": "parcel courier tracking"}
ROWS = [(f"{words} {end}", name) for name, words in TOPICS.items() for end in ("my", "is", "it")]
TRAINING = "Review;Intent\n" + "".join(f"{text};{label}\n" for text, label in ROWS)


@pytest.fixture(scope="module")
def model(tmp_path_factory, tiny_bert, one_device):
    folder = tmp_path_factory.mktemp("fit")
    (folder / "a.csv").write_text(TRAINING)
    flags = ["--preset=fast", f"--encoder={tiny_bert}", "--seed=2", f"--out={folder / 'model'}"]
    semix.main(["fit", str(folder / "a.csv"), "--keep_texts", *flags])
    return folder / "model"


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """Runs a command in a new folder, after writing the files given. Returns what it printed."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments, files=None):
        for name, content in (files or {}).items():
            (tmp_path / name).write_text(content, "utf-8")
        semix.main(list(map(str, arguments)))
        return capsys.readouterr().out

    return run


def test_inspect(run):
    files = {"a.csv": TRAINING + f"{ROWS[3][0]}; =BILLING\n"}
    report = json.loads(run("inspect", "a.csv", "--json", files=files))
    assert report["columns"] == {"text": "Review", "label": "Intent"}
    assert report["counts"] == {"007": 3, "=billing": 4}
    assert (report["repeats"], report["conflicts"]) == (1, 1)
    assert report["rows"][-1] == {"text": ROWS[3][0], "label": "=billing"}
    assert "conflicting labels, in rows 5, 8" in run("inspect", "a.csv")


@pytest.mark.parametrize("arguments", [["--help"], ["fit", "--help"], ["inspect", "a.csv"]])
def test_help_and_inspect_import_nothing_heavy(arguments, tmp_path):
    (tmp_path / "a.csv").write_text(TRAINING)
    program = "from semix_jax.cli.semix import main; main()"
    command = [sys.executable, "-X", "importtime", "-c", program, *arguments]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
    imported = {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
    assert imported & {"semix_jax", "jax", "transformers", "sklearn", "pyarrow"} == {"semix_jax"}


def test_predict_gives_a_line_a_row_and_agrees_with_python(run, model, tiny_bert, monkeypatch):
    texts = ["charged card invoice", "", "courier parcel tracking"]
    monkeypatch.setattr(unlabelled, "ROWS_AT_ONCE", 2)
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO("\n".join(texts).encode())))
    lines = list(map(json.loads, run("predict", model).splitlines()))
    assert [line["label"] for line in lines[::2]] == list(TOPICS)
    ours = Classifier("fast", 2, encoder=tiny_bert).fit(*zip(*ROWS, strict=True))
    for line, expected in zip(lines, ours.predict_proba(texts), strict=True):
        chances = line["probabilities"]
        assert chances == pytest.approx(dict(zip(ours.classes_, expected, strict=True)), abs=1e-5)
        assert line["confidence"] == chances[line["label"]] == max(chances.values())


def test_out_keeps_the_columns_and_writes_no_formula(run, model, tmp_path):
    files = {"a.csv": "id,text,label\n01,@invoice charged card,old\n"}
    for suffix in ("csv", "xlsx", "jsonl"):
        assert run("predict", model, "a.csv", "--out", f"b.{suffix}", files=files) == ""
    header = ["id", "text", "label", "predicted_label"]
    cells = ["01", "@invoice charged card", "old", "=billing"]

    top, row = csv.reader((tmp_path / "b.csv").read_text("utf-8-sig").splitlines())
    scores = ["confidence", "probability_007", "probability_=billing", "novelty"]
    assert top == [*header, "final_label", "check_order", *scores, "semix_record"]
    assert row[:6] == ["01", "'@invoice charged card", "old", "'=billing", "old", "1"]
    row = openpyxl.load_workbook(tmp_path / "b.xlsx").active[2]
    assert [cell.value for cell in row[:4]] == cells
    assert "".join(cell.data_type for cell in row) == "sssssnnnnns"
    (line,) = tiny.read_lines(tmp_path / "b.jsonl")
    keys = [*header, "confidence", "probabilities", "novelty"]
    assert (list(line), list(line.values())[:4]) == (keys, cells)


def test_evaluate(run, model):
    files = {"a.csv": TRAINING + "card charged invoice;007\n"}
    report = json.loads(run("evaluate", model, "a.csv", "--json", files=files))
    assert report["confusion_matrix"] == [[3, 1], [0, 3]]
    assert report["accuracy"] == report["macro_f1"] == pytest.approx(6 / 7)
    assert "accuracy           85.7" in run("evaluate", model, "a.csv", "--report=a.html")
    mistakes = Path("a.html").read_text("utf-8").partition('id="mistakes"')[2].partition("</table>")
    cells = re.findall(r">([^<>\n]+)</(?:td|bdi)>", mistakes[0])
    assert cells[:-1] == ["8", "card charged invoice", "007", "=billing"]
    with pytest.raises(SystemExit, match="exists"):
        run("evaluate", model, "a.csv", "--report=a.html")


def test_evaluate_counts_a_class_that_the_model_never_saw(run, model):
    files = {"a.csv": TRAINING + "login;account\npassword;Account\n"}
    report = json.loads(run("evaluate", model, "a.csv", "--json", files=files))
    assert (report["unseen"], report["accuracy"]) == ({"account": 2}, 6 / 8)
    assert "mistakes:\n       2  account" in run("evaluate", model, "a.csv", "--report=a.html")
    assert "<bdi>account</bdi> (2)." in Path("a.html").read_text("utf-8")


def test_fit_ends_with_an_estimate_and_leaves_the_texts_out(run, tiny_bert, tmp_path):
    flags = "--preset=fast", f"--encoder={tiny_bert}", "--out=model"
    printed = run("fit", "a.csv", *flags, files={"a.csv": TRAINING})
    loaded = Classifier.load("model")
    held_out, (low, high) = loaded._ensemble.evidence.held_out, loaded.estimate_["interval"]
    assert (held_out.truth == held_out.chosen).all()
    assert printed.splitlines() == [
        f"Estimated balanced accuracy: 100% (90% interval {low:.0%} to {high:.0%}), provisional, "
        "from 6 held-out rows.",
        "That is the share of a class's texts that get the right label, averaged over the classes.",
        "Examples may be unlike the other texts. For a firm figure, run `semix predict --out`, "
        "label 20 rows or more from the top of check_order, and fit again.",
        'Add examples of: "007", "=billing".',
        'Class mix, assumed: "007" 50%, "=billing" 50%.',
    ]
    stored = b"".join(path.read_bytes() for path in (tmp_path / "model").rglob("*.*"))
    assert not any(text.encode() in stored for text, _ in ROWS)
    first = json.loads(run("predict", "model", "a.csv", "--explain").splitlines()[0])["nearest"][0]
    assert (first["row"], first["text"], first["label"]) == (2, None, "=billing")


def test_abstain_and_explain(run, model, tmp_path):
    files = {"a.txt": f"{ROWS[4][0]}\n\npassword login account\n"}
    printed = run("predict", model, "--abstain", "a.txt", "--explain", files=files)
    known, empty, novel = map(json.loads, printed.splitlines())
    assert (empty["label"], novel["label"]) == (None, None)
    distances = [near["distance"] for near in known["nearest"]]
    assert len(distances) == 3 and distances == sorted(set(distances))
    assert known["novelty"] < 1e-4 < novel["novelty"] == novel["nearest"][0]["distance"]
    nearest = known["nearest"][0]
    assert (nearest["row"], nearest["text"], nearest["label"]) == (6, *ROWS[4])
    run("predict", model, "a.txt", "--abstain-rate=0.3", "--explain", "--out=b.csv")
    rows = list(csv.DictReader((tmp_path / "b.csv").read_text("utf-8-sig").splitlines()))
    assert (rows[0]["nearest_1_text"], rows[2]["predicted_label"]) == (ROWS[4][0], "")


def test_audit_puts_a_wrong_label_first(run, bag_of_words):
    files = {"a.csv": TRAINING + "invoice charged card\x1b the;007\n" + ";".join(ROWS[0])}
    flags = "--preset=fast", f"--encoder={bag_of_words}"
    first, *rest = json.loads(run("audit", "a.csv", "--json", *flags, files=files))
    assert (first["row"], first["label"], first["suggested"]) == (8, "007", "=billing")
    assert sorted(found["row"] for found in rest) == [2, 3, 4, 5, 6, 7, 9]
    assert all(found["suggested"] == found["label"] for found in rest)
    difficulties = [found["difficulty"] for found in rest]
    assert (
        first["difficulty"] > 1 > max(difficulties) and difficulties == sorted(difficulties)[::-1]
    )
    line = run("audit", "a.csv", *flags).splitlines()[1]
    assert re.fullmatch(r"8 +1\.\d\d +007 +=billing +invoice charged card  the", line)


def test_suggested_rows_can_be_labelled_and_read_back(run, model, tmp_path, monkeypatch):
    monkeypatch.setattr(unlabelled, "ROWS_AT_ONCE", 2)
    files = {"a.csv": f"id,text\n1,{ROWS[0][0]}\n2,card parcel\n3,\n4,card parcel\n5,login\n"}
    lines = list(map(json.loads, run("suggest", model, "a.csv", files=files).splitlines()))
    assert sorted((line["row"], line["text"]) for line in lines) == [
        (3, "card parcel"),
        (6, "login"),
    ]
    run("suggest", model, "a.csv", "--count=1", "--out=b.xlsx")
    book = openpyxl.load_workbook(tmp_path / "b.xlsx")
    book.active["F2"] = "mine"
    book.save(tmp_path / "b.xlsx")
    (row,) = json.loads(run("inspect", "b.xlsx", "--json"))["rows"]
    assert row == {"text": book.active["C2"].value, "label": "mine"}
    assert row["text"] == min(lines, key=lambda line: line["confidence"])["text"]


def test_a_class_name_cannot_steer_the_terminal(run):
    printed = run("inspect", "a.csv", files={"a.csv": 'text,label\na,"x\x1b[2J\ny"\nb,z\n'})
    assert "\x1b" not in printed and "1  x [2J y\n" in printed


def test_predict_on_a_cpu_loads_no_library_that_is_slow_to_import():
    code = f"""
import pathlib, sys
from semix_jax.cli import semix
from semix_jax.runtime import cache
cache.folder = lambda name: pathlib.Path({str(cache.folder("graphs"))!r})
semix.main(["predict", {str(Path(__file__).parents[1] / "classifier/format_3")!r}, "--abstain"])
assert not {{"jax", "onnx", "scipy", "sklearn"}} & {{*sys.modules}}
"""
    assert b"labels" in subprocess.check_output([sys.executable, "-c", code], input=b"a\nb\n")


def test_every_command_and_flag_is_documented(capsys):
    docs = Path(__file__).parents[2] / "docs"
    manual = "".join(page.read_text("utf-8") for page in docs.glob("*.md"))

    def help_of(*command):
        with pytest.raises(SystemExit):
            semix.main([*command, "--help"])
        return capsys.readouterr().out

    for command in re.search("{(.*?)}", help_of())[1].split(","):
        assert f"`semix {command} " in manual
        assert f"\n  semix {command} " in help_of(command)  # An example.
        for flag in set(re.findall(r"--([a-z0-9_-]+)", help_of(command))) - {"help"}:
            assert re.search(rf"`[^`]*--{flag.replace('-', '_')}\b", manual), flag


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("", "required: command"),
        ("fit a.csv --out new --preset quick", "invalid choice"),
        ("fit a.csv --out MODEL", "holds a model already"),
        ("fit a.csv --out a.csv --overwrite", "is a file"),
        ("fit one.csv --out new", "only one class"),
        ("fit same.csv --out new", "Nothing can be learnt"),
        ("predict new a.csv", "not a model folder"),
        ("predict MODEL a.csv --abstain one.csv", "unrecognized arguments: one.csv"),
        ("predict MODEL --config.alpha=1", "unrecognized arguments"),
        ("predict MODEL b.txt", "no such file"),
        ("predict MODEL a.csv --out one.csv", "exists"),
        ("predict MODEL a.csv --out ./a.csv --overwrite", "is the input"),
        ("predict MODEL a.csv --out new.pdf", "names no format"),
        ("predict MODEL pairs.csv --out new.csv", "fitted on single texts"),
        ("predict MODEL a.csv --abstain_rate 10", "a share between 0 and 1"),
        ("predict MODEL a.csv --abstain_rate nan", "a share between 0 and 1"),
        ("audit one.csv", "only one class"),
        ("suggest MODEL a.csv", "was trained on"),
        ("suggest MODEL a.csv --count 0", "from 1 to 1,000"),
        ("suggest MODEL pairs.csv", "fitted on single texts"),
        ("evaluate MODEL a.csv --report one.csv", "web page"),
        ("suggest MODEL one.csv", "has a label"),
        ("predict MODEL a.csv --out new.xlsm", "names no format"),
    ],
)
def test_mistakes_get_one_line_and_write_nothing(run, model, tmp_path, command, message):
    files = {"a.csv": TRAINING, "one.csv": "text,label\na,x", "pairs.csv": "text,text_pair\na,b"}
    files["same.csv"] = "text,label\n" + "late,a\nlate,b\n" * 5
    with pytest.raises(SystemExit, match=f"^error: .*{message}.*$"):
        run(*(model if word == "MODEL" else word for word in command.split()), files=files)
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == files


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
