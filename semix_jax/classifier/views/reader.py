"""Texts in, vectors out. Fitting and predicting both read this way, and through the store."""

import functools
import hashlib
import json
import time
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from etils import epy

from semix_jax import __version__
from semix_jax.classifier.views import store
from semix_jax.data.labels import Text
from semix_jax.data.tokenization import windows
from semix_jax.data.tokenization.passages import Passages, mean_tokens
from semix_jax.encoders.checkpoints.saved import SavedEncoder
from semix_jax.onnx import embedder
from semix_jax.runtime import accelerators

with epy.lazy_imports():
    from semix_jax import inference
    from semix_jax.runtime import devices

Embedder = Callable[[Sequence[np.ndarray], str | None], np.ndarray]


class Reader:
    """An encoder, and the parts of a text that it gives a vector each.

    A model folder brings the encoder's graph and checksum, which are otherwise worked out.
    """

    def __init__(
        self,
        encoder: SavedEncoder,
        parts: Sequence[str],
        graph: bytes | None = None,
        checksum: str | None = None,
    ):
        self.encoder, self.parts = encoder, tuple(parts)
        self._saved_graph, self._checksum = graph, checksum

    def __call__(self, texts: Sequence[Text], title: str | None = None) -> np.ndarray:
        """Returns [texts, parts, width] vectors. A title shows a progress bar."""
        if not texts:  # A cascade may have answered them all, and then nothing need be loaded.
            return np.zeros((0, len(self.parts), self.encoder.width), np.float32)
        passages = Passages.of(self.encoder.tokenizer, texts, self.parts)
        prefix = self._key if (is_stored := store.most_bytes() > 0) else b""
        keys = [hashlib.sha256(prefix + own.tobytes()).digest() for own in passages.tokens]
        tokens = dict(zip(keys, passages.tokens, strict=True))
        vectors = store.find(tokens) if is_stored else {}
        if missing := [key for key in tokens if key not in vectors]:
            new = self._embedder([tokens[key] for key in missing], title)
            vectors |= dict(zip(missing, new, strict=True))
            if is_stored:
                store.keep({key: vectors[key] for key in missing})
        stacked = np.array([vectors[key] for key in keys], np.float32)
        return passages.pool(stacked.reshape(len(keys), self.encoder.width))

    def operations(self, texts: Sequence[Text]) -> float:
        """Estimates the floating-point operations that it takes to read one such text."""
        named = self.encoder.weights.items()
        weights = sum(own.size for name, own in named if "embeddings" not in name)
        return 2 * weights * mean_tokens(self.encoder.tokenizer, texts, self.parts)

    def rate(self) -> float:
        """Measures its operations a second, on enough made-up texts to keep each core busy."""
        texts = [("time " * 50,)] * 10 * embedder.cores()
        tokens, read = Passages.of(self.encoder.tokenizer, texts, self.parts).tokens, self._embedder
        started = time.perf_counter()
        read(tokens, None)
        return len(texts) * self.operations(texts[:1]) / (time.perf_counter() - started)

    def cuts(self, texts: Sequence[Text]) -> list[bool]:
        """Says of each text whether some of what it should read goes unread."""
        if "whole" in self.parts:
            return [windows.shortened(self.encoder.tokenizer, text) != text for text in texts]
        if "first_window" in self.parts:
            return windows.are_cut(self.encoder.tokenizer, texts)
        return [False] * len(texts)

    @functools.cached_property
    def graph(self) -> bytes | None:
        """The encoder for ONNX Runtime, unless this machine cannot convert it."""
        return self._saved_graph or embedder.graph_of(self.encoder)

    @functools.cached_property
    def _key(self) -> bytes:
        graph, checksum = self.graph or b"", self._checksum or self.encoder.checksum()
        described = __version__, checksum, self.encoder.architecture
        return hashlib.sha256(json.dumps(described, sort_keys=True).encode() + graph).digest()

    @functools.cached_property
    def _embedder(self) -> Embedder:
        if accelerators.are_present() or not self.graph:
            return inference.Embedder(self.encoder.module(), devices.data_mesh())
        return embedder.Embedder(self.encoder, self.graph)

    def __getstate__(self) -> dict[str, Any]:
        """Leaves out the embedder, since devices cannot be copied to another process."""
        return {name: value for name, value in vars(self).items() if name != "_embedder"}
