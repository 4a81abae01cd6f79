"""Fixed tokens around a text: a model's prompt, or the words around a mask.

They are added as special tokens, so truncation and the mixers leave them whole, and they are
saved with the tokenizer.
"""

import itertools
from collections.abc import Mapping, Sequence

from tokenizers import Encoding, Tokenizer, pre_tokenizers, processors

Template = Sequence[tuple[int | str, int]]
"""Token ids, and `$A` and `$B` for the texts, each with its segment id."""


def with_prompt(tokenizer: Tokenizer, prompt: str) -> Tokenizer:
    """Puts a prompt before each text, or before the first text of a pair."""
    ids = tokenizer.encode(prompt.rstrip(), add_special_tokens=False).ids
    if tokenizer.encode("").ids[1:-1] == ids:  # It was saved with the prompt.
        return tokenizer
    single, pair = (
        [first, *((each, first[1]) for each in ids), *rest]
        for first, *rest in map(_template_of, (tokenizer.encode("a"), tokenizer.encode("a", "a")))
    )
    tokenizer = _with_templates(tokenizer, single, pair)
    # In byte-level BPE, the prompt's last space is part of the text's first token.
    if prompt.endswith(" ") and isinstance(tokenizer.pre_tokenizer, pre_tokenizers.ByteLevel):
        tokenizer.pre_tokenizer.add_prefix_space = True
    return tokenizer


def with_mask(tokenizer: Tokenizer, mask: int) -> Tokenizer:
    """Makes `TEXT It was MASK.` of a text, and `FIRST? MASK, SECOND` of a pair."""

    def ids(words: str) -> list[int]:
        # After a word, since SentencePiece would put a space before a mark that stands alone.
        word, both = tokenizer.encode_batch(["a", f"a{words}"], add_special_tokens=False)
        return both.ids[len(word) :]

    start, *_, end = tokenizer.encode("").ids
    single: list[int | str] = [start, "$A", *ids(" It was"), mask, *ids("."), end]
    pair: list[int | str] = [start, "$A", *ids("?"), mask, *ids(","), "$B", end]
    return _with_templates(tokenizer, [(x, 0) for x in single], [(x, 0) for x in pair])


def renumbered(tokenizer: Tokenizer, ids: Mapping[int, int]) -> Tokenizer:
    """Gives the fixed tokens their ids in a pruned vocabulary."""
    single, pair = (
        [(ids[part] if isinstance(part, int) else part, segment) for part, segment in template]
        for template in map(_template_of, (tokenizer.encode("a"), tokenizer.encode("a", "a")))
    )
    return _with_templates(tokenizer, single, pair)


def _template_of(example: Encoding) -> Template:
    """Returns the template with which an example was encoded."""
    parts = zip(example.ids, example.sequence_ids, example.type_ids, strict=True)
    template: list[tuple[int | str, int]] = []
    for text, group in itertools.groupby(parts, lambda part: part[1]):
        tokens = [(token, segment) for token, _, segment in group]
        template += tokens if text is None else [(("$A", "$B")[text], tokens[0][1])]
    return template


def _with_templates(tokenizer: Tokenizer, single: Template, pair: Template) -> Tokenizer:
    tokenizer = Tokenizer.from_str(tokenizer.to_str())
    ids = {part for part, _ in (*single, *pair) if isinstance(part, int)}
    tokenizer.post_processor = processors.TemplateProcessing(
        [f"{part}:{segment}" for part, segment in single],
        [f"{part}:{segment}" for part, segment in pair],
        [{"id": str(each), "ids": [each], "tokens": [tokenizer.id_to_token(each)]} for each in ids],
    )
    return tokenizer
