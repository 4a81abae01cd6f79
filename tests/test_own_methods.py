"""Methods from a user's module. Those that run are the examples of `docs/own-methods.md`."""

import csv
import re
import sys
import textwrap
from pathlib import Path

import pytest

from semix_jax import recipe
from semix_jax.config import own_code
from semix_jax.errors import UsageError
from semix_jax.experiment import runner
from semix_jax.studies import grid, lines, report, sweep
from tests.support import tiny

MANUAL = (Path(__file__).parents[1] / "docs/own-methods.md").read_text("utf-8")


def example(start):
    return re.search(rf"^{start}.*?(?=^```|^END)", MANUAL, re.DOTALL | re.MULTILINE)[0]


MODULE = "\n".join(
    [
        "import dataclasses\nimport numpy as np\nfrom semix_jax.methods import *",
        *map(example, ["class Halves", "class SameClass", "class Reverse", "@dataclasses"]),
        textwrap.indent(example("def draft"), "    "),
    ]
)


@pytest.fixture
def write(tmp_path, monkeypatch):
    """Writes a module in the current folder, and forgets what a new process would not know."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.setattr(sys, "dont_write_bytecode", True)

    def forget():
        own_code._imported.cache_clear()
        sys.path_importer_cache.pop(str(tmp_path), None)
        for name in ("mine", "helper", "kit", "kit.mine", "kit.helper"):
            sys.modules.pop(name, None)

    def write(name, text):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text, "utf-8")
        forget()

    write("mine.py", MODULE)
    yield write
    forget()


def test_a_sweep_on_a_users_file_runs_a_mixer_again_when_its_code_changes(write, tiny_bert, caplog):
    rows = zip(tiny.SENTENCES, tiny.DEMO.target.decode(tiny.DEMO.train.targets), strict=True)
    with Path("tickets.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([("text", "label"), *rows])
    fields = {"data.train_file": "tickets.csv", "data.eval_fraction": 0.2, "data.shots": 2}
    fields |= {"stage1.updates": 0, "stage2.updates": 2, "seeds": (0,), "max_length": 8}
    fields |= {"encoder": tiny_bert, "method": ["tmix", "mine:Halves"]}
    write("study.py", f"def get_sweep(): return [{fields!r}]")

    def run():
        with caplog.at_level("INFO", "semix_jax"):
            sweep.run(grid.cells(Path("study.py"), {}), Path(), Path(), mesh=tiny.one_device())
        return lines.read(Path())

    first = run()
    assert len(first) == 2 and run() == first
    assert {line["task"] for line in first} == {"tickets"} and "2: tickets " in caplog.text
    texts, figures = report.parts(first)
    assert "| mine:Halves against tmix |" in texts[report.PAGE]
    assert [label.get_text() for label in figures["study_scores"].axes[0].get_yticklabels()] == [
        "TMix",
        "Halves",
    ]

    write("mine.py", MODULE.replace("// 2", "// 3"))
    *kept, new = run()
    assert kept == first and new["method"] == "mine:Halves"
    for line in (kept[1], new):
        row = f"| mine:Halves, code={line['settings']['code']} against tmix |"
        assert row in report.parts([*kept, new])[0][report.PAGE]


def test_an_augmenters_copies_and_workdir_are_not_reused_by_other_code(write):
    config = tiny.config("cnn", method="mine:Reverse", words__width=2, stage1__updates=0)

    def copy(folder):
        runner.run(config, folder, tiny.one_device())
        return tiny.read_lines(Path(folder) / "seed_0/augmented.jsonl")[0]

    first = copy("first")
    assert first["text"].split() == first["source"].split()[::-1]
    write("mine.py", MODULE.replace("reversed(", "sorted("))
    with pytest.raises(UsageError, match="differs in code"):
        copy("first")
    assert copy("second")["text"].split() == sorted(first["source"].split())


def test_a_pairer_and_a_mixer_with_a_setting_train(write, monkeypatch):
    config = tiny.config("cnn", method="mine:Splice+mine:SameClass", words__width=2)
    with config.unlocked():
        config.mix.kept = 0.25
    mixer, seen = own_code.load("mine:Splice"), []
    draft = mixer.draft

    def noting(self, corpus, pairs, rng):
        seen.append(
            (self.kept, (corpus.strata[pairs.anchors] == corpus.strata[pairs.partners]).all())
        )
        return draft(self, corpus, pairs, rng)

    monkeypatch.setattr(mixer, "draft", noting)
    runner.run(config, "run", tiny.one_device())
    assert set(seen) == {(0.25, True)}


@pytest.mark.parametrize(
    ("folder", "statement"),
    [("", "import helper"), ("kit/", "from . import helper"), ("kit/", "from kit.helper import A")],
)
def test_the_digest_follows_the_users_imports_and_no_other_file(write, folder, statement):
    def digest(name, text):
        write(folder + name, text)
        return own_code.digest(f"{folder.replace('/', '.')}mine:A")

    write(f"{folder}helper.py", "A = 1")
    first = digest("mine.py", statement)
    assert first == digest("other.py", "A = 1") != digest("helper.py", "A = 2")


@pytest.mark.parametrize(
    ("method", "message"),
    [
        ("mien:Halves", "Cannot import mien .*No module"),
        ("mine.py:Halves", "mine:Halves for mine.py"),
        (":Halves", "Cannot import"),
        ("helper:Halves", "Cannot import helper .SyntaxError"),
        ("mine:Halfes", "Did you mean Halves"),
        ("mine:SameClass", r"no mixer or augmenter.*tmix\+mine:SameClass"),
        ("mine:Reverse+se", "mixes nothing"),
        ("mine:Mixer", "Cannot build mine:Mixer .*abstract"),
        ("mine:Splice", "Cannot build mine:Splice .*kept"),
        ("senmixup+mine:Halves", "Cannot build mine:Halves"),
    ],
)
def test_mistakes_are_named_before_training(write, tiny_bert, method, message):
    write("helper.py", "def (")
    with pytest.raises(UsageError, match=message):
        recipe.method(
            tiny.config("cnn", method=method), tiny.backbone(tiny_bert), [tiny.DEMO.train]
        )
