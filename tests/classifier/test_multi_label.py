"""Several labels a text, from the arithmetic to the commands."""

import json
import re
from pathlib import Path

import numpy as np
import pandas
import pytest
import scipy.special
from sklearn.base import clone
from sklearn.linear_model import Ridge

from semix_jax import Classifier
from semix_jax.classifier.stats import by_target, heads
from semix_jax.cli import semix
from semix_jax.data import arrays
from semix_jax.experiment import runner
from semix_jax.results import table
from tests.support import tiny
from tests.support.vectors import rows as examples

pytestmark = pytest.mark.usefixtures("one_device")
WORDS = {"billing": "invoice payment", "delivery": "parcel tracking", "login": "password account"}
SETS = [["billing"], ["delivery"], ["login"], ["billing", "delivery"], ["delivery", "login"], []]


def text(labels, end):
    return " ".join([*(WORDS[label] for label in labels or ()), *["the the"] * (not labels), end])


STATISTICS = by_target.MultiLabelStatistics()
LABELS = SETS * 4
TEXTS = [text(labels, end) for end in ("my", "is", "it", "a") for labels in SETS]
NEW = [text(labels, "and") for labels in SETS]


def write(name, texts, labels):
    lines = ({"text": text, "labels": own} for text, own in zip(texts, labels, strict=True))
    Path(name).write_text("".join(json.dumps(line) + "\n" for line in lines))


@pytest.fixture(scope="module")
def fitted(bag_of_words, one_device):
    return Classifier("fast", encoder=bag_of_words).fit(TEXTS, LABELS)


def test_left_out_scores_are_those_of_refitting_without_the_row():
    rng = np.random.default_rng(0)
    vectors, weights = 5 + rng.normal(size=(9, 20)), np.linspace(0.5, 1.5, 9)
    rows = examples(rng.random((9, 3)) < 0.4, weights)
    points, (head, left_out) = (
        heads.Standardizer.of(vectors, rows)(vectors),
        heads.ridge(vectors, rows, np.zeros((3, 20)), 0.3),
    )

    def plain(kept):
        means = np.average(rows.targets[kept], 0, weights[kept])
        return (
            Ridge(0.3).fit(points[kept], rows.targets[kept], weights[kept]).predict(points) - means
        )

    gains = 1 + 3 / rows.targets.sum(axis=0)
    np.testing.assert_allclose(head(vectors), gains * plain(np.arange(9)), atol=1e-9)
    expected = [plain(np.arange(9) != row)[row] for row in range(9)]
    np.testing.assert_allclose(left_out, gains * expected, atol=1e-9)


def test_names_that_agree_with_the_labels_carry_over_to_directions_that_no_row_has():
    vectors, rows = np.array([[1.0, 0], [-1, 0]]), examples(np.eye(2, dtype=bool))
    names = np.array([[1.0, 2], [-1, -2]])
    # Half of the names' scores fits the centred labels exactly, so the ridge adds nothing.
    # Classes of one row have a gain of 4.
    np.testing.assert_allclose(heads.ridge(vectors, rows, names, 1)[0].kernel, 4 * names.T / 2)
    np.testing.assert_allclose(heads.ridge(vectors, rows, -names, 1)[0].kernel[1], 0)


def test_scaling_finds_the_true_probabilities_and_the_best_threshold():
    rng = np.random.default_rng(0)
    scores = rng.normal(size=(4000, 4))
    chances = scipy.special.expit(2 * scores + [-1, -2, -3, -4])
    truth = rng.random(scores.shape) < chances
    scaling = STATISTICS.scaling(scores, examples(truth), examples(truth))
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
    manifest = json.loads((tmp_path / "classifier.json").read_bytes())
    assert manifest["target"] == {"kind": "labels", "threshold": 0.5}  # Half of an F1 of 1.
    manifest["target"]["threshold"] = 0
    (tmp_path / "classifier.json").write_text(json.dumps(manifest))
    assert Classifier.load(tmp_path).predict(NEW[:1]).tolist() == [list(WORDS)]


def test_a_matrix_of_labels_gives_a_matrix_with_the_same_columns(fitted, tmp_path):
    columns = ["login", "never", "billing", "delivery"]
    frame = pandas.DataFrame([{name: name in own for name in columns} for own in LABELS])
    clone(fitted).fit(TEXTS, frame).save(tmp_path)
    model = Classifier.load(tmp_path)
    assert model.classes_.tolist() == columns
    np.testing.assert_array_equal(model.predict(NEW), frame[:6])
    expected = np.insert(fitted.predict_proba(NEW)[:, [2, 0, 1]], 1, 0, axis=1)
    np.testing.assert_array_equal(model.predict_proba(NEW), expected)
    assert model.score(NEW, model.predict(NEW)) == model.score(NEW, SETS) == 1


@pytest.mark.parametrize(
    "labels",
    [
        pandas.DataFrame({"a": ["yes", "no"], "b": ["Yes", "yes"]}),
        pandas.DataFrame({"a": ["1", "0"], "b": ["1", "1"]}),
        pandas.Series(["['a', 'b']", '["b"]']),
        [("a", "b"), {"b"}],
    ],
)
def test_forms_of_labels_in_python(labels):
    assert [row.label for row in arrays.as_rows(NEW[:2], labels)[0]] == [("a", "b"), ("b",)]


@pytest.mark.parametrize("matrix", [[[1, -1], [-1, 1]], [[0.2, 0.8], [1, 0]], [[2, 2], [0, 2]]])
def test_a_matrix_of_other_numbers_is_refused(matrix):
    with pytest.raises(ValueError, match="more than 0 and 1"):
        arrays.as_rows(NEW[:2], matrix)


def test_a_class_of_three_rows_is_found_beside_classes_of_forty():
    rng, counts = np.random.default_rng(0), [40] * 5 + [3] * 4
    centres = rng.normal(size=(9, 200))

    def sample(counts):
        targets = np.repeat(np.eye(9, dtype=bool), counts, axis=0)
        return (targets @ centres + 1.5 * rng.normal(size=(len(targets), 200)))[:, None], targets

    (vectors, targets), (new, truth) = sample(counts), sample(50)
    probe = STATISTICS.probe(vectors, examples(targets), np.zeros((9, 200)))
    head, left_out = probe.fit(vectors)
    scaling = STATISTICS.scaling(left_out, probe.rows, probe.rows)
    chosen = scaling.target.predict(scaling(head(new))).chosen
    assert chosen[:, 5:][truth[:, 5:]].mean() > 0.95 and chosen[~truth].mean() < 0.02


def test_one_example_a_class_gives_that_class_alone(fitted):
    assert clone(fitted).fit(TEXTS[:3], SETS[:3]).predict(TEXTS[:3]).tolist() == SETS[:3]


def test_the_commands(bag_of_words, tmp_path, monkeypatch, capsys):
    def run(*arguments):
        semix.main(list(arguments))
        return capsys.readouterr().out

    monkeypatch.chdir(tmp_path)
    flags = "--preset=fast", f"--encoder={bag_of_words}"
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
    Path("five.txt").write_text("\n".join(NEW[:5]))
    suggested = map(json.loads, run("suggest", "model", "five.txt").splitlines())
    assert {line["row"]: line["suggested"] for line in suggested} == dict(enumerate(SETS[:5], 1))

    write("rare.jsonl", NEW[:2], [["billing"], ["delivery", "rare"]])
    report = json.loads(run("evaluate", "model", "rare.jsonl", "--json"))
    assert (report["micro_f1"], report["by_class"]["rare"]["support"]) == (pytest.approx(0.8), 1)

    Path("new.txt").write_text("\n".join(NEW))
    run("predict", "model", "new.txt", "--out=out.csv")
    rows = json.loads(run("inspect", "out.csv", "--json", "--label_column=predicted_labels"))[
        "rows"
    ]
    assert [row["labels"] for row in rows] == SETS

    write("wrong.jsonl", [*TEXTS, NEW[3]], [*LABELS, ["billing", "login"]])
    first = json.loads(run("audit", "wrong.jsonl", "--json", *flags))[0]
    assert (first["row"], first["labels"], first["suggested"]) == (
        25,
        ["billing", "login"],
        SETS[3],
    )
    assert re.search("billing, login +billing, delivery", run("audit", "wrong.jsonl", *flags))


@pytest.mark.parametrize(
    "method", ["senmixup+se", pytest.param("senmixup+aum", marks=pytest.mark.full)]
)
def test_an_experiment_learns_them(method, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write("train.jsonl", TEXTS, LABELS)
    write("new.jsonl", NEW[:5], [*SETS[:4], []])
    files = {"data__train_file": "train.jsonl", "data__eval_file": "new.jsonl", "data__shots": 0}
    training = {"stage2__updates": 60, "stage2__learning_rate": 0.01, "words__width": 8}
    training |= {"curriculum": "per_epoch", "mix__draw": "per_batch"}
    config = tiny.config("cnn", method=method, **files | training)
    results = runner.run(config, "work", tiny.one_device())
    assert results["mean"]["micro_f1"] == pytest.approx(10 / 12)
    assert "micro-F1" in table.render(results)
    last = tiny.read_lines(Path("work/seed_0/predictions.jsonl"))[-1]
    assert (last["truth"], last["labels"]) == ([], SETS[4])
