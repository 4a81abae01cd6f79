"""The contenders of each row of the speed benchmark, and how one of them is run."""

import dataclasses
import json
import random
import sys
from pathlib import Path
from typing import Any

from benchmarks.processes import SEMIX, measure, module

_MINILM = "sentence-transformers/all-MiniLM-L6-v2"
_SEEDS = (0, 1, 2, 3, 4)
_UNSCORED = {"data.eval_limit": 1}
# Each has a packaged config, and the fields that are changed.
_TRAININGS = {
    "rte": ("rte", {}),
    "sst2": ("sst2", _UNSCORED),
    "plain": ("rte", _UNSCORED | {"method": "none", "stage2.updates": 7}),
    "cnn": ("guo_trec", _UNSCORED | {"stage2.updates": 600, "measure_every": 600}),
}
_STUDENTS = {"distilled": (), "deep": ("--layers", 12)}
_ONNX_FILES = {"float32": "onnx/model.onnx", "int8": "onnx/model_quantized.onnx"}


def _minilm(precision: str) -> list[str]:
    """Returns the files of a published conversion of all-MiniLM-L6-v2."""
    from huggingface_hub import hf_hub_download

    names = _ONNX_FILES[precision], "tokenizer.json"
    return [hf_hub_download("Xenova/all-MiniLM-L6-v2", name) for name in names]


@dataclasses.dataclass(frozen=True)
class Track:
    """Figures are kept in `folder`, so a benchmark that was stopped goes on."""

    folder: Path
    data: Path

    def cold(self, training: str) -> dict[str, Any]:
        """Compiles all that five seeds need, which also warms the cache for the rounds."""
        return self._engine(f"{training}-cold", training, _SEEDS[:1], _SEEDS, "brief")

    def train(self, training: str, peer: str, number: int) -> tuple[dict, dict]:
        """Returns our figures and those of a peer, such as `bert padded`."""
        self.cold(training)
        name, seeds = f"{training}-{number}", (number % len(_SEEDS),)
        ours = self._engine(name, training, seeds, seeds)
        program, *variant = peer.split()
        job = self.folder / f"{name}.json"
        return ours, self._program(f"{name}-{peer}", f"peers.{program}", job, *variant)

    def fit(self, number: int) -> tuple[dict, dict]:
        """Returns our figures for a whole process, and SetFit's for its training."""
        self._fit("fit-cold")
        peer = "peers.contrastive", _MINILM, self._few("trec", "label_coarse")
        return self._fit(f"fit-{number}"), self._program(f"fit-{number}-peer", *peer)

    def predict(self, job: str, number: int) -> tuple[dict, dict]:
        """Returns both sides' figures for the whole process, on one text or on many."""
        self._fit("fit-cold")
        texts = self._texts(1 if job == "one" else 4000)
        command: tuple = *SEMIX, "predict", self.folder / "model"
        if job in _STUDENTS:
            command = sys.executable, self._student(job) / "predict.py"
        self._run(f"{job}-cold", *command, stdin=self._texts(1))
        precision = "int8" if job in _STUDENTS else "float32"
        peer = sys.executable, Path(__file__).parent / "peers/runtime.py", *_minilm(precision)
        ours = self._run(f"{job}-{number}", *command, stdin=texts)
        return ours, self._run(f"{job}-{number}-peer", *peer, stdin=texts)

    def _fit(self, name: str) -> dict[str, Any]:
        flags = "--preset", "fast", "--encoder", _MINILM, "--overwrite"
        few = self._few("trec", "label_coarse")
        return self._run(name, *SEMIX, "fit", few, *flags, "--out", self.folder / "model")

    def _student(self, job: str) -> Path:
        """Distils `accurate`, and returns the folder of the export."""
        teacher, student, shipped = (self.folder / n for n in ("teacher", job, f"{job}-int8"))
        few, texts = self._few("subj", "label"), self._texts(2000, first=4000)
        for out, command in {
            teacher: ("fit", few, "--unlabelled", texts),
            student: ("distill", teacher, texts, *_STUDENTS[job]),
            shipped: ("export", student, "--int8"),
        }.items():
            if not shipped.exists() and not out.exists():
                measure(*SEMIX, *command, "--out", out)
        return shipped

    def _few(self, task: str, column: str) -> Path:
        """Ten rows of each class."""
        rows, path = self._rows(task), self.folder / f"few-{task}.jsonl"
        with path.open("w") as file:
            for label in sorted({row[column] for row in rows}):
                for row in [row for row in rows if row[column] == label][:10]:
                    print(json.dumps({"text": row["text"], "label": label}), file=file)
        return path

    def _texts(self, count: int, first: int = 0) -> Path:
        path, rows = self.folder / f"texts-{count}.txt", self._rows("subj")[first:][:count]
        path.write_text("".join(row["text"] + "\n" for row in rows), "utf-8")
        return path

    def _rows(self, task: str) -> list[dict]:
        rows = list(map(json.loads, (self.data / task / "train.jsonl").read_bytes().splitlines()))
        random.Random(0).shuffle(rows)
        return rows

    def _engine(self, name: str, training: str, seeds: tuple, of: tuple, *brief: str) -> dict:
        """Trains some seeds of a run."""
        config, fields = _TRAININGS[training]
        fields = {"data.dir": str(self.data), "seeds": of, **fields}
        return self._program(name, "engine", config, seeds, fields, *brief)

    def _program(self, name: str, program: str, *arguments: object) -> dict[str, Any]:
        out = self.folder / f"{name}.json"
        return self._run(name, *module(f"benchmarks.{program}"), out, *arguments)

    def _run(self, name: str, *command: object, stdin: Path | None = None) -> dict[str, Any]:
        """What a program says of itself replaces the figures of its whole process."""
        kept, said = (self.folder / f"{name}{suffix}" for suffix in (".figures", ".json"))
        if not kept.exists():
            cache = self.folder / f"compiled-{name.partition('-')[0]}"  # Each job starts cold.
            figures = measure(*command, stdin=stdin, JAX_COMPILATION_CACHE_DIR=cache)
            figures |= json.loads(said.read_bytes())["figures"] if said.exists() else {}
            kept.write_text(json.dumps(figures))
            print(f"{name}: {figures['seconds']:.4g} s", flush=True)
        return json.loads(kept.read_bytes())
