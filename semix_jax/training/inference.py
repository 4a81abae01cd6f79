"""Running a model over many texts, with dropout off."""

import functools
from collections.abc import Iterator, Sequence
from typing import Any

import jax
import numpy as np
from jax.sharding import Mesh

from semix_jax import progress
from semix_jax.data.layout import MIN_LENGTH, Capacity, Layout, bucket, power_of_two
from semix_jax.data.packing import Texts
from semix_jax.encoders.base import Model
from semix_jax.encoders.noise import SILENCE
from semix_jax.pairing.base import Outputs
from semix_jax.training.mesh import on_cpu, replicate, replicated, shard

# Tokens a device. A CPU is as quick with few, and a short job's one batch is then less filler.
_CPU_TOKENS, _ACCELERATOR_TOKENS = 512, 4096
_TOKENS_A_SLOT = 8


@functools.partial(jax.jit, static_argnames=("structure", "mesh"))
def _forward(
    weights: list[jax.Array], texts: Texts, structure: Any, mesh: Mesh
) -> tuple[jax.Array, jax.Array]:
    model = jax.tree.unflatten(structure, weights)
    vectors = model.vectors(model.embed(texts, SILENCE), texts.packing, SILENCE, start=0)
    outputs = model.classify(vectors, texts.packing, SILENCE), vectors
    return jax.lax.with_sharding_constraint(outputs, replicated(mesh))


class Reader:
    """A model on the devices. Sending and flattening it take longer than one short text does."""

    def __init__(self, model: Model, mesh: Mesh):
        weights, structure = jax.tree.flatten(model)
        self._forward = functools.partial(
            _forward, replicate(weights, mesh), structure=structure, mesh=mesh
        )
        self._mesh, self._widths = mesh, (model.head.out_features, model.encoder.width)

    def __call__(
        self, tokens: Sequence[np.ndarray], title: str | None = None, lane: int | None = None
    ) -> Outputs:
        """Returns logits and sentence vectors in the order given. A title shows a progress bar."""
        logits, vectors = (np.empty((len(tokens), width), np.float32) for width in self._widths)
        with progress.bar(title, len(tokens), "text") as bar:
            batches = sorted_batches(tokens, self._mesh, lane)
            results = ((rows, self._forward(texts), slots) for rows, texts, slots in batches)
            for rows, outputs, slots in _one_ahead(results):
                logits[rows], vectors[rows] = (each[slots] for each in jax.device_get(outputs))
                bar.update(len(rows))
        return Outputs(logits, vectors)


def infer(
    model: Model,
    tokens: Sequence[np.ndarray],
    mesh: Mesh,
    title: str | None = None,
    lane: int | None = None,
) -> Outputs:
    return Reader(model, mesh)(tokens, title, lane)


def sorted_batches(
    tokens: Sequence[np.ndarray], mesh: Mesh, lane: int | None = None
) -> Iterator[tuple[np.ndarray, Texts, np.ndarray]]:
    """Yields rows of like length, their packed texts on the devices, and their slots.

    Each power of two of length has one shape. Given a `lane`, all texts that fit it have one.
    """
    lengths = np.array([len(text) for text in tokens])
    remaining = np.argsort(-lengths, kind="stable")
    while len(remaining):
        longest = max(int(lengths[remaining[0]]), MIN_LENGTH)
        length = max(lane, bucket(longest)) if lane else power_of_two(longest)
        size = max(_CPU_TOKENS if on_cpu(mesh) else _ACCELERATOR_TOKENS, 4 * length)
        # Two lanes are always more than half full between them.
        room = Capacity(size, size // _TOKENS_A_SLOT, length, -(-2 * size // length))
        # Shards differ by less than one text, so this much always fits.
        budget = size * mesh.size - longest * (mesh.size - 1)
        totals = np.cumsum(lengths[remaining[: room.texts * mesh.size]])
        rows, remaining = np.split(remaining, [np.searchsorted(totals, budget, side="right")])

        layout = Layout([tokens[row] for row in rows], mesh.size)
        is_small_job = len(rows) == len(tokens) and not lane
        texts, slots = layout.pack(layout.tight() if is_small_job else room)
        yield rows, shard(texts, mesh), slots


def _one_ahead(items: Iterator[Any]) -> Iterator[Any]:
    """Starts on the next batch before the last is read, so that packing overlaps computing."""
    waiting: list[Any] = []
    for item in items:
        yield from waiting
        waiting = [item]
    yield from waiting
