import http.client
import json
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from semix_jax import Classifier
from semix_jax.cli import semix
from tests.support import exports, tiny

pytestmark = pytest.mark.usefixtures("one_device")
TEXTS, LABELS = tiny.SENTENCES[:12], ['a"""\n# <b>', "c"] * 6
WORDS = " ".join(tiny.SENTENCES).split()
NEW = [
    *("", " Où est <mask> [MASK] [SEP]? ", *TEXTS[:4], *tiny.SENTENCES[12:30]),
    *(" ".join(WORDS[:count]) for count in (*range(1, 70, 3), 130, 400)),
]


@pytest.fixture(scope="module")
def python(tmp_path_factory):
    return exports.bare_python(tmp_path_factory.mktemp("bare"))


@pytest.fixture(scope="module")
def fitted(tiny_bert, one_device):
    return Classifier(encoder=tiny_bert).fit(TEXTS, LABELS)


@pytest.fixture(scope="module")
def exported(fitted, tmp_path_factory):
    fitted.export(folder := tmp_path_factory.mktemp("export"), abstain_rate=0.3)
    return folder


def assert_same_answers(model, found, texts, rate=0.1):
    probabilities = [list(answer["probabilities"].values()) for answer in found]
    np.testing.assert_allclose(probabilities, model.predict_proba(texts), atol=1e-4, rtol=0)
    assert np.ptp(probabilities, axis=0).max() > 1e-2
    np.testing.assert_allclose([a["novelty"] for a in found], model.novelty(texts), 1e-4, 1e-4)
    labels = [answer.get("label", answer.get("labels")) for answer in found]
    assert labels == model.predict(texts).tolist()
    withheld = [label is None for label in model.predict(texts, abstain=rate)]
    assert [answer["abstain"] for answer in found] == withheld
    assert not all(withheld)


def test_two_encoders_give_the_models_answers_without_jax(fitted, exported, python):
    found = exports.answers(python, exported, NEW)
    assert_same_answers(fitted, found, NEW, rate=0.3)
    assert sum(answer["abstain"] for answer in found) > 1


def test_the_readmes_snippet_and_the_script_run(fitted, exported, python):
    readme = (exported / "README.md").read_text()
    snippet = re.search("```python\n(.*?)```", readme, re.DOTALL)[1]
    printed = subprocess.check_output([*python, "-c", snippet], cwd=exported, text=True)
    assert printed.startswith(fitted.predict(["A text"])[0])
    lines = "\r\n".join(TEXTS).encode("utf-8-sig")
    printed = subprocess.check_output([*python, exported / "predict.py"], input=lines)
    assert_same_answers(fitted, list(map(json.loads, printed.splitlines())), TEXTS, rate=0.3)
    done = subprocess.run([*python, exported / "predict.py"], input=b"\xff", capture_output=True)
    assert done.returncode == 1 and done.stderr.startswith(b"error:")
    assert json.loads((exported / "classes.json").read_bytes()) == fitted.classes_.tolist()
    held = b"".join(file.read_bytes() for file in exported.glob("*.*"))
    assert not any(text.encode() in held for text in TEXTS)


def test_the_script_reads_the_file_that_it_is_given(exported, python, tmp_path):
    def run(name):
        command = [*python, exported / "predict.py", tmp_path / name]
        return subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True)

    for name in ("texts.txt", "texts.csv"):
        (tmp_path / name).write_text("\n".join(TEXTS))
    assert len(run("texts.txt").stdout.splitlines()) == len(TEXTS)
    for done in map(run, ("texts.csv", "missing.txt")):
        assert (done.returncode, done.stdout, done.stderr[:6]) == (1, b"", b"error:")


def test_a_full_disk_ends_with_one_line_and_leaves_nothing(tmp_path):
    # The graph is converted first, since it would not fit either.
    code = """
import resource, signal, sys
from semix_jax.cli import semix
from semix_jax.onnx import graphs

def convert(*request, convert=graphs.convert):
    graph = convert(*request)
    signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000))
    return graph

graphs.convert = convert
semix.main(sys.argv[1:])
"""
    arguments = "export", Path(__file__).with_name("format_3"), "--out", tmp_path / "out"
    done = subprocess.run([sys.executable, "-c", code, *arguments], capture_output=True, text=True)
    assert done.returncode == 1 and not any(tmp_path.iterdir())
    assert re.fullmatch("error: .*the disk has room.\n", done.stderr)


def test_the_service_in_the_docs(fitted, exported, python):
    page = (Path(__file__).parents[2] / "docs/shipping.md").read_text("utf-8")
    service = re.search("```py\n(.*?)```", page, re.DOTALL)[1].replace("8000", "0")
    once = "print(server.server_port, flush=True); server.handle_request()"
    service = re.sub(r"(make_server\(.*\))\.serve_forever\(\)", rf"server = \1; {once}", service)
    with subprocess.Popen([*python, "-c", service], cwd=exported, stdout=subprocess.PIPE) as server:
        connection = http.client.HTTPConnection("127.0.0.1", int(server.stdout.readline()))
        connection.request("POST", "/", json.dumps(TEXTS))
        assert_same_answers(fitted, json.load(connection.getresponse()), TEXTS, rate=0.3)


def test_pairs_with_short_and_long_sides(tiny_bert, python, tmp_path):
    model = Classifier("fast", encoder=tiny_bert).fit(np.c_[TEXTS, TEXTS[::-1]], [1, 2] * 6)
    new = [*zip(NEW, NEW[::-1], strict=True), NEW[-2:], NEW[:-3:-1], ("", "")]
    model.export(tmp_path)
    assert_same_answers(model, exports.answers(python, tmp_path, new), new)


def test_long_texts_with_several_labels(tiny_bert, python, tmp_path):
    texts, labels = [f"{text} " * 9 + TEXTS[0] for text in TEXTS], [["a"], ["a", "b"], []] * 4
    model, new = Classifier("fast", encoder=tiny_bert).fit(texts, labels), [*NEW, *texts[:3]]
    assert len(model._ensemble.members[0].reader.parts) == 3
    model.export(tmp_path)
    assert_same_answers(model, exports.answers(python, tmp_path, new), new)


def test_int8_reports_what_the_shipped_files_give(python, tmp_path, capsys):
    folder, out = Path(__file__).with_name("format_1"), tmp_path / "out"
    (file := tmp_path / "texts.txt").write_text("\n".join(tiny.SENTENCES))
    semix.main(["export", str(folder), "--out", str(out), "--int8", "--texts", str(file)])
    found, model = exports.answers(python, out, tiny.SENTENCES), Classifier.load(folder)
    probabilities = [list(answer["probabilities"].values()) for answer in found]
    assert 1e-4 < np.abs(probabilities - model.predict_proba(tiny.SENTENCES)).max() < 0.05
    labels = np.array([answer["label"] for answer in found], object)
    agreement = np.mean(labels == model.predict(tiny.SENTENCES))
    printed = re.search(r"on (\S+)% of 60 of your texts", capsys.readouterr().out)
    # Another order gives other batches, and so other rounding.
    assert float(printed[1]) == pytest.approx(100 * agreement, abs=5)
    assert not any(answer["abstain"] for answer in found)  # Format 1 kept nothing to go by.


def test_nothing_is_replaced_unasked(fitted, exported, tmp_path):
    with pytest.raises(ValueError, match="holds an export already"):
        fitted.export(exported)
    fitted.save(tmp_path)
    with pytest.raises(ValueError, match="which is not part of an export"):
        fitted.export(tmp_path, overwrite=True)
    with pytest.raises(ValueError, match="which is not part of a model"):
        fitted.save(exported, overwrite=True)
    with pytest.raises(ValueError, match=r"is an export.*predict\.py"):
        Classifier.load(exported)


@pytest.mark.full
def test_accurate_on_real_encoders(python, tmp_path):
    model = Classifier().fit(TEXTS, [1, 2] * 6)
    model.export(tmp_path)
    assert_same_answers(model, exports.answers(python, tmp_path, NEW), NEW)
