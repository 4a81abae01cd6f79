"""Running a model over many texts, with dropout off."""

from collections.abc import Iterator, Sequence

import jax
import numpy as np
from jax.sharding import Mesh

from semix_jax import progress
from semix_jax.data.packing import MIN_LENGTH, Capacity, Layout, Texts, power_of_two
from semix_jax.encoders.base import Model
from semix_jax.encoders.noise import SILENCE
from semix_jax.pairing.base import Outputs
from semix_jax.training.mesh import replicated, shard

_TOKENS_PER_DEVICE = 2048


@jax.jit
def _forward(model: Model, texts: Texts) -> tuple[jax.Array, jax.Array]:
    vectors = model.vectors(model.embed(texts, SILENCE), texts.packing, SILENCE, start=0)
    return model.classify(vectors, texts.packing, SILENCE), vectors


def infer(
    model: Model, tokens: Sequence[np.ndarray], mesh: Mesh, title: str | None = None
) -> Outputs:
    """Returns logits and sentence vectors in the order given. A title shows a progress bar."""
    model = jax.device_put(model, replicated(mesh))
    logits = np.empty((len(tokens), model.head.out_features), np.float32)
    vectors = np.empty((len(tokens), model.encoder.width), np.float32)
    with progress.bar(title, len(tokens), "text") as bar:
        for rows, texts, slots in sorted_batches(tokens, mesh):
            batch_logits, batch_vectors = jax.device_get(_forward(model, texts))
            logits[rows], vectors[rows] = batch_logits[slots], batch_vectors[slots]
            bar.update(len(rows))
    return Outputs(logits, vectors)


def sorted_batches(
    tokens: Sequence[np.ndarray], mesh: Mesh
) -> Iterator[tuple[np.ndarray, Texts, np.ndarray]]:
    """Yields rows of like length, their packed texts on the devices, and their slots."""
    lengths = np.array([len(text) for text in tokens])
    remaining = np.argsort(-lengths, kind="stable")
    while len(remaining):
        # The slots follow from the longest text, so each power of two has one shape.
        longest = max(int(lengths[remaining[0]]), MIN_LENGTH)
        most_texts = max(2 * _TOKENS_PER_DEVICE // power_of_two(longest), 1)
        # Shards differ by less than one text, so this much always fits.
        budget = _TOKENS_PER_DEVICE * mesh.size - longest * (mesh.size - 1)
        totals = np.cumsum(lengths[remaining[: most_texts * mesh.size]])
        count = max(int(np.searchsorted(totals, budget, side="right")), 1)
        rows, remaining = remaining[:count], remaining[count:]

        layout = Layout([tokens[row] for row in rows], mesh.size)
        if len(remaining):
            room = layout.needs._replace(
                tokens=max(layout.needs.tokens, _TOKENS_PER_DEVICE), texts=most_texts
            )
        else:
            room = Capacity(*map(power_of_two, layout.needs))
        texts, slots = layout.pack(room)
        yield rows, shard(texts, mesh), slots
