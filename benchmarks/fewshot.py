"""Accuracy and calibration of the presets on fixed few-shot splits.

    python -m benchmarks.fewshot FOLDER [--lines FILE] [--only VARIANT ...] [--tasks TASK ...]
                                        [--splits N]

`FOLDER/TASK/` holds `train_0.jsonl` to `train_4.jsonl` and `eval.jsonl`. Each fit adds a line to
FILE, and is skipped when the command runs again.
"""

import argparse
import json
import time
from pathlib import Path
from typing import Any

import jax
import numpy as np

from benchmarks import trust
from semix_jax.classifier import features, fit
from semix_jax.classifier.model import Ensemble, Member
from semix_jax.classifier.presets import PRESETS, Preset, Settings, View
from semix_jax.cli import process
from semix_jax.data import tables
from semix_jax.data.examples import Examples
from semix_jax.data.labels import Row, Text
from semix_jax.data.passages import Passages
from semix_jax.encoders.upper import CachedLayers, UpperLayers
from semix_jax.inference import Embedder, cache_lower_layers
from semix_jax.results import evaluation
from semix_jax.runtime import atomic
from semix_jax.runtime.devices import data_mesh
from semix_jax.targets import Prediction

SINGLES = "sst2 rotten_tomatoes subj amazon_counterfactual trec ag_news sst1 banking77".split()  # noqa: SIM905
PAIRS = ["rte", "mrpc", "cb"]
SCORES = ("accuracy", "macro_f1", "ece")
# Each has its settings, tasks and number of splits.
VARIANTS = {
    "accurate": (Settings("accurate"), SINGLES + PAIRS, 3),
    "fast": (Settings("fast"), SINGLES + PAIRS, 5),
    "frozen": (Settings("frozen"), SINGLES, 2),
    "plain": (Settings("fast", method="none"), SINGLES, 2),
    "tmix": (Settings("fast", method="tmix"), SINGLES, 2),
}


class Scorer:
    """Gives `Ensemble.read`, but runs frozen layers once for all fits of a task."""

    def __init__(self, texts: list[Text]):
        self._texts = texts
        self._kept: dict[Any, Any] = {}

    def __call__(self, ensemble: Ensemble, train: list[Row]) -> tuple[Prediction, list[np.ndarray]]:
        settings, examples = ensemble.settings, fit.training_set(train)[0]
        views = features.open_views(features.choose_views(settings, examples), examples, settings)
        vectors = [
            self._read(view, member)
            for (view, _), member in zip(views, ensemble.members, strict=True)
        ]
        return ensemble.predict(vectors), [own[:, 0] for own in vectors]

    def _read(self, view: View, member: Member) -> np.ndarray:
        passages = Passages.of(member.origin.tokenizer, self._texts, member.parts)
        encoder, tokens, mesh = member.encoder, passages.tokens, data_mesh()
        if not view.layers:
            if view not in self._kept:
                self._kept[view] = Embedder(encoder, mesh)(tokens)
            return passages.pool(self._kept[view])
        start = max(encoder.depth - view.layers, 0)
        if view not in self._kept:
            self._kept[view] = cache_lower_layers(encoder, tokens, start, mesh, None)
        states, tokens = self._kept[view]
        return passages.pool(
            Embedder(UpperLayers(encoder, start, CachedLayers(states)), mesh)(tokens)
        )


def run_task(folder: Path, wanted: list[tuple[str, int]], lines: list[dict], path: Path) -> None:
    rows = tables.read(folder / "eval.jsonl", tables.Hints()).rows
    scorer = Scorer([row.text for row in rows])
    for variant, split in wanted:
        training = tables.read(folder / f"train_{split}.jsonl", tables.Hints()).rows
        started = time.perf_counter()
        ensemble = fit.fit(training, VARIANTS[variant][0])
        seconds = round(time.perf_counter() - started, 1)
        truth = Examples.of(rows, ensemble.target, str(folder)).targets
        prediction, vectors = scorer(ensemble, training)
        report = evaluation.report(ensemble.target, truth, prediction)
        scores = {name: report[name] for name in SCORES} | trust.figures(
            ensemble, prediction, vectors, truth
        )
        line = {"variant": variant, "task": folder.name, "split": split, "fit_seconds": seconds}
        lines.append(line | {name: round(score, 4) for name, score in scores.items()})
        atomic.write_text(path, atomic.json_lines(lines))
        print(json.dumps(lines[-1]), flush=True)
    jax.clear_caches()  # Another task has other shapes.


def table(lines: list[dict], columns: dict[str, tuple[str, int]], tasks: list[str]) -> str:
    """Each column is a variant's accuracy and macro-F1, over its first splits."""
    cells = np.full((len(tasks), len(columns), 2), np.nan)
    for row, task in enumerate(tasks):
        for column, (variant, splits) in enumerate(columns.values()):
            own = [line for line in lines if (line["variant"], line["task"]) == (variant, task)]
            found = [[line[name] for name in SCORES[:2]] for line in own if line["split"] < splits]
            if len(found) == splits:
                cells[row, column] = 100 * np.mean(found, axis=0)
    rows = [["Task", *columns], ["---", *["--:"] * len(columns)]]
    for task, scores in zip([*tasks, "**Mean**"], [*cells, cells.mean(axis=0)], strict=True):
        rows.append([task, *(f"{accuracy:.1f} ({f1:.1f})" for accuracy, f1 in scores)])
    return "".join(f"| {' | '.join(row)} |\n" for row in rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--lines", type=Path, default=Path("runs/fewshot.jsonl"))
    parser.add_argument("--only", nargs="+", choices=VARIANTS, default=list(VARIANTS))
    parser.add_argument("--tasks", nargs="+", choices=SINGLES + PAIRS, default=SINGLES + PAIRS)
    parser.add_argument("--splits", type=int, default=5, help="use at most so many")
    arguments = parser.parse_args()
    process.prepare()
    PRESETS["frozen"] = Preset((View(PRESETS["fast"].singles[0].model),), ())

    path = arguments.lines
    lines = list(map(json.loads, path.read_text().splitlines())) if path.exists() else []
    done = {(line["variant"], line["task"], line["split"]) for line in lines}
    for task in arguments.tasks:
        wanted = [
            (variant, split)
            for variant, (_, tasks, splits) in VARIANTS.items()
            for split in range(min(splits, arguments.splits))
            if variant in arguments.only and task in tasks and (variant, task, split) not in done
        ]
        run_task(arguments.folder / task, wanted, lines, path)

    presets = {name: (name, VARIANTS[name][2]) for name in ("accurate", "fast")}
    ablation = {name: (name, 2) for name in ("frozen", "plain", "tmix")} | {"tmix+se": ("fast", 2)}
    for columns, tasks in ((presets, SINGLES + PAIRS), (presets, SINGLES), (ablation, SINGLES)):
        print(table(lines, columns, tasks))
    for preset in presets:
        print(preset, trust.table([line for line in lines if line["variant"] == preset]), sep="\n")


if __name__ == "__main__":
    main()
