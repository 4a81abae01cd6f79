"""Texts as token ids."""

import dataclasses
import itertools
from collections.abc import Iterator, Sequence

import numpy as np
import tokenizers

from semix_jax.data.examples import Examples
from semix_jax.data.labels import Text

TOKEN = np.dtype([("id", np.int32), ("segment", np.int8), ("sentence", np.int8)])
"""A tokenised text is an array of these. `sentence` is 1 or 2, and 0 for special tokens."""

NO_TOKENS = np.zeros(0, TOKEN)
_CHARACTERS_AT_ONCE = 2**18  # The library's encodings are many times the size of our arrays.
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


def encode(
    tokenizer: tokenizers.Tokenizer, texts: Sequence[Text], whole: bool = False
) -> Iterator[tokenizers.Encoding]:
    """With `whole`, an encoding's overflow holds all of the text that truncation took."""
    # A user's "[SEP]" or "<mask>" is text. A tokenizer forgets this when it is saved or copied.
    tokenizer.encode_special_tokens = True
    limit = None if whole else _CHARACTERS_A_TOKEN * max_length(tokenizer)
    texts = [_shortened(tokenizer, tuple(side[:limit] for side in text)) for text in texts]
    inputs = [text if text[1:] else text[0] for text in texts]
    sizes = np.cumsum([sum(map(len, text)) + _CHARACTERS_AT_ONCE // 256 for text in texts])
    for _, rows in itertools.groupby(range(len(texts)), lambda i: sizes[i] // _CHARACTERS_AT_ONCE):
        yield from tokenizer.encode_batch([inputs[row] for row in rows])


def _shortened(tokenizer: tokenizers.Tokenizer, text: Text) -> Text:
    """Cuts a pair of two long sides, or the library would pair each piece with all the others."""
    if len(text) == 1 or min(map(len, text)) <= (most := max_length(tokenizer)):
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


def windows(
    tokenizer: tokenizers.Tokenizer, texts: Sequence[Text]
) -> tuple[list[np.ndarray], np.ndarray]:
    """Returns each text's first window and then all the others, and the text of each window.

    A pair's short side is repeated beside each window of its long side. If both sides are
    long, there is only the first window.
    """
    firsts, others, owners = [], list[np.ndarray](), list(range(len(texts)))
    for row, encoding in enumerate(encode(tokenizer, texts, whole=True)):
        firsts.append(_as_tokens(encoding))
        overflow = [] if has_two_long_sides(tokenizer, texts[row]) else encoding.overflowing
        others += map(_as_tokens, overflow)
        owners += [row] * len(overflow)
    return firsts + others, np.array(owners, int)


def has_two_long_sides(tokenizer: tokenizers.Tokenizer, text: Text) -> bool:
    return _shortened(tokenizer, text) != text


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
