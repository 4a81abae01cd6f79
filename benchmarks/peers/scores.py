"""SetFit's scores and calibration error on a task's first split, with at most 300 steps.

python -m benchmarks.peers.scores FOLDER TASK ... [--encoder NAME]
"""

import argparse
import json
import math
import tempfile
from pathlib import Path

import datasets
import setfit

from semix_jax.data import tables
from semix_jax.data.examples import Examples
from semix_jax.data.labels import find_classes
from semix_jax.results import evaluation
from semix_jax.targets import target_for

_MOST_STEPS = 300


def score(folder: Path, encoder: str) -> dict[str, float]:
    rows = tables.read(folder / "train_0.jsonl", tables.Hints()).rows
    target = target_for(find_classes(row.label for row in rows), rows[0].label)
    is_multi_label = isinstance(rows[0].label, tuple)
    new_rows = tables.read(folder / "eval.jsonl", tables.Hints(multi_label=is_multi_label)).rows
    train, new = (Examples.of(each, target, str(folder)) for each in (rows, new_rows))
    # SetFit reads one text, so a pair is joined.
    texts, new_texts = ([" ".join(text) for text in each.texts] for each in (train, new))
    labels = train.targets.astype(int) if is_multi_label else train.strata
    strategy = "one-vs-rest" if is_multi_label else None
    model = setfit.SetFitModel.from_pretrained(encoder, multi_target_strategy=strategy)
    with tempfile.TemporaryDirectory() as scratch:
        options = setfit.TrainingArguments(scratch, save_strategy="no", report_to="none")
        # An epoch has each pair of unlike rows, and as many pairs of like ones.
        pairs = (~(train.targets @ train.targets.T)).sum()
        if math.ceil(pairs / options.embedding_batch_size) > _MOST_STEPS:
            options.max_steps = _MOST_STEPS
        data = datasets.Dataset.from_dict({"text": texts, "label": labels.tolist()})
        setfit.Trainer(model, options, data).train()
    prediction = target.decide(model.predict_proba(new_texts, as_numpy=True))
    report = evaluation.report(target, new.targets, prediction)
    return {name: value for name, value in report.items() if isinstance(value, float)}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("tasks", nargs="+")
    parser.add_argument("--encoder", default="sentence-transformers/all-MiniLM-L6-v2")
    arguments = parser.parse_args()
    for task in arguments.tasks:
        found = score(arguments.folder / task, arguments.encoder)
        print(json.dumps({"task": task, **found}), flush=True)
