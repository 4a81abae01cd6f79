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
    bench.run("engine", "-m", "benchmarks.engine", job, "rte", list(range(5)), bench.rte)
    warm = json.loads(job.read_bytes())["figures"]
    yield "ours, warm", warm | {"utilisation": warm["rate"] / warm["matmul"]}

    if not importlib.util.find_spec("torch"):
        yield "pytorch", {"skipped": "PyTorch is not installed."}
        return
    bench.run("pytorch", "-m", "benchmarks.peers.bert", peers, job)
    yield "pytorch", (peer := json.loads(peers.read_bytes())["figures"])
    if peer["device"] == "cpu" and not bench.is_small:
        yield "speed-up", {"skipped": "PyTorch cannot use the accelerator."}
        return
    ratios = {
        "training": peer["seconds"] / warm["seconds"],
        "steps alone": peer["step_seconds"] / warm["step_seconds"],
        "evaluation": peer["eval_seconds"] / warm["eval_seconds"],
    }
    yield "speed-up, warm", ratios | {"aim": _AIM}

    runs = experiment.results(bench.scratch / experiment.WHOLE)
    training, evaluating = (
        sum(run[f"{kind}_seconds"] for run in runs) for kind in ("train", "eval")
    )
    ratios = {
        "training": (peer["warm_up_seconds"] + peer["seconds"]) / training,
        "evaluation": peer["eval_seconds"] / evaluating,
    }
    yield "speed-up, cold", ratios
