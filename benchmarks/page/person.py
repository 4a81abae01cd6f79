"""A simulated person labels 1,500 Banking77 messages in the page, starting with no classes.

    python -m benchmarks.page.person DATA [--seeds N]

They name each group after most of its typical texts, and then answer what the page offers. Naming a
group is one answer, which labels up to three texts, so the figures are also given for the point at
which 250 texts have labels. The classes' names are numbers, and give no help.
"""

import argparse
import collections
import contextlib
import csv
import logging
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchmarks.classifier import sheets
from semix_jax.data.labels import label_name, text_hash
from semix_jax.data.tables import Hints
from semix_jax.data.tables.writing import writer
from semix_jax.page import browsing, edits, finish, offers, quick_model
from semix_jax.page.labels import Labels, Offered, Status
from semix_jax.page.quick_model import QuickModel
from semix_jax.page.source import Source
from semix_jax.page.vectors import Vectors

ANSWERS = 250
ANSWERS_A_FIT = 6  # The page fits after each one.


def label(
    source: Source, vectors: Vectors, truth: dict[int, str], seed: int
) -> Iterator[tuple[str, QuickModel]]:
    labels, answers = Labels({}, {}, several=False, next_class=1), 0

    def answer(texts: list[int], offered: Offered) -> Labels:
        return labels.after(
            edits.answer(labels, texts, Status.LABELLED, offered, [truth[texts[0]]])
        )

    for group in browsing.groups(source, vectors, None, seed):
        ((name, agreeing),) = collections.Counter(map(truth.get, group.typical)).most_common(1)
        answers += 1  # Dropping it is one too.
        if 2 * agreeing > len(group.typical):
            labels = answer([text for text in group.typical if truth[text] == name], Offered.GROUP)
    for given in range(ANSWERS - answers):
        if len(labels.answers) == ANSWERS:
            yield f"{ANSWERS} labels", quick_model.fit(source, labels, vectors, seed)
        if given % ANSWERS_A_FIT == 0:
            model = quick_model.fit(source, labels, vectors, seed)
        offer = offers.next_offer(source, labels, model)
        labels = answer([int(offer["id"])], offer["offered"])
    yield f"{ANSWERS} answers", quick_model.fit(source, labels, vectors, seed)


def final_labels(source: Source, model: QuickModel) -> list[str]:
    job = finish.Job(source, model.labels, ".csv", lambda: model, None)
    while job.state == "running":
        time.sleep(0.05)
    with job.workbook.open(encoding="utf-8-sig", newline="") as file:
        return [row["final_label"] for row in csv.DictReader(file)]


def trial(path: Path, truth: dict[int, str], seed: int) -> Iterator[tuple[str, float]]:
    with contextlib.ExitStack() as open_files:
        source = Source(path, Hints(), seed, open_files)
    vectors = Vectors(source, None, on_progress=lambda: None)
    vectors.start()
    while not vectors.is_complete:
        if vectors.problem:
            raise SystemExit(vectors.problem)
        time.sleep(0.1)
    for when, model in label(source, vectors, truth, seed):
        figures = judge(source, model, [truth[key] for key in source.hashes])
        yield from ((f"{when}, {name}", value) for name, value in figures.items())


def judge(source: Source, model: QuickModel, true: list[str]) -> dict[str, float]:
    found, sizes = model.count(), collections.Counter(true)
    # A class that the person never met has no interval, and counts as one that fails.
    held = sum(own["low"] <= sizes[own["label"]] <= own["high"] for own in found["counts"])
    return {
        "final_label right, %": 100 * np.mean(np.equal(final_labels(source, model), true)),
        "intervals that hold, %": 100 * held / len(sizes),
        "their width, rows": np.mean([own["high"] - own["low"] for own in found["counts"]]),
        "accuracy shown, %": 100 * found["accuracy"]["estimate"],
        "classes": len(model.labels.classes),
        "labels": len(model.labels.answers),
        "checks": found["checked"],
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="holds banking77/train.jsonl")
    parser.add_argument("--seeds", type=int, default=8)
    arguments = parser.parse_args()
    logging.disable(logging.WARNING)
    sheet = sheets.banking(arguments.data)
    texts = [sheet.texts[row] for row in sheet.rows]
    names = map(label_name, sheet.target.decode(sheet.truth[sheet.rows]))
    truth, trials = dict(zip(map(text_hash, texts), names, strict=True)), []
    with tempfile.TemporaryDirectory() as folder:
        writer.write(path := Path(folder, "messages.csv"), ["text"], map(list, texts))
        for seed in range(arguments.seeds):
            trials.append(dict(trial(path, truth, seed)))
            print(seed, *(f"{value:.1f}" for value in trials[-1].values()), flush=True)
    for name in trials[0]:
        values = [own[name] for own in trials]
        print(f"{name}: mean {np.mean(values):.1f}, from {min(values):.1f} to {max(values):.1f}")


if __name__ == "__main__":
    main()
