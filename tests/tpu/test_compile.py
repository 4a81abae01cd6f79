"""The real TPU compiler on the real train step. `make test-tpu` installs it and runs these."""

import json
import re
import subprocess
import sys

import pytest

from semix_jax.mixers import MIXERS
from tests.support import tiny

pytestmark = pytest.mark.tpu


def check(*flags, topology="v5e:4x4", status=0):
    command = [sys.executable, "-m", "semix_jax.check", f"--topology={topology}", *flags]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == status, done.stderr
    return done.stdout + done.stderr


def fields(**values):
    """Stage 1 is left out: its step is a part of stage 2's."""
    values = {"stage1__updates": 0, **values}
    flags = (f"--config.{name.replace('__', '.')}={value}" for name, value in values.items())
    return "--config=demo", *flags


@pytest.mark.parametrize("mixer", MIXERS)
def test_every_mixer_compiles(mixer, tiny_bert, tmp_path):
    trees = tmp_path / "trees.txt"
    leaves = (" ".join(f"(W {word})" for word in text.split()) for text in tiny.SENTENCES)
    trees.write_text("".join(f"(S {words})\n" for words in leaves))
    options = {"encoder": tiny_bert, "seeds": "0,1,2,3,4", "treemix__trees": trees}
    report = check(*fields(method=f"{mixer}+se", **options))
    assert "8 row(s) of 2 chip(s) train 5 of 5 seed(s) at once" in report
    assert "It fits." in report


def test_bert_large_with_tmix_and_se_fits(tmp_path):
    large = tiny.write_bert(tmp_path / "large", width=1024, depth=24, heads=16, vocabulary=30_522)
    rows = ({"text": "my order " * 99, "label": row % 2} for row in range(64))
    (path := tmp_path / "long.jsonl").write_text("\n".join(map(json.dumps, rows)))
    data = {"data__train_file": path, "data__eval_file": path, "data__shots": 32}
    report = check(*fields(encoder=large, seeds="0,1,2,3,4", **data))
    # Weights and Adam's two moments alone take 3.7 GiB.
    assert 3.7 < float(re.search(r"stage 2: (\S+) of 16 GiB", report)[1]) < 16
    assert "It fits." in report


def test_what_cannot_fit_is_told_so():
    options = {"encoder": "cnn", "method": "none", "words__width": 1_500_000}
    report = check(*fields(**options), topology="v5e:2x2", status=2)
    assert float(re.search(r"stage 2: (\S+) of 16 GiB", report)[1]) > 16
    assert "does not fit" in report


def test_a_slice_that_does_not_exist_gets_one_line():
    assert len(check("--config=demo", topology="v5e:3x5", status=1).splitlines()) == 1
