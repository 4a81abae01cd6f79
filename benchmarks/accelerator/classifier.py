"""`semix fit` and `semix predict` on the device, against the CPU's answers."""

import json
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchmarks import stand_ins
from benchmarks.accelerator.bench import Bench, Command, Finding

_EXAMPLES = 120  # Enough for every layer to be trained, and for the last fold to go on.
_SAME_MODEL = 1e-3  # The largest gap between probabilities.
_OTHER_MODEL = 0.1  # The gap in accuracy. The device trains in bfloat16.


def check(bench: Bench) -> Iterator[Finding]:
    few, texts = bench.scratch / "few.jsonl", bench.scratch / "data/sst2/test.jsonl"
    stand_ins.write_rows(few, "sst2", _EXAMPLES)
    truth = np.array([json.loads(line)["label"] for line in texts.read_bytes().splitlines()])
    model, cpus_model = bench.scratch / "model", bench.scratch / "cpus_model"

    def fit(name: str, out: Path, cpu: bool = False) -> Command:
        flags = "--preset", "fast", "--encoder", bench.scratch / "minilm", "--out", out
        return bench.start(name, "-m", "semix_jax", "fit", few, *flags, cpu=cpu)

    def predict(name: str, folder: Path, cpu: bool = False) -> tuple[np.ndarray, float]:
        done = bench.run(name, "-m", "semix_jax", "predict", folder, texts, cpu=cpu)
        answers = map(json.loads, done.output.splitlines())
        return np.array([list(each["probabilities"].values()) for each in answers]), done.seconds

    on_cpu = fit("fit_cpu", cpus_model, cpu=True)  # Beside the device's, to save time.
    yield "fit", {"rows": _EXAMPLES, "process_seconds": fit("fit", model).wait().seconds}
    found, seconds = predict("predict", model)
    yield "predict", {"rows": len(found), "process_seconds": seconds}

    gap = float(np.abs(found - predict("predict_cpu", model, cpu=True)[0]).max())
    yield "the same model on the CPU", {"passed": gap < _SAME_MODEL, "gap": gap}
    on_cpu.wait()
    theirs, _ = predict("predict_cpus_model", cpus_model, cpu=True)
    device, cpu = (float(np.mean(each.argmax(axis=1) == truth)) for each in (found, theirs))
    accuracies = {"accuracy": device, "cpus_accuracy": cpu}
    yield "a model fitted on the CPU", {"passed": abs(device - cpu) < _OTHER_MODEL, **accuracies}
