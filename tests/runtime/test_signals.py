"""A signal stops a command at any moment, and leaves the old output and nothing else."""

import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
# Each is run inside a command that is writing the folder `model`. `send` signals the process.
MOMENTS = {
    "while writing": "send()",
    "in a garbage collector callback": "gc.callbacks.append(send); gc.collect()",
    "in a long library call": (
        "threading.Timer(0.05, send).start(); hashlib.pbkdf2_hmac('sha1', b'', b'', 10**9)"
    ),
    "between the renames": (
        "rename = Path.rename; Path.rename = lambda *paths: (rename(*paths), send())"
    ),
}
PROLOGUE = """
import gc, hashlib, os, signal, sys, tempfile, threading
from pathlib import Path

signal.signal(signal.SIGINT, signal.default_int_handler)  # A background job would ignore it.
signal.signal(signal.SIGHUP, signal.SIG_DFL)
number, sent = int(sys.argv.pop(1)), []
def send(*_):
    if not sent:
        sent.append(True)
        os.kill(os.getpid(), number)
"""
WRITER = """
from semix_jax.cli import process
from semix_jax.runtime import atomic

with process.reporting_faults(), atomic.folder(Path("model")) as folder:
    (folder / "weights").write_text("new")
    tempfile.mkstemp()
    download = open("blobs/abc.incomplete", "wb")
    {moment}
"""


def run(folder, program, number, *arguments):
    return subprocess.run(
        [sys.executable, "-c", PROLOGUE + program, str(int(number)), *arguments],
        cwd=folder,
        env=os.environ | {"PYTHONPATH": str(ROOT), "TMPDIR": str(folder / "tmp")},
        capture_output=True,
        text=True,
        timeout=120,
    )


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


@pytest.fixture
def folder(tmp_path):
    for name in ("model", "tmp", "blobs"):
        (tmp_path / name).mkdir()
    (tmp_path / "model/weights").write_text("old")
    return tmp_path


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
@pytest.mark.parametrize("moment", MOMENTS)
def test_the_old_output_is_all_that_is_left(folder, moment, number):
    before = contents(folder)
    done = run(folder, WRITER.format(moment=MOMENTS[moment]), number)
    assert (done.returncode, done.stderr) == (128 + number, "Stopped.\n")
    assert contents(folder) == before


def test_nohup_is_honoured(folder):
    ignore = "signal.signal(signal.SIGHUP, signal.SIG_IGN)"
    done = run(folder, ignore + WRITER.format(moment="send()"), signal.SIGHUP)
    assert (done.returncode, done.stderr) == (0, "")
    assert (folder / "model/weights").read_text() == "new"
    assert not list(folder.rglob("*.partial"))


@pytest.mark.parametrize("moment", ["while writing", "between the renames"])
def test_the_next_writer_cleans_up_after_sigkill(folder, moment):
    run(folder, WRITER.format(moment=MOMENTS[moment]), signal.SIGKILL)
    assert len(list(folder.rglob("*.partial"))) == 2
    run(folder, WRITER.format(moment="send()"), signal.SIGTERM)
    assert (folder / "model/weights").read_text() == "old"
    assert not list(folder.rglob("*.partial"))


def test_ctrl_c_during_the_first_imports_prints_nothing(folder):
    program = """
sys.addaudithook(lambda event, what: event == "import" and what[0] == "argparse" and send())
from semix_jax.cli import entry
entry.main()
"""
    done = run(folder, program, signal.SIGINT, "--version")
    assert (done.returncode, done.stderr) == (-signal.SIGINT, "")


@pytest.mark.parametrize(
    ("number", "trap"),
    [
        (signal.SIGINT, "gc.callbacks.append(lambda *_: 'jax' in sys.modules and send())"),
        pytest.param(signal.SIGTERM, "os.fsync = send", marks=pytest.mark.full),
    ],
)
def test_fit_keeps_the_old_model(tmp_path, tiny_bert, number, trap):
    (tmp_path / "tmp").mkdir()
    shutil.copytree(ROOT / "tests/classifier/format_1", tmp_path / "model")
    (tmp_path / "a.csv").write_text("text,label\ninvoice,a\ncard,a\nparcel,b\ncourier,b\n")
    before = contents(tmp_path)
    program = f"{trap}\nfrom semix_jax.cli import semix\nsemix.main()"
    flags = "--preset=fast", f"--encoder={tiny_bert}", "--out=model", "--overwrite"
    done = run(tmp_path, program, number, "fit", "a.csv", *flags)
    assert done.returncode == 128 + number, done.stderr
    assert done.stderr.endswith("Stopped.\n") and "Traceback" not in done.stderr
    assert contents(tmp_path) == before
