"""Accuracy and calibration of the presets on fixed few-shot splits.

    python -m benchmarks.fewshot FOLDER/TASK ... --variants VARIANT ... [--texts DATA]

`FOLDER/TASK/` holds `train_0.jsonl` to `train_2.jsonl` and `eval.jsonl`. Unlabelled texts come from
its `unlabelled.jsonl`, or else from `DATA/TASK/train.jsonl`. Each fit adds a line to a file, and is
skipped when the command runs again.
"""

import argparse
import json
import logging
from pathlib import Path
from typing import NamedTuple

import jax
import numpy as np
import scipy.stats

from benchmarks.classifier import trust
from semix_jax.classifier import fit
from semix_jax.classifier.model.ensemble import Ensemble
from semix_jax.classifier.model.settings import Settings
from semix_jax.classifier.presets import MULTILINGUAL_PRESETS, PRESETS
from semix_jax.cli import process
from semix_jax.data import pool, tables
from semix_jax.data.examples import Examples
from semix_jax.data.labels import Row, Text, find_classes, text_key
from semix_jax.data.tables import unlabelled
from semix_jax.results import evaluation
from semix_jax.runtime import atomic


class Variant(NamedTuple):
    preset: str
    unlabelled: int = 0
    foreign: int = 0  # Texts of another task, among the unlabelled ones.
    names_only: bool = False


VARIANTS = {
    "accurate": Variant("accurate"),
    "accurate+texts": Variant("accurate", 1000),
    "names+texts": Variant("accurate", 1000, names_only=True),
    "fast": Variant("fast"),
    "fast+texts": Variant("fast", 2000),
    "fast+foreign": Variant("fast", 1500, foreign=500),
    "frozen": Variant("frozen"),
    "frozen+texts": Variant("frozen", 2000),
}


def add_presets() -> None:
    """Adds `fast` without fine-tuning."""
    fast = PRESETS["fast"]
    singles, pairs = (tuple(view.frozen() for view in views) for views in fast[:2])
    PRESETS["frozen"] = fast._replace(singles=singles, pairs=pairs)
    fast = MULTILINGUAL_PRESETS["fast"]
    MULTILINGUAL_PRESETS["frozen"] = fast._replace(singles=(fast.singles[0].frozen(),))


class Task:
    def __init__(self, folder: Path, data: Path | None, rows: int):
        self.folder = folder
        first = self.train(0)[0]
        hints = tables.Hints(multi_label=isinstance(first.label, tuple))
        self.eval = tables.read(folder / "eval.jsonl", hints).rows
        if (path := folder / "unlabelled.jsonl").exists() or data is None:
            self.unlabelled = _texts(path, len(first.text) == 2)
        else:
            texts = _texts(data / folder.name / "train.jsonl", len(first.text) == 2)
            scored = {text_key(row.text) for row in self.eval}
            shuffled = (texts[at] for at in np.random.default_rng(0).permutation(len(texts)))
            self.unlabelled = [text for text in shuffled if text_key(text) not in scored]
        self.eval = self.eval[:rows]

    def train(self, split: int) -> list[Row]:
        return tables.read(self.folder / f"train_{split}.jsonl", tables.Hints()).rows

    def scores(self, ensemble: Ensemble) -> dict[str, float]:
        truth = Examples.of(self.eval, ensemble.target, str(self.folder)).targets
        prediction, vectors = ensemble.read([row.text for row in self.eval])
        report = evaluation.report(ensemble.target, truth, prediction)
        scores = {name: score for name, score in report.items() if isinstance(score, float)}
        scores |= trust.figures(ensemble, prediction, vectors, truth)
        return {name: round(float(score), 4) for name, score in scores.items()}


def _texts(path: Path, pairs: bool) -> list[Text]:
    with unlabelled.checked(str(path), tables.Hints(), pairs) as rows:
        return [text for chunk in rows.chunks() for text in chunk.texts]


def run(task: Task, variant: Variant, split: int, foreign: list[Text]) -> dict[str, float]:
    train, settings = task.train(split), Settings(variant.preset)
    if variant.names_only:
        classes = [(name, "") for name in find_classes(row.label for row in train)]
        train, settings = [], settings._replace(classes=classes)
    texts = [*task.unlabelled[: variant.unlabelled], *foreign[: variant.foreign]]
    return task.scores(fit.fit(train, settings, None, pool.sample(texts, train, 0)))


def table(lines: list[dict], variants: list[str]) -> str:
    """Gives accuracy (micro-F1 for several labels) and macro-F1, and gains over the first variant.

    The gains are paired by task and split, with 95% intervals.
    """
    found = {
        (line["variant"], line["task"], line["split"]): 100
        * np.array([line.get("micro_f1", line["accuracy"]), line["macro_f1"]])
        for line in lines
    }
    tasks, columns = list(dict.fromkeys(task for _, task, _ in found)), []
    for variant in variants:
        own = {key[1:]: scores for key, scores in found.items() if key[0] == variant}
        means = [np.mean([s for (t, _), s in own.items() if t == task], axis=0) for task in tasks]
        gains = np.array([s[0] - found[variants[0], *key][0] for key, s in own.items()])
        half = scipy.stats.t.ppf(0.975, len(gains) - 1) * scipy.stats.sem(gains)
        cells = [f"{first:.1f} ({f1:.1f})" for first, f1 in [*means, np.mean(means, axis=0)]]
        columns.append([variant, "--:", *cells, f"{gains.mean():+.1f} ± {half:.1f}"])
    rows = zip(["Task", "---", *tasks, "**Mean**", "Gain"], *columns, strict=True)
    return "".join(f"| {' | '.join(row)} |\n" for row in rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", type=Path, nargs="+")
    parser.add_argument("--variants", nargs="+", choices=VARIANTS, required=True)
    parser.add_argument("--texts", type=Path, help="the folder DATA")
    parser.add_argument("--foreign", type=Path, help="a file of another task's texts")
    parser.add_argument("--splits", type=int, default=3)
    parser.add_argument("--rows", type=int, default=500, help="score only so many rows")
    parser.add_argument("--lines", type=Path, default=Path("runs/fewshot.jsonl"))
    arguments = parser.parse_args()
    if "fast+foreign" in arguments.variants and not arguments.foreign:
        parser.error("fast+foreign needs --foreign")
    process.prepare()
    logging.getLogger("semix_jax").setLevel(logging.WARNING)
    add_presets()

    path, foreign = arguments.lines, _texts(arguments.foreign, False) if arguments.foreign else []
    lines = list(map(json.loads, path.read_text().splitlines())) if path.exists() else []
    done, wanted = {(line["variant"], line["task"], line["split"]): line for line in lines}, []
    for folder in arguments.folders:
        task = Task(folder, arguments.texts, arguments.rows)
        for variant in arguments.variants:
            for split in range(1 if VARIANTS[variant].names_only else arguments.splits):
                if (key := (variant, folder.name, split)) not in done:
                    done[key] = dict(zip(("variant", "task", "split"), key, strict=True))
                    done[key] |= run(task, VARIANTS[variant], split, foreign)
                    atomic.write_text(path, atomic.json_lines(done.values()))
                    print(json.dumps(done[key]), flush=True)
                wanted.append(done[key])
        jax.clear_caches()  # Another task has other shapes.

    print(table(wanted, arguments.variants))
    for variant in arguments.variants:
        if own := [line for line in wanted if line["variant"] == variant and "estimate" in line]:
            print(variant, trust.table(own), sep="\n")


if __name__ == "__main__":
    main()
