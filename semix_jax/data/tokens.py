"""Texts as token ids."""

import dataclasses
from collections.abc import Iterator, Sequence

import numpy as np
import tokenizers

from semix_jax.data.examples import Examples
from semix_jax.data.labels import Text

TOKEN = np.dtype([("id", np.int32), ("segment", np.int8), ("sentence", np.int8)])
"""A tokenised text is an array of these. `sentence` is 1 or 2, and 0 for special tokens."""

NO_TOKENS = np.zeros(0, TOKEN)
_TEXTS_AT_ONCE = 256  # The library's encodings are many times the size of our arrays.
_CHARACTERS_A_TOKEN = 64  # Far more than any text needs.


def _as_tokens(encoding: tokenizers.Encoding) -> np.ndarray:
    tokens = np.empty(len(encoding), TOKEN)
    tokens["id"] = encoding.ids
    tokens["segment"] = encoding.type_ids
    tokens["sentence"] = [0 if index is None else index + 1 for index in encoding.sequence_ids]
    return tokens


def max_length(tokenizer: tokenizers.Tokenizer) -> int:
    assert tokenizer.truncation is not None
    return tokenizer.truncation["max_length"]


def encode(tokenizer: tokenizers.Tokenizer, texts: Sequence[Text]) -> Iterator[tokenizers.Encoding]:
    # A user's "[SEP]" or "<mask>" is text. A tokenizer forgets this when it is saved or copied.
    tokenizer.encode_special_tokens = True
    most = max_length(tokenizer)
    for start in range(0, len(texts), _TEXTS_AT_ONCE):
        chunk = texts[start : start + _TEXTS_AT_ONCE]
        yield from tokenizer.encode_batch([_shortened(tokenizer, text, most) for text in chunk])


def _shortened(tokenizer: tokenizers.Tokenizer, text: Text, most: int) -> str | Text:
    """Drops what truncation would. The library first pairs each piece of a side with all others."""
    text = tuple(side[: _CHARACTERS_A_TOKEN * most] for side in text)
    if len(text) == 1:
        return text[0]
    if min(map(len, text)) <= most:
        return text
    sides = [tokenizer.encode(side, add_special_tokens=False) for side in text]
    first, second = (len(side) + sum(map(len, side.overflowing)) for side in sides)
    if min(first, second) <= most:
        return text
    # An odd token goes to the longer side, so that one stays longer.
    lasts = (-1, -most // 4) if first > second else (-most // 4, -1)
    return tuple(t[: side.offsets[at][1]] for t, side, at in zip(text, sides, lasts, strict=True))


def tokenize(tokenizer: tokenizers.Tokenizer, texts: Sequence[Text]) -> list[np.ndarray]:
    return [_as_tokens(encoding) for encoding in encode(tokenizer, texts)]


def are_cut(tokenizer: tokenizers.Tokenizer, texts: Sequence[Text]) -> list[bool]:
    return [bool(encoding.overflowing) for encoding in encode(tokenizer, texts)]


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
