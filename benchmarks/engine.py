"""Our side of a training race. It writes its figures, and the same job for the peer.

python -m benchmarks.engine OUT.json CONFIG SEEDS FIELDS [brief]
"""

import ast
import itertools
import json
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from unittest import mock

import jax
import numpy as np

from benchmarks import operations
from semix_jax.cli import process
from semix_jax.config import files as config_files
from semix_jax.data import tasks
from semix_jax.data.tokenization.tokens import Corpus
from semix_jax.experiment.setup import Setup
from semix_jax.experiment.trial import Trial
from semix_jax.mixers.tmix import TMix
from semix_jax.results.workdir import Workdir
from semix_jax.runtime.devices import data_mesh, memory_of
from semix_jax.training import loop
from semix_jax.training.checkpoints import CheckpointTrigger


class Watch:
    """Stands in for the training loop, to note each update and time a matmul in each report."""

    def __init__(self, dtype: str, brief: bool):
        self._train = loop.train
        self._reports = 1 if brief else None  # One is enough to compile a stage.
        self.draws: list[list[tuple[float, int]]] = []  # Each seed's shares and layers.
        self.group = self.draws  # Those of the seeds now in training.
        self.matmul, self.matmul_seconds = operations.Matmul(dtype), 0.0
        self.step_seconds = self.operations = 0.0
        self._spans: list[tuple[float, float]] = []
        jax.monitoring.register_event_time_span_listener(self._note_span)

    def train(self, state: Any, step: Any, batches: Any, *args: Any, **options: Any) -> Iterator:
        spec = getattr(state.module.model.encoder, "spec", None)
        mixes = isinstance(step.loss.mixer, TMix)

        def noted(inputs: Any) -> Any:
            for draws, own in zip(self.group, step.group.split(inputs), strict=False):
                self.operations += operations.useful(spec, own, mixes) if spec else 0
                mixtures = own.batch.mixtures
                draws += [(float(mixtures.shares[0]), int(mixtures.layer))] * mixes
            return inputs

        reports = self._train(state, step, map(noted, batches), *args, **options)
        for report in itertools.islice(reports, self._reports):
            self.step_seconds += report.seconds - self.compile_seconds(time.time() - report.seconds)
            self.matmul_seconds += self.matmul.sample() if spec else 0
            yield report

    def compile_seconds(self, since: float = 0.0) -> float:
        """The time in which anything was traced, lowered, compiled or read from the cache."""
        total = 0.0
        for start, end in sorted(self._spans):
            total, since = total + max(end - max(start, since), 0), max(since, end)
        return total

    def _note_span(self, event: str, start: float, end: float, **_: Any) -> None:
        if event.startswith("/jax/core/compile/"):
            self._spans.append((start, end))


def main(out: str, name: str, seeds: str, fields: str, brief: str = "") -> None:
    process.prepare()
    config = config_files.load(config_files.CONFIGS / f"{name}.py")
    config.update_from_flattened_dict(ast.literal_eval(fields))
    mesh, task = data_mesh(), tasks.load(config)
    setup = Setup.of(config, task, mesh)
    started = time.perf_counter()
    group = setup.choose_group(memory_of(mesh))
    sizing_seconds, chosen = time.perf_counter() - started, ast.literal_eval(seeds)

    watch = Watch("float32" if jax.default_backend() == "cpu" else "bfloat16", bool(brief))
    with tempfile.TemporaryDirectory() as folder, mock.patch.object(loop, "train", watch.train):
        workdir = Workdir(folder, config, task.fingerprint())
        with workdir.claim():
            for first in range(0, len(chosen), group.size):
                watch.draws += [[] for _ in chosen[first : first + group.size]]
                watch.group = watch.draws[first:]
                Trial(
                    setup, chosen[first:][: group.size], group, workdir, CheckpointTrigger(np.inf)
                ).run()
    runs = workdir.finished.values()

    training = sum(run["train_seconds"] for run in runs) + sizing_seconds
    figures = {
        "device": f"{mesh.size} x {jax.devices()[0].device_kind}",
        "accuracy": float(np.mean([run["accuracy"] for run in runs])),
        "seconds": training - watch.matmul_seconds,
        "eval_seconds": sum(run["eval_seconds"] for run in runs),
        "step_seconds": watch.step_seconds,
        "compile_seconds": watch.compile_seconds(),
    }
    if watch.operations:
        figures |= {"rate": watch.operations / watch.step_seconds, "matmul": watch.matmul.rate}
    if stats := jax.local_devices()[0].memory_stats():
        figures["gigabytes"] = stats["peak_bytes_in_use"] / 1e9
    Path(out).write_text(json.dumps({"figures": figures, "job": _job(setup, chosen, watch)}))


def _job(setup: Setup, seeds: list[int], watch: Watch) -> dict[str, Any]:
    def rows(corpus: Corpus) -> dict[str, list]:
        columns = {key: [text[key].tolist() for text in corpus.tokens] for key in ("id", "segment")}
        return columns | {"labels": corpus.strata.tolist()}

    samples = [setup.corpus(setup.samples[seed][0].train) for seed in seeds]
    schedules = [stage.schedule_for(samples[0]) for stage in setup.recipe.stages]
    return {
        "encoder": setup.config.encoder,
        "vocabulary": setup.recipe.backbone.tokenizer.get_vocab_size(),
        "batch_size": setup.config.batch_size,
        "weight_decay": setup.config.weight_decay,
        "rates": [
            [each.rates(at).learning_rate for at in range(each.updates)] for each in schedules
        ],
        "samples": list(map(rows, samples)),
        "draws": watch.draws,
        "evaluation": rows(setup.corpus(setup.task.scorable.take(setup.rows))),
    }


if __name__ == "__main__":
    main(*sys.argv[1:])
