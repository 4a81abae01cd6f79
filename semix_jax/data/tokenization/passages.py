"""Reading a text of any length: as passages that fit an encoder, whose vectors are pooled.

A text has one vector for each of these parts that its model reads:
    whole: the mean over windows that cover it, weighted by their tokens.
    first_window: as much as fits the encoder.
    opening, ending: its first and its last sentence, which the mean of a long text drowns out.
"""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from tokenizers import Tokenizer

from semix_jax.data.labels import Text
from semix_jax.data.tokenization.tokens import tokenize, windows

# Each finds a sentence of 12 characters or more, and else all of the 200 that it is given.
OPENING = r"(?s)(.{12,}?(?:[.!?]\s|[。\uff01\uff1f\n])|.*)"
ENDING = r"(?s)(?:.*(?:[.!?]\s|[。\uff01\uff1f\n])(?=.{12}))?(.*)"
SENTENCES = {"opening": (OPENING, slice(200)), "ending": (ENDING, slice(-200, None))}


class Passages(NamedTuple):
    tokens: list[np.ndarray]  # Each text's first window, and then all the other passages.
    places: np.ndarray  # Each passage's text and part, as text * parts + part.
    weights: np.ndarray  # Each passage's share of that part.
    parts: int

    @classmethod
    def of(cls, tokenizer: Tokenizer, texts: Sequence[Text], parts: Sequence[str]) -> "Passages":
        """The first part is `whole` or `first_window`."""
        if parts[0] == "whole":
            tokens, owners = windows(tokenizer, texts)
        else:
            tokens, owners = tokenize(tokenizer, texts), np.arange(len(texts))
        sizes = np.array([max(np.count_nonzero(each["sentence"]), 1) for each in tokens])
        weights, places = sizes / np.bincount(owners, sizes)[owners], owners * len(parts)
        for part, (pattern, span) in enumerate(map(SENTENCES.__getitem__, parts[1:]), 1):
            sentences = [(re.findall(pattern, text[span])[0].strip(),) for (text,) in texts]
            tokens += tokenize(tokenizer, sentences)
            places = np.r_[places, np.arange(len(texts)) * len(parts) + part]
            weights = np.r_[weights, np.ones(len(texts))]
        return cls(tokens, places, weights.astype(np.float32), len(parts))

    def of_first(self, count: int) -> tuple["Passages", np.ndarray]:
        """Returns the passages of the first texts, and where they stand among all."""
        kept = np.flatnonzero(self.places < count * self.parts)
        tokens = [self.tokens[at] for at in kept]
        return Passages(tokens, self.places[kept], self.weights[kept], self.parts), kept

    def pool(self, vectors: np.ndarray) -> np.ndarray:
        """Takes the passages' vectors, and returns the texts': [texts, parts, width]."""
        pooled = np.zeros((self.places.max(initial=-1) + 1, vectors.shape[1]), vectors.dtype)
        np.add.at(pooled, self.places, self.weights[:, None] * vectors)
        return pooled.reshape(-1, self.parts, vectors.shape[1])
