"""`semix fit` and `semix predict` on the device, against the CPU's answers."""

import json
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchmarks import stand_ins
from benchmarks.accelerator.bench import Bench, Command, Finding

# Few rows train the top layers with TMix + SE. Many train every layer, and the last fold goes on.
_FEW, _MANY = 24, 120
_SAME_MODEL = 1e-3  # The largest gap between probabilities.
_OTHER_MODEL = 0.1  # The gap in accuracy. The device trains in bfloat16.


def check(bench: Bench) -> Iterator[Finding]:
    texts = bench.scratch / "data/sst2/test.jsonl"
    truth = np.array([json.loads(line)["label"] for line in texts.read_bytes().splitlines()])

    def fit(name: str, rows: int, preset: str, cpu: bool = False) -> Command:
        stand_ins.write_rows(path := bench.scratch / f"{name}.jsonl", "sst2", rows)
        flags = "--preset", preset, "--encoder", bench.scratch / "minilm", "--out", folder(name)
        return bench.start(f"fit_{name}", "-m", "semix_jax", "fit", path, *flags, cpu=cpu)

    def folder(name: str) -> Path:
        return bench.scratch / f"model_{name}"

    def predict(name: str, cpu: bool = False) -> np.ndarray:
        command = "-m", "semix_jax", "predict", folder(name), texts
        lines = bench.run(f"predict_{name}{'_cpu' * cpu}", *command, cpu=cpu).output.splitlines()
        return np.array([list(json.loads(line)["probabilities"].values()) for line in lines])

    # All three at once, since nothing here is timed.
    default, deep = fit("default", _FEW, "accurate"), fit("deep", _MANY, "fast")
    on_cpu = fit("cpu", _MANY, "fast", cpu=True)
    default.wait()
    exits = json.loads((folder("default") / "classifier.json").read_bytes())["exits"]
    gap = float(np.abs(predict("default") - predict("default", cpu=True)).max())
    is_sound = bool(exits) and gap < _SAME_MODEL
    yield "a cascade, read on the CPU too", {"passed": is_sound, "exits": len(exits), "gap": gap}

    deep.wait()
    on_cpu.wait()
    device, cpu = (
        float(np.mean(predict(name, cpu=True).argmax(axis=1) == truth)) for name in ("deep", "cpu")
    )
    figures = {"passed": abs(device - cpu) < _OTHER_MODEL, "accuracy": device, "cpus_accuracy": cpu}
    yield "every layer, fitted on the CPU too", figures
