"""`discover`, and the hunts of `suggest`."""

import json
from pathlib import Path

import numpy as np
import pytest

from semix_jax import Classifier
from semix_jax.classifier import presets, suggest
from semix_jax.classifier.views.view import View
from semix_jax.cli import semix
from semix_jax.cli.commands import discover
from semix_jax.data.tables import class_list
from semix_jax.errors import UsageError
from tests.support import tiny

SUBJECTS = {"billing": "invoice charged", "delivery": "parcel courier", "login": "password account"}
OTHER_WORDS = [word for word in tiny.VOCABULARY[5:] if word.isalpha()]


def texts_on(subject, count, seed=0):
    rng, words = np.random.default_rng([seed, len(subject)]), f"{SUBJECTS[subject]}. " * 4
    return [words + " ".join(rng.choice(OTHER_WORDS, 3)) for _ in range(count)]


TEXTS = [*texts_on("billing", 40), *texts_on("delivery", 30), *texts_on("login", 20)]


@pytest.fixture(scope="module")
def model(bag_of_words, one_device, tmp_path_factory):
    """It knows nothing of logins."""
    texts = [*texts_on("billing", 9, 1), *texts_on("delivery", 9, 1)]
    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(presets.PRESETS, "fast", presets.Preset((View(bag_of_words),), ()))
        fitted = Classifier("fast").fit(texts, ["billing"] * 9 + ["delivery"] * 9)
    fitted.save(folder := tmp_path_factory.mktemp("choosing") / "model")
    return folder


@pytest.fixture
def run(tmp_path, monkeypatch, capsys, one_device):
    monkeypatch.chdir(tmp_path)
    Path("a.csv").write_text("id,text\n" + "".join(f"7,{text}\n" for text in TEXTS))

    def run(*arguments):
        semix.main(list(map(str, arguments)))
        return capsys.readouterr().out

    return run


@pytest.mark.parametrize("out", ["classes.csv", "classes.xlsx", "classes.jsonl"])
def test_discover_writes_the_classes_that_fit_reads(run, bag_of_words, out):
    groups = json.loads(run("discover", "a.csv", "--encoder", bag_of_words, "--json", "--out", out))
    rows = [[*range(1, 41)], [*range(41, 71)], [*range(71, 91)]]
    assert [sorted(group["rows"]) for group in groups] == rows
    assert [group["size"] for group in groups] == [40, 30, 20]
    assert [group["name"] for group in groups] == list(SUBJECTS.values())
    expected = [(group["name"], ", ".join(group["keywords"])) for group in groups]
    assert class_list.read(out, "utf-8") == expected


def test_discover_shows_typical_texts_that_cannot_steer_the_terminal(run, bag_of_words):
    Path("a.txt").write_text("\n".join(f"\x1b[2J{text}" for text in TEXTS))
    shown = run("discover", "a.txt", "--encoder", bag_of_words, "--count=2").split("\n\n")
    assert [len(group.splitlines()) for group in shown] == [4, 4]
    assert all(" [2J" in group and "\x1b" not in group for group in shown)


def test_with_a_model_only_the_new_subject_is_shown(run, model):
    (group,) = json.loads(run("discover", "a.csv", "--model", model, "--json"))
    assert (group["name"], sorted(group["rows"])) == ("password account", [*range(71, 91)])
    Path("known.txt").write_text("\n".join(TEXTS[:70]))
    assert run("discover", "known.txt", "--model", model).startswith("No group")


def test_suggest_hunts_by_a_text_or_by_a_class(run, model):
    def subjects(*flags):
        lines = run("suggest", model, "a.csv", "--count=10", *flags).splitlines()
        return [json.loads(line)["text"].split()[0] for line in lines]

    assert subjects("--like", "account password") == ["password"] * 10
    assert subjects("--label", "DELIVERY") == ["parcel"] * 10
    assert "password" in subjects()


def test_suggest_hunts_from_python(model, monkeypatch, caplog):
    loaded = Classifier.load(model)
    (found,) = loaded.suggest(TEXTS, 1, like=TEXTS[75])
    assert (found["row"], found["text"]) == (76, TEXTS[75])
    both = loaded.suggest(TEXTS[:40] + TEXTS[70:], 20, like=TEXTS[75], label=np.str_("delivery"))
    assert sorted(found["row"] for found in both) == [*range(41, 61)]
    monkeypatch.setattr(suggest, "MOST_SEARCHED", 50)
    assert len(loaded.suggest(TEXTS, 60, label="billing")) == 50
    assert "only 50 texts are searched" in caplog.text
    with pytest.raises(UsageError, match="no class"):
        loaded.suggest(TEXTS, label=["billing"])


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("discover a.csv --count=0", "from 1 to 500"),
        ("discover a.csv", "Give a sample of up to 50"),
        ("discover blank.txt", "has no texts"),
        ("discover a.csv --out a.csv --overwrite", "is the input"),
        ("discover a.csv --out pairs.csv", "--overwrite"),
        ("discover a.csv --model MODEL --encoder b", "not allowed with"),
        ("discover pairs.csv --model MODEL", "fitted on single texts"),
        ("suggest MODEL a.csv --label biling", "Did you mean billing"),
        ("suggest MODEL a.csv --like=", "is empty"),
    ],
)
def test_mistakes_get_one_line(run, model, monkeypatch, command, message):
    monkeypatch.setattr(discover, "MOST_ROWS", 50)
    Path("blank.txt").write_text("\n \n")
    Path("pairs.csv").write_text("text,text_pair\na,b\n")
    with pytest.raises(SystemExit, match=f"^error: .*{message}.*$"):
        run(*command.replace("MODEL", str(model)).split())
