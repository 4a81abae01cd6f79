"""Guo's baseline CNN in PyTorch, with fused Adam and padding to each batch's longest row.

python -m benchmarks.peers.cnn OUT.json JOB.json
"""

import json
import sys
from pathlib import Path

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from benchmarks.peers.common import DEVICE, batches, clock, pad, report
from semix_jax.runtime.allocator import keep_freed_memory

_WARM_UP = 20  # Updates.


class CNN(nn.Module):
    def __init__(self, vocabulary: int, classes: int):
        super().__init__()
        self.table = nn.Embedding(vocabulary + 1, 300, padding_idx=vocabulary)
        self.filters = nn.ModuleList(nn.Conv1d(300, 100, n, padding=n - 1) for n in (3, 4, 5))
        self.head = nn.Sequential(nn.Dropout(0.5), nn.Linear(300, classes))

    def forward(self, ids: torch.Tensor) -> torch.Tensor:
        words = self.table(ids).transpose(1, 2)
        return self.head(torch.cat([each(words).amax(2) for each in self.filters], 1).relu())


def main(out: str, job_file: str) -> None:
    job = json.loads(Path(job_file).read_bytes())["job"]
    rows, updates = job["samples"][0], len(job["samples"]) * len(job["rates"][1])
    labels = torch.tensor(rows["labels"], device=DEVICE)
    model = CNN(job["vocabulary"], max(rows["labels"]) + 1).to(DEVICE)
    optimizer = torch.optim.Adam(model.parameters(), job["rates"][1][0], fused=True)
    chosen = batches([np.arange(len(labels))], job["batch_size"], np.random.default_rng(0))
    for update, batch in zip(range(-_WARM_UP, updates), chosen, strict=False):
        if update == 0:
            started = clock()
        logits = model(pad([rows["id"][row] for row in batch], value=job["vocabulary"]))
        penalty = 0.1 * model.head[1].weight.square().sum()
        (functional.cross_entropy(logits, labels[batch]) + penalty).backward()
        optimizer.step()
        optimizer.zero_grad()
    report(out, step_seconds=clock() - started)


if __name__ == "__main__":
    keep_freed_memory()
    main(*sys.argv[1:])
