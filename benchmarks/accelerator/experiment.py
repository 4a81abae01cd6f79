"""The main job: five seeds of `configs/rte.py`, whole, and again with a kill and a resume."""

import json
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchmarks.accelerator.bench import Bench, Command, Finding

WHOLE = "whole"
"""The workdir of the first run, which starts with nothing compiled."""


def check(bench: Bench) -> Iterator[Finding]:
    def start(name: str, workdir: Path, *flags: str) -> Command:
        fields = (f"--config.{field}={value}" for field, value in bench.rte.items())
        program = "-m", "semix_jax.main", "--config=configs/rte.py"
        return bench.start(name, *program, f"--workdir={workdir}", *fields, *flags)

    whole, stopped = bench.scratch / WHOLE, bench.scratch / "stopped"
    seconds, runs = start("whole", whole).wait().seconds, results(whole)
    yield "five seeds, cold", {"passed": len(runs) == 5, "process_seconds": seconds, "runs": runs}

    killed = start("killed", stopped, "--config.checkpoint_seconds=0")
    killed.wait_for(stopped / "checkpoints/1")
    killed.kill()
    resumed = start("resumed", stopped).wait()
    gap = float(np.abs(_probabilities(stopped) - _probabilities(whole)).max())
    went_on = "Going on after update" in resumed.log
    figures = {"from_checkpoint": went_on, "gap": gap, "process_seconds": resumed.seconds}
    yield "kill and resume", {"passed": went_on and gap == 0, **figures}


def results(workdir: Path) -> list[dict]:
    return json.loads((workdir / "results.json").read_bytes())["runs"]


def _probabilities(workdir: Path) -> np.ndarray:
    files = sorted(workdir.glob("seed_*/predictions.jsonl"))
    lines = (json.loads(line) for file in files for line in file.read_bytes().splitlines())
    return np.array([list(line["probabilities"].values()) for line in lines])
