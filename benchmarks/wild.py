"""A preset's scores on tasks with several labels a text, other languages or long texts.

    python -m benchmarks.wild FOLDER TASK ... [--preset P] [--splits N] [--rows N] [--lines FILE]

`FOLDER/TASK/` holds `train_0.jsonl` to `train_2.jsonl` and `eval.jsonl`. Each fit adds a line to
FILE, and is skipped when the command runs again.
"""

import argparse
import json
from pathlib import Path

import numpy as np

from benchmarks.fewshot import Scorer
from semix_jax.classifier import fit
from semix_jax.classifier.presets import DEFAULT_PRESET, PRESETS, Settings
from semix_jax.cli import process
from semix_jax.data import tables
from semix_jax.data.examples import Examples
from semix_jax.results import evaluation
from semix_jax.runtime import atomic


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("tasks", nargs="+")
    parser.add_argument("--preset", choices=PRESETS, default=DEFAULT_PRESET)
    parser.add_argument("--splits", type=int, default=3)
    parser.add_argument("--rows", type=int, help="score only the first evaluation rows")
    parser.add_argument("--lines", type=Path, default=Path("runs/wild.jsonl"))
    arguments = parser.parse_args()
    process.prepare()

    path = arguments.lines
    lines = list(map(json.loads, path.read_text().splitlines())) if path.exists() else []
    for task in arguments.tasks:
        folder, run = arguments.folder / task, [task, arguments.preset, arguments.rows]
        splits = [
            tables.read(folder / f"train_{n}.jsonl", tables.Hints()).rows
            for n in range(arguments.splits)
        ]
        hints = tables.Hints(multi_label=isinstance(splits[0][0].label, tuple))
        rows = tables.read(folder / "eval.jsonl", hints).rows[: arguments.rows]
        scorer = Scorer([row.text for row in rows])
        for split, train in enumerate(splits):
            if any((line["run"], line["split"]) == (run, split) for line in lines):
                continue
            ensemble = fit.fit(train, Settings(arguments.preset))
            truth = Examples.of(rows, ensemble.target, str(folder)).targets
            report = evaluation.report(ensemble.target, truth, scorer(ensemble, train)[0])
            scores = {k: round(v, 4) for k, v in report.items() if isinstance(v, float)}
            scores["estimate"] = round(next(iter(ensemble.estimate().values())), 4)
            lines.append({"run": run, "split": split, "scores": scores})
            atomic.write_text(path, atomic.json_lines(lines))
            print(json.dumps(lines[-1]), flush=True)
        own = [line["scores"] for line in lines if line["run"] == run]
        print(task, {k: f"{100 * np.mean([each[k] for each in own]):.1f}" for k in own[0]})


if __name__ == "__main__":
    main()
