"""How a text of any length becomes windows that fit an encoder.

An export's script holds a copy of this file, so it imports nothing of ours. The parts of a text:
    whole: windows that cover it. A pair's short side is repeated beside each of its long side.
    first_window: as much as fits the encoder.
    start, first_line: its first 600 characters, or those before a line break.
    opening, ending: its first and its last sentence, which the mean of a long text drowns out.
"""

import itertools
import re
from collections.abc import Iterator, Sequence

from tokenizers import Encoding, Tokenizer

Sides = tuple[str, ...]  # One text, or the two of a pair.
Parts = list[list[Encoding]]  # The windows of each part of a text.
# Each finds 12 characters or more, and else all of those that it is given.
EXCERPTS = {
    "start": (r"(?s).*", slice(600)),
    "first_line": (r"(?s).{12,}?\n|.*", slice(600)),
    "opening": (r"(?s)(.{12,}?(?:[.!?]\s|[。\uff01\uff1f\n])|.*)", slice(200)),
    "ending": (r"(?s)(?:.*(?:[.!?]\s|[。\uff01\uff1f\n])(?=.{12}))?(.*)", slice(-200, None)),
}
_CHARACTERS_AT_ONCE = 2**18  # The library's encodings are many times the size of the texts.
_CHARACTERS_A_TOKEN = 64  # Far more than any text needs.


def split(tokenizer: Tokenizer, texts: Sequence[Sides], parts: Sequence[str]) -> Iterator[Parts]:
    """Yields each text's parts."""
    by_part = [_windows(tokenizer, texts, part) for part in parts]
    return map(list, zip(*by_part, strict=True))


def excerpt(text: Sides, part: str) -> Sides:
    if part not in EXCERPTS:
        return text
    pattern, span = EXCERPTS[part]
    return (re.findall(pattern, text[0][span])[0].strip(),)


def _windows(tokenizer: Tokenizer, texts: Sequence[Sides], part: str) -> Iterator[list[Encoding]]:
    is_whole = part == "whole"
    firsts = encode(tokenizer, [excerpt(text, part) for text in texts], is_whole)
    for text, first in zip(texts, firsts, strict=True):
        rest = first.overflowing if is_whole and shortened(tokenizer, text) == text else []
        yield [first, *rest]


def encode(tokenizer: Tokenizer, texts: Sequence[Sides], whole: bool = False) -> Iterator[Encoding]:
    """With `whole`, an encoding's overflow holds all of the text that truncation took."""
    # A user's "[SEP]" or "<mask>" is text. A tokenizer forgets this when it is saved or copied.
    tokenizer.encode_special_tokens = True
    limit = None if whole else _CHARACTERS_A_TOKEN * max_length(tokenizer)
    texts = [shortened(tokenizer, tuple(side[:limit] for side in text)) for text in texts]
    sizes = [*itertools.accumulate(sum(map(len, t)) + _CHARACTERS_AT_ONCE // 256 for t in texts)]
    inputs = [text if text[1:] else text[0] for text in texts]
    for _, rows in itertools.groupby(range(len(texts)), lambda i: sizes[i] // _CHARACTERS_AT_ONCE):
        yield from tokenizer.encode_batch([inputs[row] for row in rows])


def shortened(tokenizer: Tokenizer, text: Sides) -> Sides:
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


def are_cut(tokenizer: Tokenizer, texts: Sequence[Sides]) -> list[bool]:
    return [bool(encoding.overflowing) for encoding in encode(tokenizer, texts)]


def max_length(tokenizer: Tokenizer) -> int:
    assert tokenizer.truncation is not None
    return tokenizer.truncation["max_length"]
