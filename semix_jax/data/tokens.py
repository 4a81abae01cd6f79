"""Texts as token ids."""

import dataclasses
from collections.abc import Iterator, Sequence

import numpy as np
import tokenizers

from semix_jax.data.examples import Examples, Text

TOKEN = np.dtype([("id", np.int32), ("segment", np.int8), ("sentence", np.int8)])
"""A tokenised text is an array of these. `sentence` is 1 or 2, and 0 for special tokens."""

NO_TOKENS = np.zeros(0, TOKEN)
_TEXTS_AT_ONCE = 2048  # The library's encodings are many times the size of our arrays.


def _as_tokens(encoding: tokenizers.Encoding) -> np.ndarray:
    tokens = np.empty(len(encoding), TOKEN)
    tokens["id"] = encoding.ids
    tokens["segment"] = encoding.type_ids
    tokens["sentence"] = [0 if index is None else index + 1 for index in encoding.sequence_ids]
    return tokens


def encode(tokenizer: tokenizers.Tokenizer, texts: Sequence[Text]) -> Iterator[tokenizers.Encoding]:
    inputs = [text[0] if len(text) == 1 else text for text in texts]
    for start in range(0, len(inputs), _TEXTS_AT_ONCE):
        yield from tokenizer.encode_batch(inputs[start : start + _TEXTS_AT_ONCE])


def tokenize(tokenizer: tokenizers.Tokenizer, texts: Sequence[Text]) -> list[np.ndarray]:
    return [_as_tokens(encoding) for encoding in encode(tokenizer, texts)]


@dataclasses.dataclass(frozen=True)
class Corpus:
    """Examples that are ready for a model."""

    texts: Sequence[Text]
    tokens: Sequence[np.ndarray]
    labels: np.ndarray
    sources: np.ndarray  # The row that each row is, or is an augmented copy of.

    @classmethod
    def of(cls, examples: Examples, tokenizer: tokenizers.Tokenizer) -> "Corpus":
        tokens = tokenize(tokenizer, examples.texts)
        return cls(examples.texts, tokens, examples.labels, np.arange(len(examples)))

    def with_copies(
        self, texts: Sequence[Text], sources: Sequence[int], tokenizer: tokenizers.Tokenizer
    ) -> "Corpus":
        rows = np.asarray(sources, int)
        return Corpus(
            texts=[*self.texts, *texts],
            tokens=[*self.tokens, *tokenize(tokenizer, texts)],
            labels=np.concatenate([self.labels, self.labels[rows]]),
            sources=np.concatenate([self.sources, rows]),
        )

    def __len__(self) -> int:
        return len(self.texts)
