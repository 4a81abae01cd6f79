"""The windows of many texts, and the pooling of their vectors."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from tokenizers import Tokenizer

from semix_jax.data.labels import Text
from semix_jax.data.tokenization import windows
from semix_jax.data.tokenization.tokens import as_tokens

_SAMPLE = 100


class Passages(NamedTuple):
    tokens: list[np.ndarray]  # Of every window of every part of every text, in order.
    places: np.ndarray  # Each window's text and part, as text * parts + part.
    weights: np.ndarray  # Each window's share of that part's tokens.
    parts: int

    @classmethod
    def of(cls, tokenizer: Tokenizer, texts: Sequence[Text], parts: Sequence[str]) -> "Passages":
        split = windows.split(tokenizer, texts, parts)
        by_part = [list(map(as_tokens, part)) for text in split for part in text]
        tokens = [window for part in by_part for window in part]
        places = np.repeat(np.arange(len(by_part)), np.fromiter(map(len, by_part), int))
        sizes = np.array([max(np.count_nonzero(each["sentence"]), 1) for each in tokens])
        weights = sizes / np.bincount(places, sizes)[places]
        return cls(tokens, places, weights.astype(np.float32), len(parts))

    def pool(self, vectors: np.ndarray) -> np.ndarray:
        """Takes the windows' vectors, and returns the texts': [texts, parts, width]."""
        pooled = np.zeros((self.places.max(initial=-1) + 1, vectors.shape[1]), vectors.dtype)
        np.add.at(pooled, self.places, self.weights[:, None] * vectors)
        return pooled.reshape(-1, self.parts, vectors.shape[1])


def mean_tokens(tokenizer: Tokenizer, texts: Sequence[Text], parts: Sequence[str]) -> float:
    """Estimates the tokens in all the windows of one such text."""
    sample = texts[:: len(texts) // _SAMPLE + 1]
    return sum(map(len, Passages.of(tokenizer, sample, parts).tokens)) / max(len(sample), 1)
