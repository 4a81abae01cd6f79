"""Accuracy and calibration of the presets and their peers, on fixed splits and on more rows.

    python -m benchmarks.fewshot FOLDER/TASK ... --variants VARIANT ... [--texts DATA]
        [--sizes 0 300 2000 --plot CURVES.png]

`FOLDER/TASK/` holds `train_0.jsonl` to `train_2.jsonl` and `eval.jsonl`. Size 0 is such a split,
and other sizes are drawn from `DATA/TASK/train.jsonl`. Unlabelled texts come from the task's
`unlabelled.jsonl`, or else from that file too. Each fit adds a line to a file, and is skipped when
the command runs again.
"""

import argparse
import itertools
import json
import logging
import time
from pathlib import Path
from typing import NamedTuple
from unittest import mock

import jax
import numpy as np
import scipy.stats

from benchmarks.classifier import curves, trust
from benchmarks.classifier.tasks import Task, read_texts, with_wrong_labels
from semix_jax.classifier import fit
from semix_jax.classifier.model.settings import Settings
from semix_jax.classifier.presets import MULTILINGUAL_PRESETS, PRESETS
from semix_jax.classifier.stats import cross_validation
from semix_jax.cli import process
from semix_jax.data import pool
from semix_jax.data.examples import Examples
from semix_jax.data.labels import Row, Text, find_classes
from semix_jax.results import evaluation
from semix_jax.runtime import atomic
from semix_jax.targets import target_for

KEY = "variant", "task", "split", "size"


class Variant(NamedTuple):
    preset: str = "fast"
    unlabelled: int = 0
    foreign: int = 0  # Texts of another task, among the unlabelled ones.
    names_only: bool = False
    method: str | None = None
    wrong: float = 0.0  # The share of the labels that are changed.
    page: bool = False  # Each text is followed by a page of another task's texts.
    held_out: int = cross_validation.ENOUGH_HELD_OUT  # With none, a fit takes half the time.
    peer: str | None = None  # A function in `peers.scores`, which takes the preset's place.


VARIANTS = {
    "accurate": Variant("accurate"),
    "accurate+texts": Variant("accurate", 1000),
    "accurate+page": Variant("accurate", page=True),
    "names+texts": Variant("accurate", 1000, names_only=True),
    "fast": Variant(),
    "fast+texts": Variant(unlabelled=2000),
    "fast+foreign": Variant(unlabelled=1500, foreign=500),
    "fast+page": Variant(page=True),
    "frozen": Variant("frozen"),
    "frozen+texts": Variant("frozen", 2000),
    **{
        name + suffix: Variant(method=name, wrong=wrong, held_out=0)
        for name in ("none", "tmix", "tmix+se")
        for suffix, wrong in (("", 0.0), ("+wrong", 0.1))
    },
    "setfit": Variant(peer="contrastive"),
    "finetuned": Variant(peer="finetuned"),
}


def add_presets() -> None:
    """Adds `fast` without fine-tuning."""
    fast = PRESETS["fast"]
    singles, pairs = (tuple(view.frozen() for view in views) for views in fast[:2])
    PRESETS["frozen"] = fast._replace(singles=singles, pairs=pairs)
    fast = MULTILINGUAL_PRESETS["fast"]
    MULTILINGUAL_PRESETS["frozen"] = fast._replace(singles=(fast.singles[0].frozen(),))


def run(
    task: Task, variant: Variant, train: list[Row], foreign: list[Text], encoder: str | None
) -> dict[str, float]:
    """`seconds` covers loading the models, the fit and the evaluation rows."""
    train, scored = with_wrong_labels(train, variant.wrong), task.eval
    if variant.page:
        train, scored = task.with_pages(train, foreign)
    target = target_for(find_classes(row.label for row in train), train[0].label)
    # A sample may lack a rare class. Its evaluation rows are then left out for every variant.
    scored = [row for row in scored if target.is_multi_label or row.label in target.classes]
    texts, settings = [row.text for row in scored], Settings(variant.preset, 0, encoder)
    truth, scores = Examples.of(scored, target, task.name).targets, {}
    if variant.peer:
        from benchmarks.peers import scores as peers

        started, encoder = time.perf_counter(), encoder or PRESETS["fast"].singles[0].model
        peer = getattr(peers, variant.peer)
        prediction = target.decide(peer(Examples.of(train, target, task.name), texts, encoder))
        scores["seconds"] = time.perf_counter() - started
    else:
        if variant.names_only:
            train, settings = [], settings._replace(classes=[(c, "") for c in target.classes])
        others = [*task.unlabelled(train)[: variant.unlabelled], *foreign[: variant.foreign]]
        started, settings = time.perf_counter(), settings._replace(method=variant.method)
        with mock.patch.object(cross_validation, "ENOUGH_HELD_OUT", variant.held_out):
            ensemble = fit.fit(train, settings, None, pool.sample(others, train, 0))
        prediction, vectors = ensemble.read(texts)
        scores["seconds"] = time.perf_counter() - started
        scores |= trust.figures(ensemble, prediction, vectors, truth)
    report = evaluation.report(target, truth, prediction)
    scores |= {name: score for name, score in report.items() if isinstance(score, float)}
    return {"rows": len(train)} | {name: round(float(score), 4) for name, score in scores.items()}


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
    parser.add_argument("--encoder", help="in place of the presets' and the peers'")
    parser.add_argument("--sizes", type=int, nargs="+", default=[0], help="labelled rows")
    parser.add_argument("--splits", type=int, default=3)
    parser.add_argument("--rows", type=int, default=500, help="score only so many rows")
    parser.add_argument("--lines", type=Path, default=Path("runs/fewshot.jsonl"))
    parser.add_argument("--plot", type=Path, help="draw the learning curves here")
    arguments = parser.parse_args()
    for name in arguments.variants:
        if (VARIANTS[name].foreign or VARIANTS[name].page) and not arguments.foreign:
            parser.error(f"{name} needs --foreign")
    if any(arguments.sizes) and not arguments.texts:
        parser.error("--sizes needs --texts")
    process.prepare()
    logging.getLogger("semix_jax").setLevel(logging.WARNING)
    add_presets()

    path = arguments.lines
    foreign = read_texts(arguments.foreign, False) if arguments.foreign else []
    lines = list(map(json.loads, path.read_text().splitlines())) if path.exists() else []
    done, wanted = {tuple(line[name] for name in KEY): line for line in lines}, []
    for folder in arguments.folders:
        task = Task(folder, arguments.texts, arguments.rows)
        for name, size in itertools.product(arguments.variants, arguments.sizes):
            for split in range(1 if VARIANTS[name].names_only else arguments.splits):
                if (key := (name, task.name, split, size)) not in done:
                    train = task.train(split, size)
                    found = run(task, VARIANTS[name], train, foreign, arguments.encoder)
                    done[key] = dict(zip(KEY, key, strict=True)) | found
                    atomic.write_text(path, atomic.json_lines(done.values()))
                    print(json.dumps(done[key]), flush=True)
                wanted.append(done[key])
        jax.clear_caches()  # Another task has other shapes.

    for size in arguments.sizes:
        of_size = [line for line in wanted if line["size"] == size]
        print(f"{size or 'The splits of'} rows", table(of_size, arguments.variants), sep="\n")
        for name in arguments.variants:
            if own := [line for line in of_size if line["variant"] == name and "estimate" in line]:
                print(name, trust.table(own), sep="\n")
    if arguments.plot:
        curves.draw(wanted, arguments.plot)


if __name__ == "__main__":
    main()
