"""SetFit with its defaults. Only the training is timed.

python -m benchmarks.peers.contrastive OUT.json ENCODER FILE
"""

import json
import sys
import tempfile
from pathlib import Path

import datasets
import setfit

from benchmarks.peers.common import clock, report


def main(out: str, encoder: str, file: str) -> None:
    model = setfit.SetFitModel.from_pretrained(encoder)
    rows = list(map(json.loads, Path(file).read_bytes().splitlines()))
    with tempfile.TemporaryDirectory() as folder:
        options = setfit.TrainingArguments(folder, save_strategy="no", report_to="none")
        trainer = setfit.Trainer(model, options, datasets.Dataset.from_list(rows))
        started = clock()
        trainer.train()
        report(out, seconds=clock() - started)


if __name__ == "__main__":
    main(*sys.argv[1:])
