"""The five seeds' training and evaluation, beside the same job in tuned PyTorch."""

import importlib.util
import json
from collections.abc import Iterator

from benchmarks.accelerator import experiment
from benchmarks.accelerator.bench import Bench, Finding

_AIM = 10  # For the speed-up of training. Missing it fails nothing.


def run(bench: Bench) -> Iterator[Finding]:
    """Our cold figures are those of the experiment, which also filled the compile cache."""
    job, peers = bench.scratch / "job.json", bench.scratch / "peer.json"
    runs = experiment.results(bench.scratch / experiment.WHOLE)
    cold = {name: sum(run[name] for run in runs) for name in ("train_seconds", "eval_seconds")}
    yield "cold", cold

    seeds = [run["seed"] for run in runs]
    bench.run("engine", "-m", "benchmarks.engine", job, "rte", seeds, bench.rte)
    warm = json.loads(job.read_bytes())["figures"]
    yield "warm", warm | {"utilisation": warm["rate"] / warm["matmul"]}

    if not importlib.util.find_spec("torch"):
        yield "pytorch", {"skipped": "PyTorch is not installed."}
        return
    bench.run("pytorch", "-m", "benchmarks.peers.bert", peers, job)
    yield "pytorch", (peer := json.loads(peers.read_bytes())["figures"])
    if peer["device"] == "cpu" and not bench.is_small:
        yield "speed-up", {"skipped": "PyTorch cannot use the accelerator."}
        return
    ratios = {
        "training, cold": (peer["warm_up_seconds"] + peer["seconds"]) / cold["train_seconds"],
        "training, warm": peer["seconds"] / warm["seconds"],
        "steps alone": peer["step_seconds"] / warm["step_seconds"],
        "evaluation, cold": peer["eval_seconds"] / cold["eval_seconds"],
        "evaluation, warm": peer["eval_seconds"] / warm["eval_seconds"],
    }
    yield "speed-up", ratios | {"aim": _AIM}
