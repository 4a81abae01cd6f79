"""Texts as token ids."""

import dataclasses
from collections.abc import Sequence

import numpy as np
import tokenizers

from semix_jax.data.examples import Examples
from semix_jax.data.labels import Text
from semix_jax.data.tokenization.windows import encode

TOKEN = np.dtype([("id", np.int32), ("segment", np.int8), ("sentence", np.int8)])
"""A tokenised text is an array of these. `sentence` is 1 or 2, and 0 for special tokens."""

NO_TOKENS = np.zeros(0, TOKEN)


def as_tokens(encoding: tokenizers.Encoding) -> np.ndarray:
    tokens = np.empty(len(encoding), TOKEN)
    tokens["id"] = encoding.ids
    tokens["segment"] = encoding.type_ids
    tokens["sentence"] = [0 if index is None else index + 1 for index in encoding.sequence_ids]
    return tokens


def tokenize(tokenizer: tokenizers.Tokenizer, texts: Sequence[Text]) -> list[np.ndarray]:
    return [as_tokens(encoding) for encoding in encode(tokenizer, texts)]


@dataclasses.dataclass(frozen=True)
class Corpus(Examples):
    """Tokenised examples: the originals first, and then any augmented copies."""

    tokens: Sequence[np.ndarray]
    sources: np.ndarray  # The row that each row is, or is a copy of.

    @classmethod
    def tokenized(
        cls,
        examples: Examples,
        tokenizer: tokenizers.Tokenizer,
        copies: Sequence[tuple[int, Text]] = (),
    ) -> "Corpus":
        """Each copy is a text, after the row that it was made from."""
        rows = np.array([*range(len(examples)), *(row for row, _ in copies)], int)
        texts = [*examples.texts, *(text for _, text in copies)]
        labelled = examples.target, examples.targets[rows], examples.weights[rows]
        return cls(texts, *labelled, tokenize(tokenizer, texts), rows)

    @property
    def originals(self) -> "Corpus":
        return self.take(np.unique(self.sources))

    def take(self, rows: np.ndarray) -> "Corpus":
        """The rows must be in order, and include the originals of any copies among them."""
        tokens, sources = [self.tokens[row] for row in rows], self.sources[rows]
        return Corpus(**vars(super().take(rows)), tokens=tokens, sources=rows.searchsorted(sources))

    def of_sources(self, rows: np.ndarray) -> "Corpus":
        """Keeps some originals and their copies."""
        return self.take(np.flatnonzero(np.isin(self.sources, rows)))
