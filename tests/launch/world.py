"""A checkout, a stub cloud and a stub cluster in a temporary folder."""

import contextlib
import json
import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

LAUNCH = Path(__file__).parents[2] / "launch"
STUBS = Path(__file__).parent / "stubs"
RESOURCES = ("nodes", "requests", "instances", "groups", "templates", "policies")
# All that the scripts and stubs may call, so that no real gcloud, curl or uv can be reached.
TOOLS = """bash cat cksum cmp cp cut date dirname env flock git grep id ln ls mkdir mktemp mv nohup
rm sed setsid sh tail tar tee touch tr true xargs"""
AWKWARD = [
    "--config=mine.py",
    "--config.seeds=(0, 1)",
    "two  spaces ",
    'it\'s "quoted"',
    "$(touch expanded) `touch expanded` $HOME; &",
    "line\nbreak's\n",
    "",
    "~",
    "*",
    "back\\slash\\",
    "%s !! {a,b} #",
    "naïve 文\t",
    os.fsdecode(b"\xff\x01"),
    "--help",
    "--",
]


def wait_for(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline, "Timed out."
        time.sleep(0.01)


class World:
    def __init__(self, root):
        self.root = root
        self.checkout = root / "my checkout"
        self.processes = []
        for folder in (*RESOURCES, "hosts", "faults", "jobs", "bin", "tmp"):
            (root / folder).mkdir()
        for file in ("calls", "replies", "starts", "installs", "ending"):
            (root / file).touch()
        for tool in TOOLS.split():
            (root / "bin" / tool).symlink_to(shutil.which(tool))
        (root / "bin/python").symlink_to(Path(sys.executable).resolve())
        self.env = {
            "PATH": f"{STUBS}:{root / 'bin'}",
            "WORLD": str(root),
            "HOME": str(root),
            "TMPDIR": str(root / "tmp"),
            "LC_ALL": "C.UTF-8",
            "CLOUDSDK_COMPUTE_ZONE": "us-east5-b",
        }
        shutil.copytree(LAUNCH, self.checkout / "launch")
        (self.checkout / "semix_jax").mkdir()
        (self.checkout / "semix_jax/__init__.py").touch()
        for module in ("main", "__main__"):
            shutil.copy(STUBS / "program.py", self.checkout / f"semix_jax/{module}.py")
        (self.checkout / "mine.py").write_text("first")
        (self.checkout / ".gitignore").write_text("/runs/\n")
        self.git("init", "--template=")

    def git(self, *words):
        subprocess.run(
            ["git", *words], cwd=self.checkout, env=self.env, check=True, capture_output=True
        )

    def spawn(self, command, **env):
        process = subprocess.Popen(
            # Tests that were started in the background would pass on an ignored SIGINT.
            ["env", "--default-signal=INT", *command],
            cwd=self.checkout,
            env=self.env | env,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            errors="surrogateescape",
            start_new_session=True,
        )
        self.processes.append(process)
        return process

    def begin(self, script, *words):
        return self.spawn([f"launch/{script}.sh", *words])

    def finish(self, process, status=0):
        output = process.communicate(timeout=30)[0]
        assert process.returncode == status, output
        return output

    def run(self, script, *words, status=0):
        return self.finish(self.begin(script, *words), status)

    def lines(self, file):
        return (self.root / file).read_text(errors="replace").splitlines()

    def calls(self, text):
        return [line for line in self.lines("calls") if text in line]

    def starts(self, at_least=0):
        wait_for(lambda: len(self.lines("starts")) >= at_least)
        return [json.loads(line) for line in self.lines("starts")]

    def resources(self):
        return [f"{kind}/{p.name}" for kind in RESOURCES for p in (self.root / kind).iterdir()]

    def write(self, file, text):
        """Replaces a file in one step, as the stubs may be reading it."""
        (self.root / "draft").write_text(text)
        (self.root / "draft").replace(self.root / file)

    def fault(self, kind, times=1):
        self.write(f"faults/{kind}", "x\n" * times)

    def end_with(self, status):
        self.write("ending", str(status))

    def close(self):
        self.end_with(0)
        for process in self.processes:
            if process.poll() is None:
                with contextlib.suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)
                process.communicate()


@pytest.fixture
def world(tmp_path):
    if not all(map(shutil.which, TOOLS.split())):
        pytest.skip("the stub workers need git and Linux's flock and setsid")
    made = World(tmp_path)
    yield made
    made.close()
