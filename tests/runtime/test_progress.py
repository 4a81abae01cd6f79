import io
import subprocess
import sys
from pathlib import Path

import pytest

from semix_jax.runtime import progress

LIBRARIES = """
from semix_jax.cli import process
process.prepare()

import datasets, huggingface_hub.utils, transformers.utils.logging
for library in (datasets.utils, huggingface_hub.utils, transformers.utils.logging):
    list(library.tqdm(range(3)))
"""


class Terminal(io.StringIO):
    def isatty(self):
        return True


def work():
    with progress.bar("stage 1", 2, "update") as bar:
        bar.update()


@pytest.mark.parametrize(("stream", "is_drawn"), [(Terminal, True), (io.StringIO, False)])
def test_only_a_terminal_gets_a_bar(monkeypatch, caplog, stream, is_drawn):
    monkeypatch.setattr(sys, "stderr", stream())
    with caplog.at_level("INFO", "semix_jax"):
        work()
    assert ("stage 1:   0%|" in sys.stderr.getvalue()) == bool(sys.stderr.getvalue()) == is_drawn
    assert not caplog.messages


def test_long_work_is_logged_in_plain_lines(monkeypatch, capsys, caplog):
    monkeypatch.setattr(progress, "SECONDS_BETWEEN_LINES", 1e-9)
    with caplog.at_level("INFO", "semix_jax"):
        work()
    assert caplog.messages[-1] == "stage 1: 1 of 2 updates, 00:00 left"
    assert capsys.readouterr().err == ""


def test_the_libraries_draw_no_bars_in_a_log():
    command, root = [sys.executable, "-c", LIBRARIES], Path(__file__).parents[2]
    done = subprocess.run(command, cwd=root, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
