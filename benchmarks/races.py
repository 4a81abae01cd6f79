"""The contenders of each row of the speed benchmark, and how one of them is run."""

import dataclasses
import json
import random
from pathlib import Path
from typing import Any

from benchmarks.latency import read_rows
from benchmarks.processes import SEMIX, measure, module

_SEEDS = (0, 1, 2, 3, 4)
_UNSCORED = {"data.eval_limit": 1}
# Each has a packaged config, and the fields that are changed.
_TRAININGS = {
    "rte": ("rte", {}),
    "sst2": ("sst2", _UNSCORED),
    "plain": ("rte", _UNSCORED | {"method": "none", "stage2.updates": 7}),
    "cnn": ("guo_trec", _UNSCORED | {"stage2.updates": 600, "measure_every": 600}),
}


@dataclasses.dataclass(frozen=True)
class Track:
    """Figures are kept in `folder`, so a benchmark that was stopped goes on."""

    folder: Path
    data: Path
    encoder: str
    all_seeds: bool  # Else a round trains the seed of its number.

    def cold(self, training: str) -> dict[str, Any]:
        """Compiles all that five seeds need, which also warms the cache for the rounds."""
        seeds = _SEEDS if self.all_seeds else _SEEDS[:1]
        return self._engine(f"{training}-cold", training, seeds, _SEEDS, "brief")

    def train(self, training: str, peer: str, number: int) -> tuple[dict, dict]:
        """Returns our figures and those of a peer, such as `bert padded`."""
        self.cold(training)
        name, seeds = f"{training}-{number}", _SEEDS if self.all_seeds else (number % len(_SEEDS),)
        ours = self._engine(name, training, seeds, seeds)
        program, *variant = peer.split()
        job = self.folder / f"{name}.json"
        return ours, self._program(f"{name}-{peer}", f"peers.{program}", job, *variant)

    def classify(self, job: str, number: int) -> tuple[dict, dict]:
        """Returns both sides' figures for `fit`, `predict` or `one`."""
        model, few, many = self.folder / "model", self._questions(), self.data / "subj/train.jsonl"
        fit = SEMIX, "fit", few, "--preset", "fast", "--out", model, "--overwrite"
        predict, name = (SEMIX, "predict", model, many), f"{job}-{number}"
        self._run("fit-cold", *fit)
        if job == "one":
            ours = self._program(name, "latency", model, many)
        else:
            command = {"fit": fit, "predict": predict}[job]
            self._run(f"{job}-cold", *command)
            ours = self._run(name, *command)
        file = few if job == "fit" else many
        return ours, self._program(f"{name}-peer", "peers.sentences", job, file)

    def _questions(self) -> Path:
        """Ten of each of TREC's six classes."""
        rows, path = read_rows(self.data / "trec/train.jsonl"), self.folder / "questions.jsonl"
        random.Random(0).shuffle(rows)
        with path.open("w") as file:
            for label in range(6):
                for row in [row for row in rows if row["label_coarse"] == label][:10]:
                    print(json.dumps({"text": row["text"], "label": label}), file=file)
        return path

    def _engine(self, name: str, training: str, seeds: tuple, of: tuple, *brief: str) -> dict:
        """Trains some seeds of a run."""
        config, fields = _TRAININGS[training]
        fields = {"data.dir": str(self.data), "seeds": of, **fields}
        fields |= {} if training == "cnn" else {"encoder": self.encoder}
        return self._program(name, "engine", config, seeds, fields, *brief)

    def _program(self, name: str, program: str, *arguments: object) -> dict[str, Any]:
        out = self.folder / f"{name}.json"
        return self._run(name, *module(f"benchmarks.{program}"), out, *arguments)

    def _run(self, name: str, *command: object) -> dict[str, Any]:
        """What a program says of itself replaces the figures of its whole process."""
        kept, said = (self.folder / f"{name}{suffix}" for suffix in (".figures", ".json"))
        if not kept.exists():
            cache = self.folder / f"compiled-{name.partition('-')[0]}"  # Each job starts cold.
            figures = measure(*command, JAX_COMPILATION_CACHE_DIR=cache)
            figures |= json.loads(said.read_bytes())["figures"] if said.exists() else {}
            kept.write_text(json.dumps(figures))
            print(f"{name}: {figures['seconds']:.4g} s", flush=True)
        return json.loads(kept.read_bytes())
