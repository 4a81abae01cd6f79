"""How well `discover` agrees with the labels, beside BERTopic on the same vectors.

    python -m benchmarks.classifier.groups FILE ... [--banking FILE] [--peer PYTHON]

Each FILE is labelled JSON Lines; join several with commas. Times are CPU seconds without the
encoder, and the least of the seeds', which leaves out BERTopic's compiling.
"""

import argparse
import json
import logging
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from sklearn.metrics import adjusted_mutual_info_score

from benchmarks.classifier import sheets
from benchmarks.classifier.sheets import Sheet
from semix_jax.classifier import discover
from semix_jax.classifier.stats import clusters
from semix_jax.cli import process

_SEEDS, _MOST_ROWS = 3, 3080
_DRAWS, _KNOWN, _EXAMPLES, _NEW_ROWS = 60, 12, 10, 36


def sheet_of(files: str) -> Sheet:
    rows = [row for file in files.split(",") for row in sheets.read(Path(file))]
    distinct = list({row.text: row for row in rows}.values())
    return Sheet.of(Path(files.split(",")[0]).parent.name, distinct[:_MOST_ROWS], [])


def ours(sheet: Sheet, seed: int) -> dict:
    started = time.process_time()
    groups = discover.groups(sheet.texts, sheet.vectors[:, 0], seed=seed)
    seconds, topics = time.process_time() - started, np.zeros(len(sheet.texts), int)
    for number, group in enumerate(groups):
        topics[np.array(group["rows"]) - 1] = number
    return {"topics": topics, "seconds": seconds}


def theirs(every: list[Sheet], python: str) -> list[list[dict]]:
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder, f"{number}.npz") for number in range(len(every))]
        for path, sheet in zip(paths, every, strict=True):
            np.savez(path, texts=list(map(" ".join, sheet.texts)), vectors=sheet.vectors[:, 0])
        subprocess.run([python, "-m", "benchmarks.peers.topics", folder, str(_SEEDS)], check=True)
        return [json.loads(path.with_suffix(".json").read_text()) for path in paths]


def summary(sheet: Sheet, runs: list[dict], key: str = "topics") -> str:
    scores = [adjusted_mutual_info_score(sheet.truth.argmax(axis=1), run[key]) for run in runs]
    groups = np.mean([len({*run[key]} - {-1}) for run in runs])
    seconds = min(run["seconds"] for run in runs)
    return f"{100 * np.mean(scores):.1f} with {groups:.0f} groups in {seconds:.2f} s"


def new_subject(sheet: Sheet, seed: int) -> tuple[bool, int]:
    """A model has learnt some classes, and their other rows are mixed with a few of another.

    Returns whether a group of that class is shown, and how many other groups are.
    """
    rng = np.random.default_rng(seed)
    new, *known = rng.permutation(sheet.truth.shape[1])[: _KNOWN + 1]
    members = [rng.permutation(np.flatnonzero(sheet.truth[:, c])) for c in (new, *known)]
    trained = np.concatenate([own[:_EXAMPLES] for own in members[1:]])
    rows = np.concatenate([members[0][:_NEW_ROWS], *(own[_EXAMPLES:] for own in members[1:])])
    learnt, _ = sheets.of_classes(sheet, np.sort(known)).learn(trained, seed=seed)
    vectors = sheet.vectors[:, 0]
    novelty, usual = learnt.neighbours.novelty([vectors[rows]]), learnt.evidence.held_out.novelty
    found = clusters.find_with(vectors[rows], vectors[trained], novelty, usual, None, seed)
    are_right = [sheet.truth[rows[own], new].mean() > 0.5 for own, is_new in found if is_new]
    return any(are_right), len(are_right) - sum(are_right)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+")
    parser.add_argument("--banking", help="Banking77's test rows, to try `--model` on")
    parser.add_argument("--peer", default=sys.executable, help="a Python that has BERTopic")
    arguments = parser.parse_args()
    process.prepare()
    logging.getLogger("semix_jax").setLevel(logging.WARNING)

    every = list(map(sheet_of, arguments.files))
    print("| Sheet | Texts | `discover` | BERTopic | With its outliers assigned |")
    for sheet, peer in zip(every, theirs(every, arguments.peer), strict=True):
        own = summary(sheet, [ours(sheet, seed) for seed in range(_SEEDS)])
        cells = own, summary(sheet, peer), summary(sheet, peer, "assigned")
        print(f"| {sheet.name} | {len(sheet.texts)} | {' | '.join(cells)} |")
    if arguments.banking:
        sheet = sheet_of(arguments.banking)
        shown, others = np.sum([new_subject(sheet, seed) for seed in range(_DRAWS)], axis=0)
        print(f"A new subject: shown in {shown} of {_DRAWS}, with {others / _DRAWS:.1f} others")


if __name__ == "__main__":
    main()
