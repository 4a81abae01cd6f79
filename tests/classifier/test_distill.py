import dataclasses
import json

import numpy as np
import pytest

from semix_jax import Classifier
from semix_jax.classifier.ship import distill
from semix_jax.cli import semix
from semix_jax.data.examples import Examples
from semix_jax.targets import MultiLabel, SingleLabel
from tests.support import tiny

pytestmark = pytest.mark.usefixtures("one_device")
TOPICS = {"billing": "card charged invoice refund", "delivery": "parcel late order courier"}


def texts_of(count, seed):
    rng, labels = np.random.default_rng(seed), [*TOPICS] * (count // 2)
    words = (
        [*rng.choice(TOPICS[c].split(), 4), *rng.choice(tiny.VOCABULARY[9:], 1)] for c in labels
    )
    return list(map(" ".join, words)), labels


TEXTS, NEW = texts_of(200, 1)[0], texts_of(60, 2)[0]


@pytest.fixture(scope="module")
def teacher(bag_of_words, one_device):
    return Classifier("fast", encoder=bag_of_words).fit(*texts_of(12, 0))


def test_a_student_is_an_ordinary_model_that_answers_as_its_teacher(
    teacher, bag_of_words, tmp_path, capsys
):
    teacher.save(tmp_path / "teacher")
    (file := tmp_path / "texts.txt").write_text("\n".join(TEXTS))
    paths = [str(tmp_path / "teacher"), str(file), "--out", str(folder := tmp_path / "student")]
    semix.main(["distill", *paths, "--encoder", bag_of_words, "--layers", "1"])
    student = Classifier.load(folder)
    assert f"on {student.agreement_:.0%} of 20 texts kept aside" in capsys.readouterr().out
    assert student.agreement_ >= 0.9 and (student.estimate_, teacher.agreement_) == (None, None)
    assert np.abs(student.predict_proba(NEW) - teacher.predict_proba(NEW)).mean() < 0.05
    assert json.loads((folder / "encoder_0/config.json").read_bytes())["num_hidden_layers"] == 1
    assert "Distilled" in (folder / "README.md").read_text()

    withheld = [label is None for label in student.predict(NEW, abstain=0.2)]
    assert 0.02 < np.mean(withheld) < 0.5
    assert student.predict(["the app is not a", ""], abstain=0.2).tolist() == [None, None]
    nearest = student.explain(NEW[:1])[0][0]
    assert nearest["label"] == teacher.predict([TEXTS[nearest["row"] - 1]])[0]
    held = b"".join(path.read_bytes() for path in folder.rglob("*.*"))
    assert not any(text.encode() in held for text in TEXTS)

    with pytest.raises(SystemExit, match="is the teacher"):
        semix.main(["distill", *paths[:3], paths[0], "--overwrite"])
    with pytest.raises(SystemExit, match="holds a model already"):
        semix.main(["distill", *paths])


def test_the_texts_kept_aside_are_not_learnt_from(teacher, bag_of_words, monkeypatch):
    trained, learnt = distill._trained, []

    def noting(view, pretrained, train, settings):
        learnt.extend(train.texts)
        return trained(view, pretrained, train, settings)

    monkeypatch.setattr(distill, "_trained", noting)
    student = teacher.distill(TEXTS, encoder=bag_of_words, layers=1)
    aside = list({*TEXTS} - {text for (text,) in learnt})
    assert len(aside) == 20
    assert student.agreement_ == np.mean(student.predict(aside) == teacher.predict(aside))
    evidence = student._ensemble.evidence
    kept = evidence.doubt(*evidence.typical)[:, 0]
    np.testing.assert_allclose(
        np.sort(kept), np.sort(student.predict_proba(aside)[:, 0]), atol=1e-5
    )


@pytest.mark.parametrize(
    ("count", "inverted", "layers"), [(800, False, 1), (800, True, 2), (200, False, 2)]
)
def test_a_student_has_few_layers_only_if_they_prove_enough(
    teacher, bag_of_words, monkeypatch, count, inverted, layers
):
    trained = distill._trained

    def spoiling(view, pretrained, train, settings):
        if inverted and pretrained.spec.depth == 1:
            train = dataclasses.replace(train, targets=1 - train.targets)
        return trained(view, pretrained, train, settings)

    monkeypatch.setattr(distill, "_trained", spoiling)
    monkeypatch.setattr(distill, "FEW_LAYERS", 1)
    student = teacher.distill(texts_of(count, 1)[0], encoder=bag_of_words)
    assert student._ensemble.members[0].reader.encoder.config["num_hidden_layers"] == layers
    assert np.mean(student.predict(NEW) == teacher.predict(NEW)) > 0.9


@pytest.mark.parametrize(
    ("target", "expected"),
    [
        (SingleLabel((0, 1)), (0 / 2 + (0.6 - 0.4) + 1) / (0.9 / 2 + 0.6)),
        # The teacher gives both labels to the second text, and the student's answer is likelier.
        (MultiLabel((0, 1), threshold=0.3), (0 / 3 + (0.36 - 0.24) + 1) / (0.81 / 3 + 0.24)),
    ],
)
def test_accuracy_lost_by_hand(target, expected):
    taught = target.decide(np.array([[0.9, 0.1], [0.4, 0.6], [0.8, 0.2]]))
    chosen = np.array([[True, False], [not target.is_multi_label, target.is_multi_label]])
    assert distill._accuracy_lost(taught, chosen, target) == pytest.approx(expected)


@pytest.mark.parametrize("target", [SingleLabel((0, 1)), MultiLabel((0, 1))])
@pytest.mark.parametrize(("rare", "is_proven"), [(20, False), (1000, True)])
def test_agreement_on_the_common_class_says_nothing_of_a_rare_one(target, rare, is_proven):
    taught = target.decide(np.repeat([[0.99, 0.01], [0.01, 0.99]], [2000 - rare, rare], axis=0))
    lost = distill._accuracy_lost(taught, taught.chosen[:200], target)
    assert (lost <= distill.MOST_ACCURACY_LOST) == is_proven


def test_long_texts_with_several_labels(bag_of_words):
    def long(texts):
        return [f"{text}. " * 12 for text in texts]

    texts, labels = texts_of(12, 0)
    labels = [[label, "any"] for label in labels[:-1]] + [labels[-1:]]
    teacher = Classifier("fast", encoder=bag_of_words).fit(long(texts), labels)
    student = teacher.distill(long(TEXTS), encoder=bag_of_words)
    assert np.abs(student.predict_proba(long(NEW)) - teacher.predict_proba(long(NEW))).mean() < 0.05


@pytest.mark.parametrize("target", [SingleLabel((0, 1)), MultiLabel((0, 1))])
def test_softening_takes_the_root_of_the_odds(target):
    taught = Examples([("a",)], target, np.array([[0.9, 0.1]]), np.ones(1))
    softened = target.predict(distill._soft_logits(taught, 1e-4)).probabilities
    np.testing.assert_allclose(softened, [[0.75, 0.25]])


@pytest.mark.parametrize(
    ("texts", "layers", "message"),
    [
        (TEXTS[:5] * 20, None, "There are 5 distinct texts"),
        (TEXTS, 3, "from 1 to 2"),
        (TEXTS, 0, "from 1 to 2"),
        (np.c_[TEXTS, TEXTS], None, "fitted on single texts"),
    ],
)
def test_bad_input_is_refused(teacher, bag_of_words, texts, layers, message):
    with pytest.raises(ValueError, match=message):
        teacher.distill(texts, encoder=bag_of_words, layers=layers)
