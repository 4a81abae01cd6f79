"""Ways to read a pretrained transformer that tell classes apart before any training."""

import dataclasses
import re

from tokenizers import Tokenizer, processors

from semix_jax.encoders import masked_lm
from semix_jax.encoders.pretrained import Pretrained
from semix_jax.encoders.readout import Readout


def pooled(pretrained: Pretrained, name: str, pairs: bool) -> Pretrained:
    """Reads where the model was trained to be read, or else the mean of its tokens."""
    readout = pretrained.spec.readout
    if readout.pooler:  # The folder has no pooling of its own.
        heads = pretrained.config.get("architectures") or ()
        classifies = any(head.endswith("SequenceClassification") for head in heads)
        readout = Readout(("cls" if classifies else "mean",), pooler=False)
    if re.search(r"\be5-(small|base|large)", name) and not pairs:  # E5 was trained on this prefix.
        pretrained = _templated(pretrained, before=_ids(pretrained, "query:"))
    return _reading(pretrained, readout)


def can_fill_masks(pretrained: Pretrained) -> bool:
    """The mask is moved to the front, which relative positions would notice."""
    return masked_lm.has_head(pretrained) and not pretrained.spec.relative_buckets


def cloze(pretrained: Pretrained) -> Pretrained:
    """Reads the mask of `TEXT It was MASK.`, or of `FIRST? MASK, SECOND`."""
    mask = pretrained.mask_id
    assert mask is not None
    after = [*_ids(pretrained, " It was"), mask, *_ids(pretrained, ".")]
    between = [*_ids(pretrained, "?"), mask, *_ids(pretrained, ",")]
    templated = _templated(pretrained, after=after, between=between)
    return _reading(templated, Readout(pooler=False, mask_id=mask))


def _templated(pretrained: Pretrained, **pieces: list[int]) -> Pretrained:
    """The pieces become special tokens, so truncation and the mixers leave them whole."""
    tokenizer = Tokenizer.from_str(pretrained.tokenizer.to_str())
    start, end = tokenizer.encode("").ids
    pieces |= {"start": [start], "end": [end]}
    single, pair = (
        [part for part in template.split() if part in pieces or part.startswith("$")]
        for template in ("start before $A after end", "start before $A between $B:0 end")
    )
    special_tokens = [
        {"id": name, "ids": ids, "tokens": list(map(tokenizer.id_to_token, ids))}
        for name, ids in pieces.items()
    ]
    tokenizer.post_processor = processors.TemplateProcessing(single, pair, special_tokens)
    return pretrained._replace(tokenizer=tokenizer)


def _ids(pretrained: Pretrained, words: str) -> list[int]:
    return pretrained.tokenizer.encode(words, add_special_tokens=False).ids


def _reading(pretrained: Pretrained, readout: Readout) -> Pretrained:
    # Without dropout a step compiles sooner, and the smoother's pass is the training pass.
    spec = dataclasses.replace(pretrained.spec, readout=readout, dropout=0, attention_dropout=0)
    return pretrained._replace(spec=spec)
