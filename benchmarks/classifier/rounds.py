"""What a second round of labelling costs, beside the first.

    python -m benchmarks.classifier.rounds FOLDER/TASK [--preset NAME]

The folder is one of `benchmarks.fewshot`. Its 1,000 evaluation rows are the sheet, of which 60 and
then 80 have labels. Each round is `semix fit` and `semix predict`. The pair runs twice: from empty
caches, and then with only the vector store cleared.
"""

import argparse
import csv
import json
import os
import statistics
import tempfile
import time
from pathlib import Path

from benchmarks.processes import SEMIX, measure


def one_round(folder: Path, rows: list[dict], labelled: int, preset: str) -> float:
    with (sheet := folder / "sheet.csv").open("w", encoding="utf-8", newline="") as file:
        cells = ([row["text"], row["label"] * (at < labelled)] for at, row in enumerate(rows))
        csv.writer(file).writerows([["text", "label"], *cells])
    model, cache = folder / "model", {"XDG_CACHE_HOME": folder, "SEMIX_VECTOR_STORE_MB": ""}
    cache["HF_HOME"] = os.environ.get("HF_HOME", Path.home() / ".cache/huggingface")
    fit = "fit", sheet, "--preset", preset, "--out", model, "--overwrite"
    predict = "predict", model, sheet, "--out", folder / "filled.csv", "--overwrite"
    seconds = [measure(*SEMIX, *command, **cache)["seconds"] for command in (fit, predict)]
    print("{} labels: fit {:.1f} s, predict {:.1f} s".format(labelled, *seconds), flush=True)
    return sum(seconds)


def statistics_alone(width: int, views: int) -> float:
    """Times heads, self-training and calibration on 60 rows and 2,000 unlabelled vectors."""
    import numpy as np

    from semix_jax.classifier.stats import cross_validation, learning
    from semix_jax.classifier.stats.rows import TrainingRows
    from semix_jax.targets import SingleLabel

    rng, truth = np.random.default_rng(0), np.eye(6, dtype=bool)[np.arange(2060) % 6]
    vectors = (0.2 * truth @ rng.normal(size=(6, width)) + rng.normal(size=(2060, width)))[:, None]
    flags, vectors = np.zeros((2, 60), bool), vectors.astype(np.float32)
    train = TrainingRows(SingleLabel((*range(6),)), truth[:60], np.ones(60), *flags, np.arange(60))
    folds, names, times = cross_validation.split(train, 0), np.zeros((6, width)), []
    view = cross_validation.Encoded.untuned(vectors[:60], vectors[60:], names, 1.0, len(folds))
    for _ in range(3):
        started = time.perf_counter()
        learning.learn(train, folds, [view] * views)
        times.append(time.perf_counter() - started)
    return statistics.median(times)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--preset", default="accurate")
    arguments = parser.parse_args()
    lines = (arguments.folder / "eval.jsonl").read_bytes().splitlines()
    rows = list(map(json.loads, lines))[:1000]
    with tempfile.TemporaryDirectory() as name:
        first = one_round(folder := Path(name), rows, 60, arguments.preset)
        second = one_round(folder, rows, 80, arguments.preset)
        print(f"The second takes {second / first:.2f} of a first with empty caches.")
        measure(*SEMIX, "store", "--clear", XDG_CACHE_HOME=folder)
        first = one_round(folder, rows, 60, arguments.preset)
        second = one_round(folder, rows, 80, arguments.preset)
        print(f"With compiled code and graphs at hand for both, it takes {second / first:.2f}.")
    print(f"Statistics of one view of 384: {statistics_alone(384, 1):.2f} s")
    print(f"Statistics of three views of 768: {statistics_alone(768, 3):.2f} s")


if __name__ == "__main__":
    main()
