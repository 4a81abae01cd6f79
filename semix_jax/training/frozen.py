"""Running the frozen layers once, for a stage that trains only those above them."""

import functools
from collections.abc import Sequence

import jax
import numpy as np
from jax.sharding import Mesh

from semix_jax.data.layout import bucket
from semix_jax.data.packing import Texts
from semix_jax.encoders.dropout import NO_DROPOUT
from semix_jax.encoders.transformer import Transformer
from semix_jax.runtime import progress
from semix_jax.runtime.devices import replicate, replicated
from semix_jax.training.sorting import sorted_batches

_FEWEST_ROWS = 8192  # Small data sets then share their executables.


@functools.partial(jax.jit, static_argnames="stop")
def _lower_layers(encoder: Transformer, texts: Texts, stop: int) -> jax.Array:
    hidden = encoder.embed(encoder.words(texts.ids), texts, NO_DROPOUT)
    return encoder.layers(hidden, texts.packing, NO_DROPOUT, 0, stop)


def keep_states(
    encoder: Transformer, tokens: Sequence[np.ndarray], stop: int, mesh: Mesh, title: str | None
) -> tuple[jax.Array, list[np.ndarray]]:
    """Returns a table of the inputs to layer `stop`, and the tokens with its rows for ids."""
    encoder = replicate(encoder, mesh)
    ends = np.cumsum([len(text) for text in tokens])
    states = np.zeros((bucket(max(int(ends[-1]), _FEWEST_ROWS)), encoder.spec.width), np.float32)
    flat = np.concatenate(tokens)
    flat["id"] = np.arange(len(flat))
    kept = np.split(flat, ends[:-1])
    with progress.bar(title, len(tokens), "text") as bar:
        for rows, texts, slots in sorted_batches(tokens, mesh):
            hidden = np.asarray(_lower_layers(encoder, texts, stop))
            for row, start in zip(rows, np.asarray(texts.packing.starts)[slots], strict=True):
                states[kept[row]["id"]] = hidden[start : start + len(kept[row])]
            bar.update(len(rows))
    return jax.device_put(states, replicated(mesh)), kept
