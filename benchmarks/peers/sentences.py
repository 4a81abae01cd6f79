"""SetFit and sentence-transformers, with their defaults, on the encoder of `fast`.

python -m benchmarks.peers.sentences OUT.json fit|predict|one FILE
"""

import json
import sys
import tempfile
from pathlib import Path

import numpy as np
from sentence_transformers import SentenceTransformer

from benchmarks.latency import median_seconds, read_rows
from benchmarks.peers.common import clock, report
from semix_jax.classifier.presets import PRESETS

_ENCODER, _PREFIX = PRESETS["fast"].singles[0].model, "query: "


def fit(out: str, rows: list[dict]) -> None:
    """Only the training is timed."""
    import datasets
    import setfit

    model = setfit.SetFitModel.from_pretrained(_ENCODER)
    rows = [{"text": _PREFIX + row["text"], "label": row["label"]} for row in rows]
    with tempfile.TemporaryDirectory() as folder:
        options = setfit.TrainingArguments(folder, save_strategy="no", report_to="none")
        trainer = setfit.Trainer(model, options, datasets.Dataset.from_list(rows))
        started = clock()
        trainer.train()
        report(out, seconds=clock() - started)


def predict(out: str, rows: list[dict]) -> None:
    """The whole process is timed. It has no head, which would add little."""
    vectors = SentenceTransformer(_ENCODER).encode([row["text"] for row in rows], prompt=_PREFIX)
    for vector in vectors:
        print(json.dumps({"label": int(np.argmax(vector))}))
    report(out)


def one(out: str, rows: list[dict]) -> None:
    model = SentenceTransformer(_ENCODER)
    report(out, seconds=median_seconds(lambda text: model.encode([text], prompt=_PREFIX), rows))


if __name__ == "__main__":
    out, job, file = sys.argv[1:]
    {"fit": fit, "predict": predict, "one": one}[job](out, read_rows(Path(file)))
