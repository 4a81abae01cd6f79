"""Batches for inference: texts of like length, in a few shapes."""

import math
from collections.abc import Iterator, Sequence

import numpy as np
from jax.sharding import Mesh

from semix_jax.data.layout import MIN_LENGTH, Capacity, Layout, bucket, power_of_two
from semix_jax.data.packing import Texts
from semix_jax.runtime.devices import on_cpu, shard

# Tokens a device. A CPU is as quick with few, and the last batch then has less filler.
_CPU_TOKENS, _ACCELERATOR_TOKENS = 512, 4096
_TOKENS_A_SLOT = 8
_MANY_TEXTS = 2000  # For a CPU, these repay the compiling of lanes that fit closely.


def sorted_batches(
    tokens: Sequence[np.ndarray], mesh: Mesh, lane: int | None = None
) -> Iterator[tuple[np.ndarray, Texts, np.ndarray]]:
    """Yields rows, their packed texts on the devices, and their slots.

    Given a `lane`, all texts that fit it take one shape, whichever they are.
    """
    lengths = np.array([len(text) for text in tokens])
    remaining = np.argsort(-lengths, kind="stable")
    size = _CPU_TOKENS if on_cpu(mesh) else _ACCELERATOR_TOKENS
    fits_closely = on_cpu(mesh) and len(tokens) >= _MANY_TEXTS and not lane
    while len(remaining):
        longest = max(int(lengths[remaining[0]]), MIN_LENGTH)
        if fits_closely and longest > MIN_LENGTH:
            room = _one_text_a_lane(2 * size, -(-bucket(longest) // 8) * 8)
        else:
            length = max(lane, bucket(longest)) if lane else power_of_two(longest)
            room = _shared_lanes(size, length)
        # Shards differ by less than one text, so this much always fits.
        budget = room.tokens * mesh.size - longest * (mesh.size - 1)
        totals = np.cumsum(lengths[remaining[: room.texts * mesh.size]])
        rows, remaining = np.split(remaining, [np.searchsorted(totals, budget, side="right")])

        layout = Layout([tokens[row] for row in rows], mesh.size)
        is_small_job = len(rows) == len(tokens) and not lane
        texts, slots = layout.pack(layout.tight() if is_small_job else room)
        yield rows, shard(texts, mesh), slots


def _shared_lanes(size: int, length: int) -> Capacity:
    """Any two lanes are more than half full between them."""
    size = max(size, 4 * length)
    return Capacity(size, bucket(size // _TOKENS_A_SLOT), length, math.ceil(2 * size / length))


def _one_text_a_lane(size: int, length: int) -> Capacity:
    """The texts are longer than the next lane down."""
    size = max(size, 4 * length)
    texts = bucket(math.ceil(size / (length - max(length // 5, 7))))
    return Capacity(size, texts, length, texts)
