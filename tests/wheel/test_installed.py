"""The package as installed, run outside the checkout on real models.

They come from a loopback Hub that serves files and has no listing API, as some mirrors do.
"""

import importlib.metadata
import json
import os
import re
import subprocess
import sys
import urllib.request
from pathlib import Path

import openpyxl
import pytest

from semix_jax.encoders.checkpoints import fetch, pretrained, published
from tests.support.hub import Hub
from tests.support.labelling import TRUTH, until

pytestmark = pytest.mark.wheel
DOCS = Path(__file__).parents[2] / "docs"
RUNNERS = {"sh": ("bash", "-euo", "pipefail", "-c"), "python": ("python", "-c")}
DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))
E5, MINILM = "intfloat/e5-small-v2", "sentence-transformers/all-MiniLM-L6-v2"


@pytest.fixture
def hub():
    with Hub() as hub:
        yield hub


def publish(hub, name):
    """Returns the commit."""
    loaded = pretrained.load(name, 8)
    hub.publish(name, fetch.locate(name).folder, loaded.revision)
    return loaded.revision


@pytest.fixture
def environment(tmp_path, hub):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    return os.environ | hub.environment(tmp_path / "home") | {"PATH": path, "XLA_FLAGS": ""}


@pytest.fixture
def run(tmp_path, environment):
    def run(*command):
        done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True)
        assert done.returncode == 0 and b"Traceback" not in done.stderr, done.stderr.decode()
        return done.stdout.decode()

    return run


def run_examples(run, page):
    blocks = re.findall(r"```(sh|python)\n(.*?)```", (DOCS / page).read_text("utf-8"), re.DOTALL)
    return "".join(run(*RUNNERS[language], code) for language, code in blocks)


def label_in_the_page(url):
    """Asks what the page's scripts would, and returns the name of the labelled copy."""

    def ask(path, body=None):
        data, headers = body and json.dumps(body).encode(), {"Content-Type": "application/json"}
        with DIRECT.open(urllib.request.Request(url + path, data, headers)) as reply:
            return json.load(reply) if path.startswith("api/") else reply.read().decode()

    assert 'src="main.js"' in ask("") and "Random check" in ask("screens/label.js")
    for _ in range(25):
        offer = ask("api/offer")["offer"]
        answer = {"status": "labelled", "classes": [TRUTH[offer["text"][0]]]}
        ask("api/answer", answer | {"texts": [offer["id"]], "offered": offer["offered"]})
    until(lambda: ask("api/status")["figures"])
    ask("api/finish", {"format": ".xlsx"})
    return until(lambda: ask("api/status")["job"]["workbook"])


def test_the_tutorial(run, hub, tmp_path, environment):
    commit = publish(hub, E5)
    printed = run_examples(run, "tutorial.md")
    assert "Estimated balanced accuracy" in printed
    assert '"label": null' in printed
    assert float(re.search(r"^accuracy +(\S+)", printed, re.MULTILINE)[1]) > 70
    assert {"report.html", "labelled.xlsx", "next.xlsx"} < {p.name for p in tmp_path.iterdir()}
    manifest = json.loads((tmp_path / "model/classifier.json").read_bytes())
    assert manifest["encoders"]["encoder_0"]["revision"] == commit == published.COMMITS[E5]
    assert "2026-02: 28 rows" in printed

    command = ["semix", "label", "tickets.xlsx", "--no_browser"]
    with subprocess.Popen(command, cwd=tmp_path, env=environment, stdout=subprocess.PIPE) as page:
        try:
            copy = label_in_the_page(page.stdout.readline().decode().strip())
        finally:
            page.terminate()
    header, *rows = openpyxl.load_workbook(tmp_path / copy).active.values
    text, final = map(header.index, ["Message", "final_label"])
    assert sum(TRUTH[row[text]] == row[final] for row in rows) > 45


def test_what_the_wheel_holds(run):
    files = {file.name for file in importlib.metadata.files("semix-jax")}
    assert {"LICENSE", "py.typed", "page.html", "rte.py"} < files
    assert run("semix", "--version").strip() == importlib.metadata.version("semix-jax")


def test_the_demo(run, hub, tmp_path):
    commit = publish(hub, MINILM)
    run("python", "-m", "semix_jax.main", "--config=demo", "--workdir=out")
    results = json.loads((tmp_path / "out/results.json").read_bytes())
    assert results["mean"]["accuracy"] > 0.7 and results["revision"] == commit


def test_shipping(run, hub, tmp_path):
    publish(hub, E5)
    printed = run_examples(run, "shipping.md")
    assert "agrees with its teacher" in printed and '"abstain": ' in printed
    assert sum(file.stat().st_size for file in (tmp_path / "shipped").glob("*.*")) < 15e6


def test_the_reference(run, hub):
    publish(hub, E5)
    assert run_examples(run, "classifier.md").startswith("['delivery']")


def test_a_users_mixer_is_swept_against_tmix_on_their_file(run, hub, tmp_path):
    publish(hub, MINILM)
    run_examples(run, "own-methods.md")
    page = (tmp_path / "runs/report/results.md").read_text("utf-8")
    assert "| Method | tickets |" in page and "| mine:Halves against tmix |" in page
    assert (tmp_path / "runs/report/halves_vs_tmix_scores.pdf").read_bytes().startswith(b"%PDF")
