"""The layers that fine-tuning trains, over lower ones that run once."""

import dataclasses
from collections.abc import Sequence

import numpy as np
from flax import nnx

from semix_jax.data.tokenization.passages import Passages
from semix_jax.data.tokenization.tokens import Corpus
from semix_jax.encoders.checkpoints.pretrained import Pretrained
from semix_jax.encoders.checkpoints.saved import SavedEncoder
from semix_jax.encoders.transformers.transformer import Transformer
from semix_jax.encoders.transformers.upper import CachedLayers, FrozenLayers, UpperLayers
from semix_jax.inference import Embedder, cache_lower_layers
from semix_jax.runtime import devices

_MOST_CACHED_BYTES = 2**29  # Past this, the frozen layers run again for each batch.


class Layers:
    """Takes the rows to train on, and the passages that trained copies will read.

    Attributes:
        top: the top `count` layers, or with no count the whole encoder.
        corpus: the rows as `top` takes them.
    """

    def __init__(
        self, pretrained: Pretrained, count: int | None, corpus: Corpus, passages: Passages
    ):
        self._whole = pretrained.checkpoint.encoder(pretrained.spec, nnx.Rngs(0))
        self._pretrained, self._mesh = pretrained, devices.data_mesh()
        self.top, tokens = self._whole, [*corpus.tokens, *passages.tokens]
        if count:
            self.top, tokens = self._split(self._whole.depth - count, tokens)
        self.corpus = dataclasses.replace(corpus, tokens=tokens[: len(corpus)])
        self._passages = passages._replace(tokens=tokens[len(corpus) :])

    def read(self, top: Transformer) -> np.ndarray:
        """Returns the passages' [texts, parts, width] vectors from a trained copy of `top`."""
        return self._passages.pool(Embedder(top, self._mesh)(self._passages.tokens))

    def saved(self, top: Transformer) -> SavedEncoder:
        whole = top.on_top_of(self._whole) if isinstance(top, UpperLayers) else top
        return SavedEncoder.of(self._pretrained, whole)

    def _split(
        self, start: int, tokens: Sequence[np.ndarray]
    ) -> tuple[UpperLayers, list[np.ndarray]]:
        whole, distinct = self._whole, {own.tobytes(): own for own in tokens}
        if 4 * whole.spec.width * sum(map(len, distinct.values())) > _MOST_CACHED_BYTES:
            return UpperLayers(whole, start, FrozenLayers(whole, start)), list(tokens)
        states, cached = cache_lower_layers(whole, [*distinct.values()], start, self._mesh, "read")
        renamed = dict(zip(distinct, cached, strict=True))
        upper = UpperLayers(whole, start, CachedLayers(states))
        return upper, [renamed[own.tobytes()] for own in tokens]
