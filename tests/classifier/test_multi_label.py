"""Several labels a text, from the arithmetic to the commands."""

import json
from pathlib import Path

import numpy as np
import pandas
import pytest
import scipy.special
from sklearn.base import clone
from sklearn.linear_model import Ridge

from semix_jax import Classifier
from semix_jax.classifier import calibration, heads
from semix_jax.cli import process, semix
from semix_jax.data.examples import Examples
from semix_jax.experiment import runner
from semix_jax.results import table
from semix_jax.targets import MultiLabel
from tests.support import tiny

pytestmark = pytest.mark.usefixtures("one_device")
WORDS = {"billing": "invoice payment", "delivery": "parcel tracking", "login": "password account"}
SETS = [["billing"], ["delivery"], ["login"], ["billing", "delivery"], ["delivery", "login"], []]


def text(labels, end):
    return " ".join([*(WORDS[label] for label in labels or ()), *["the the"] * (not labels), end])


LABELS = SETS * 4
TEXTS = [text(labels, end) for end in ("my", "is", "it", "a") for labels in SETS]
NEW = [text(labels, "and") for labels in SETS]


def examples(targets, weights=None):
    rows, classes = targets.shape
    weights = np.ones(rows) if weights is None else weights
    return Examples([("",)] * rows, MultiLabel(tuple(range(classes))), targets, weights)


def write(name, texts, labels):
    lines = ({"text": text, "labels": own} for text, own in zip(texts, labels, strict=True))
    Path(name).write_text("".join(json.dumps(line) + "\n" for line in lines))


@pytest.fixture(scope="module")
def fitted(tiny_bert, one_device):
    return Classifier("fast", encoder=tiny_bert).fit(TEXTS, LABELS)


def test_left_out_scores_are_those_of_refitting_without_the_row():
    rng = np.random.default_rng(0)
    vectors, weights = 5 + rng.normal(size=(9, 20)), np.linspace(0.5, 1.5, 9)
    rows = examples(rng.random((9, 3)) < 0.4, weights)
    points, (head, left_out) = (
        heads.Standardizer.of(vectors, rows)(vectors),
        heads.ridge(vectors, rows, np.zeros((3, 20))),
    )

    def plain(kept):
        means = np.average(rows.targets[kept], 0, weights[kept])
        return (
            Ridge(0.3).fit(points[kept], rows.targets[kept], weights[kept]).predict(points) - means
        )

    np.testing.assert_allclose(head(vectors), plain(np.arange(9)), atol=1e-9)
    expected = [plain(np.arange(9) != row)[row] for row in range(9)]
    np.testing.assert_allclose(left_out, expected, atol=1e-9)


def test_names_that_agree_with_the_labels_carry_over_to_directions_that_no_row_has():
    vectors, rows = np.array([[1.0, 0], [-1, 0]]), examples(np.eye(2, dtype=bool))
    names = np.array([[1.0, 2], [-1, -2]])
    # Half of the names' scores fits the centred labels exactly, so the ridge adds nothing.
    np.testing.assert_allclose(heads.ridge(vectors, rows, names)[0].kernel, names.T / 2)
    np.testing.assert_allclose(heads.ridge(vectors, rows, -names)[0].kernel[1], 0)


def test_scaling_finds_the_true_probabilities_and_the_best_threshold():
    rng = np.random.default_rng(0)
    scores = rng.normal(size=(4000, 4))
    chances = scipy.special.expit(2 * scores + [-1, -2, -3, -4])
    truth = rng.random(scores.shape) < chances
    scaling = calibration.fit_scaling(scores, examples(truth))
    found = scaling.target.predict(scaling(scores))
    assert np.abs(found.probabilities - chances).mean() < 0.01
    f1 = [scaling.target.scores(truth, chances > cut)["micro_f1"] for cut in np.arange(0, 1, 0.1)]
    assert scaling.target.scores(truth, found.chosen)["micro_f1"] > max(f1) - 0.005 > f1[5]


def test_it_gives_lists_that_may_be_empty(fitted, tmp_path):
    assert fitted.predict(NEW).tolist() == SETS
    assert fitted.score(NEW, [["Billing"], *SETS[1:5], ["other"]]) == pytest.approx(5 / 6)
    probabilities = fitted.predict_proba(NEW)
    assert probabilities[3].sum() > 1.3 and probabilities[5].sum() < 0.7
    assert fitted.estimate_["interval"][0] < fitted.estimate_["micro_f1"] > 0.8
    assert fitted.explain(TEXTS[3:4])[0][0]["labels"] == SETS[3]
    fitted.save(tmp_path)
    loaded = Classifier.load(tmp_path)
    np.testing.assert_array_equal(loaded.predict_proba(NEW), probabilities)
    assert loaded._ensemble.target.threshold == fitted._ensemble.target.threshold != 0.5


def test_a_matrix_of_labels_gives_a_matrix_with_the_same_columns(fitted, tmp_path):
    columns = ["login", "never", "billing", "delivery"]
    frame = pandas.DataFrame([{name: name in own for name in columns} for own in LABELS])
    clone(fitted).fit(TEXTS, frame).save(tmp_path)
    model = Classifier.load(tmp_path)
    assert model.classes_.tolist() == columns
    np.testing.assert_array_equal(model.predict(NEW), frame[:6])
    expected = np.insert(fitted.predict_proba(NEW)[:, [2, 0, 1]], 1, 0, axis=1)
    np.testing.assert_array_equal(model.predict_proba(NEW), expected)
    with pytest.raises(ValueError, match="more than 0 and 1"):
        model.fit(TEXTS, frame * 2)


def test_one_example_a_class_gives_that_class_alone(fitted):
    assert clone(fitted).fit(TEXTS[:3], SETS[:3]).predict(TEXTS[:3]).tolist() == SETS[:3]


def test_the_commands(tiny_bert, tmp_path, monkeypatch, capsys):
    def run(*arguments):
        semix.main(list(arguments))
        return capsys.readouterr().out

    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(process, "prepare", lambda: None)
    flags = "--preset=fast", f"--encoder={tiny_bert}"
    write("train.jsonl", TEXTS, LABELS)
    assert "Estimated micro-F1" in run("fit", "train.jsonl", "--out=model", *flags)

    write("new.jsonl", NEW[:5], [*SETS[:4], []])  # Here an empty list is an answer.
    lines = list(map(json.loads, run("predict", "model", "new.jsonl").splitlines()))
    assert [line["labels"] for line in lines] == SETS[:5] and "label" not in lines[0]
    report = json.loads(run("evaluate", "model", "new.jsonl", "--json", "--report=page.html"))
    assert (report["rows"], report["micro_f1"]) == (5, pytest.approx(2 * 5 / (5 + 7)))
    assert report["by_class"]["delivery"]["precision"] == pytest.approx(2 / 3)
    assert "<bdi>delivery, login</bdi>" in Path("page.html").read_text("utf-8")
    assert "micro-F1           83.3" in run("evaluate", "model", "new.jsonl")
    suggested = map(json.loads, run("suggest", "model", "new.jsonl").splitlines())
    assert {line["row"]: line["suggested"] for line in suggested} == dict(enumerate(SETS[:5], 1))

    write("wrong.jsonl", [*TEXTS, NEW[3]], [*LABELS, ["billing", "login"]])
    first = json.loads(run("audit", "wrong.jsonl", "--json", *flags))[0]
    assert (first["row"], first["labels"], first["suggested"]) == (
        25,
        ["billing", "login"],
        SETS[3],
    )
    assert "billing, login  billing, delivery" in run("audit", "wrong.jsonl", *flags)


@pytest.mark.parametrize(
    "method", ["senmixup+se", pytest.param("senmixup+aum", marks=pytest.mark.full)]
)
def test_an_experiment_learns_them(method, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write("train.jsonl", TEXTS, LABELS)
    write("new.jsonl", NEW[:5], [*SETS[:4], []])
    files = {"data__train_file": "train.jsonl", "data__eval_file": "new.jsonl", "data__shots": 0}
    training = {"stage2__updates": 60, "stage2__learning_rate": 0.01, "words__width": 8}
    config = tiny.config("cnn", method=method, **files | training)
    results = runner.run(config, "work", tiny.one_device())
    assert results["mean"]["micro_f1"] == pytest.approx(10 / 12)
    assert "micro-F1" in table.render(results)
    last = tiny.read_lines(Path("work/seed_0/predictions.jsonl"))[-1]
    assert (last["truth"], last["labels"]) == ([], SETS[4])
