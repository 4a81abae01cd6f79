"""Whether suggested rows teach more than random ones, and find a rare class.

    python -m benchmarks.classifier.choices FILE ... --data DATA [--seeds N]

Each FILE is labelled JSON Lines, of which 2,000 random rows are a sheet; join several with commas.
A simulated person labels 20 random rows, and then ten at a time. The rows left are scored by
`fast` without its fine-tuning, and by a logistic regression on the same labels.
"""

import argparse
import logging
from pathlib import Path

import numpy as np
from sklearn.linear_model import LogisticRegression

from benchmarks.classifier import sheets
from benchmarks.classifier.sheets import Sheet
from semix_jax.classifier.stats import selection
from semix_jax.classifier.stats.heads import unit
from semix_jax.classifier.stats.neighbours import NeighbourIndex
from semix_jax.cli import process
from semix_jax.data import tables

_ROWS, _CHECKS, _BATCH, _LABELS = 2000, 20, 10, (120, 300)
_OTHER_LABELS, _HUNTED = 60, 30


def sheet_of(files: str) -> Sheet:
    name = Path(files.split(",")[0]).parent.name
    hints = tables.Hints(label="coarse_label" if name == "trec" else None)
    rows = [row for file in files.split(",") for row in tables.read(Path(file), hints).rows]
    return Sheet.of(name, sheets.shuffled(rows)[:_ROWS], [])


def gains(sheet: Sheet, seed: int) -> np.ndarray:
    """Returns macro-F1 of suggested rows less that of random ones: [scorers, label counts]."""
    order = np.random.default_rng(seed).permutation(sheet.rows)
    labelled = order[:_CHECKS]
    while len(labelled) < _LABELS[-1]:
        left = order[~np.isin(order, labelled)]
        chosen = selection.instructive(_pool(sheet, labelled, left), _BATCH, seed)
        labelled = np.r_[labelled, left[chosen]]
    suggested = [_scores(sheet, labelled[:count], _CHECKS, seed) for count in _LABELS]
    return np.subtract(suggested, [_scores(sheet, order[:n], n, seed) for n in _LABELS]).T


def share_found(sheet: Sheet, column: int, batch: int) -> float:
    """Cuts a class to 1% of the sheet, and hunts it from one example beside other classes' rows."""
    order = np.random.default_rng(column).permutation(sheet.rows)
    others = order[~sheet.truth[order, column]]
    example, *rare = order[sheet.truth[order, column]][: len(others) // 99 + 1]
    labelled, left = np.r_[example, others[:_OTHER_LABELS]], np.r_[rare, others[_OTHER_LABELS:]]
    for _ in range(_HUNTED // batch):
        chosen = selection.of_class(_pool(sheet, labelled, left), column, batch)
        labelled, left = np.r_[labelled, left[chosen]], np.delete(left, chosen)
    return float(np.isin(rare, labelled).mean())


def _pool(sheet: Sheet, labelled: np.ndarray, left: np.ndarray) -> selection.Pool:
    """The model's probabilities matter only for a class without labels, so none is fitted."""
    points = NeighbourIndex([sheet.vectors[labelled, 0]]).points([sheet.vectors[:, 0]])
    unknown = np.full(sheet.truth[left].shape, np.nan)
    return selection.Pool(
        sheet.target, points[left], unknown, points[labelled], sheet.truth[labelled]
    )


def _scores(sheet: Sheet, labelled: np.ndarray, checks: int, seed: int) -> list[float]:
    left, seen = np.setdiff1d(sheet.rows, labelled), np.flatnonzero(sheet.truth[labelled].any(0))
    own = sheets.of_classes(sheet, seen)
    _, by_fit = own.learn(labelled[:0], labelled[:checks], labelled[checks:], left, seed)
    points = unit(sheet.vectors[:, 0] - sheet.vectors[:, 0].mean(axis=0))
    plain = LogisticRegression(C=10, class_weight="balanced")
    by_plain = plain.fit(points[labelled], own.truth[labelled].argmax(axis=1)).predict_proba(points)
    answers = (seen[each[left].argmax(axis=1)] for each in (by_fit, by_plain))
    chosen = (each[:, None] == np.arange(sheet.truth.shape[1]) for each in answers)
    return [sheet.target.scores(sheet.truth[left], each)["macro_f1"] for each in chosen]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*")
    parser.add_argument("--data", type=Path, required=True, help="holds banking77/train.jsonl")
    parser.add_argument("--seeds", type=int, default=5)
    arguments = parser.parse_args()
    process.prepare()
    logging.getLogger("semix_jax").setLevel(logging.WARNING)

    print("| Sheet | Fit, 120 | 300 | Regression, 120 | 300 | Found in one batch | In three |")
    lines = []
    for sheet in [sheets.banking(arguments.data), *map(sheet_of, arguments.files)]:
        gain = np.mean([gains(sheet, seed) for seed in range(arguments.seeds)], axis=0)
        columns = np.flatnonzero(sheet.truth[sheet.rows].mean(axis=0) >= 0.01).tolist()
        found = [np.mean([share_found(sheet, c, n) for c in columns]) for n in (_HUNTED, _BATCH)]
        lines.append(100 * np.r_[gain.ravel(), found])
        print(f"| {sheet.name} | {' | '.join(f'{each:.1f}' for each in lines[-1])} |", flush=True)
    print(f"| Mean | {' | '.join(f'{each:.1f}' for each in np.mean(lines, axis=0))} |")


if __name__ == "__main__":
    main()
