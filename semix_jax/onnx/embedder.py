"""Sentence vectors from ONNX Runtime, which on a CPU starts many times sooner than JAX."""

import importlib.util
import os
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import onnxruntime

from semix_jax.encoders.checkpoints.saved import SavedEncoder
from semix_jax.onnx import graphs, sessions
from semix_jax.runtime import progress

INPUTS = "input_ids", "token_type_ids", "attention_mask", "special_tokens_mask"
_FUNCTION = "semix_jax.encoders.transformers.padded:of_saved"
_BATCH_TOKENS = 512


class Embedder:
    """Is called as `inference.Embedder` is."""

    def __init__(self, encoder: SavedEncoder, graph: bytes):
        self._session = sessions.start(graph, encoder.weights, onnxruntime.SessionOptions())
        self._width = encoder.width

    def __call__(self, tokens: Sequence[np.ndarray], title: str | None = None) -> np.ndarray:
        vectors = np.empty((len(tokens), self._width), np.float32)

        def read(rows: np.ndarray) -> int:
            (vectors[rows],) = self._session.run(None, _padded([tokens[row] for row in rows]))
            return len(rows)

        with (
            progress.bar(title, len(tokens), "text") as bar,
            ThreadPoolExecutor(cores()) as pool,
        ):
            for count in pool.map(read, _batches(np.array([len(text) for text in tokens]))):
                bar.update(count)
        return vectors


def graph_of(encoder: SavedEncoder) -> bytes | None:
    """Returns nothing without the converter, which a machine that only trains may lack."""
    if not importlib.util.find_spec("jax2onnx"):
        return None
    inputs = dict.fromkeys(INPUTS, ("windows", "length"))
    signature = graphs.Signature(_FUNCTION, encoder.architecture, inputs, ["vectors"])
    return graphs.cached(signature, encoder.weights)


def cores() -> int:
    """Those that this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _batches(lengths: np.ndarray) -> Iterator[np.ndarray]:
    """Yields the rows of texts of like length, longest first."""
    remaining = np.argsort(-lengths, kind="stable")
    while len(remaining):
        rows, remaining = np.split(remaining, [max(_BATCH_TOKENS // lengths[remaining[0]], 1)])
        yield rows


def _padded(tokens: Sequence[np.ndarray]) -> dict[str, np.ndarray]:
    arrays = np.zeros((len(INPUTS), len(tokens), max(map(len, tokens))), np.int32)
    for row, text in enumerate(tokens):
        fields = text["id"], text["segment"], np.ones(len(text)), text["sentence"] == 0
        arrays[:, row, : len(text)] = fields
    return dict(zip(INPUTS, arrays, strict=True))
