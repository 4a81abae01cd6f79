"""SetFit's accuracy and calibration error on one split, with MiniLM and at most 300 steps.

python -m benchmarks.peers.calibration FOLDER TASK ...
"""

import json
import math
import sys
import tempfile
from pathlib import Path

import datasets
import numpy as np
import setfit

from benchmarks.latency import read_rows
from semix_jax.results import evaluation
from semix_jax.targets import SingleLabel

_MOST_STEPS = 300


def _read(path: Path) -> tuple[list[str], list[str]]:
    """SetFit reads one text, so a pair is joined."""
    rows = read_rows(path)
    texts = [f"{row['text']} {row.get('text_pair', '')}".strip() for row in rows]
    return texts, [row["label"] for row in rows]


def score(folder: Path) -> dict[str, float]:
    (texts, names), (new_texts, truth) = (_read(folder / f"{n}.jsonl") for n in ("train_0", "eval"))
    classes, labels = np.unique(names, return_inverse=True)
    rows = datasets.Dataset.from_dict({"text": texts, "label": labels})
    model = setfit.SetFitModel.from_pretrained("sentence-transformers/all-MiniLM-L6-v2")
    with tempfile.TemporaryDirectory() as scratch:
        options = setfit.TrainingArguments(scratch, save_strategy="no", report_to="none")
        # An epoch has each pair of unlike rows, and as many pairs of like ones.
        pairs = np.count_nonzero(labels[:, None] != labels)
        if math.ceil(pairs / options.embedding_batch_size) > _MOST_STEPS:
            options.max_steps = _MOST_STEPS
        setfit.Trainer(model, options, rows).train()
    chances, truth = model.predict_proba(new_texts, as_numpy=True), np.searchsorted(classes, truth)
    target = SingleLabel(tuple(classes))
    report = evaluation.report(target, np.eye(len(classes))[truth] > 0, target.decide(chances))
    return {name: report[name] for name in ("accuracy", "macro_f1", "ece")}


if __name__ == "__main__":
    for task in sys.argv[2:]:
        print(json.dumps({"task": task, **score(Path(sys.argv[1]) / task)}), flush=True)
