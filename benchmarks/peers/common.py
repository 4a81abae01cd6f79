"""What the PyTorch peers share."""

import itertools
import json
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import torch

DEVICE = torch.device("cuda" if torch.cuda.is_available() else "cpu")


def batches(sets: list[np.ndarray], size: int, rng: np.random.Generator) -> Iterator[np.ndarray]:
    for members in itertools.cycle(sets):
        order = rng.permutation(members)
        yield from (order[start : start + size] for start in range(0, len(order), size))


def pad(texts: Sequence[list[int]], length: int = 0, value: int = 0) -> torch.Tensor:
    length = max(length, *map(len, texts))
    return torch.tensor([text + [value] * (length - len(text)) for text in texts]).to(DEVICE)


def clock() -> float:
    if DEVICE.type == "cuda":
        torch.cuda.synchronize()
    return time.perf_counter()


def report(out: str, **figures: float) -> None:
    if DEVICE.type == "cuda":
        figures["gigabytes"] = torch.cuda.max_memory_allocated() / 1e9
    Path(out).write_text(json.dumps({"figures": {"device": DEVICE.type, **figures}}))
