"""The package as installed, run outside the checkout on real models."""

import importlib.metadata
import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.wheel
DOCS = Path(__file__).parents[2] / "docs"
RUNNERS = {"sh": ("bash", "-euo", "pipefail", "-c"), "python": ("python", "-c")}


@pytest.fixture
def run(tmp_path):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    environment = os.environ | {"PATH": path, "XLA_FLAGS": ""}

    def run(*command):
        done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True)
        assert done.returncode == 0, done.stderr.decode()
        return done.stdout.decode()

    return run


def run_examples(run, page):
    blocks = re.findall(r"```(sh|python)\n(.*?)```", (DOCS / page).read_text("utf-8"), re.DOTALL)
    return "".join(run(*RUNNERS[language], code) for language, code in blocks)


def test_the_tutorial(run, tmp_path):
    printed = run_examples(run, "tutorial.md")
    assert "Estimated balanced accuracy" in printed
    assert '"label": null' in printed
    assert float(re.search(r"^accuracy +(\S+)", printed, re.MULTILINE)[1]) > 70
    assert {"report.html", "labelled.xlsx", "next.xlsx"} < {p.name for p in tmp_path.iterdir()}


def test_what_the_wheel_holds(run):
    files = {file.name for file in importlib.metadata.files("semix-jax")}
    assert {"LICENSE", "py.typed", "page.html", "rte.py"} < files
    assert run("semix", "--version").strip() == importlib.metadata.version("semix-jax")


def test_the_demo(run, tmp_path):
    run("python", "-m", "semix_jax.main", "--config=demo", "--workdir=out")
    assert json.loads((tmp_path / "out/results.json").read_bytes())["mean"]["accuracy"] > 0.6


def test_the_reference(run):
    assert run_examples(run, "classifier.md").startswith("['delivery']")
