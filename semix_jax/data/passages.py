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
import scipy.sparse
from tokenizers import Tokenizer

from semix_jax.data.labels import Text
from semix_jax.data.tokens import tokenize, windows

# Each finds a sentence of 12 characters or more, and else all of the 200 that it is given.
OPENING = r"(?s)(.{12,}?(?:[.!?]\s|[。\uff01\uff1f\n])|.*)"
ENDING = r"(?s)(?:.*(?:[.!?]\s|[。\uff01\uff1f\n])(?=.{12}))?(.*)"
_SENTENCES = {"opening": (OPENING, slice(200)), "ending": (ENDING, slice(-200, None))}


class Passages(NamedTuple):
    tokens: list[np.ndarray]  # Each text's first window, and then all the other passages.
    weights: list[scipy.sparse.csr_array]  # For each part, [texts, passages].

    @classmethod
    def of(cls, tokenizer: Tokenizer, texts: Sequence[Text], parts: Sequence[str]) -> "Passages":
        """The first part is `whole` or `first_window`."""
        if parts[0] == "whole":
            tokens, owners = windows(tokenizer, texts)
        else:
            tokens, owners = tokenize(tokenizer, texts), np.arange(len(texts))
        sizes = np.array([max(np.count_nonzero(each["sentence"]), 1) for each in tokens])
        entries = [(sizes / np.bincount(owners, sizes)[owners], (owners, np.arange(len(tokens))))]
        for pattern, span in map(_SENTENCES.__getitem__, parts[1:]):
            rows = np.arange(len(texts))
            entries.append((np.ones(len(texts)), (rows, len(tokens) + rows)))
            sentences = [(re.findall(pattern, text[span])[0].strip(),) for (text,) in texts]
            tokens += tokenize(tokenizer, sentences)
        shape = len(texts), len(tokens)
        return cls(tokens, [scipy.sparse.csr_array(each, shape, np.float32) for each in entries])

    def of_first(self, count: int) -> tuple["Passages", np.ndarray]:
        """Returns the passages of the first texts, and where they stand among all."""
        weights = [each[:count] for each in self.weights]
        kept = np.unique(np.concatenate([each.indices for each in weights]))
        return Passages([self.tokens[at] for at in kept], [each[:, kept] for each in weights]), kept

    def pool(self, vectors: np.ndarray) -> np.ndarray:
        """Takes the passages' vectors, and returns the texts': [texts, parts, width]."""
        return np.stack([weights @ vectors for weights in self.weights], axis=1)
