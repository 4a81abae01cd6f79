"""Sentence vectors from a pretrained transformer that are useful before any fine-tuning."""

import dataclasses

from semix_jax.encoders.checkpoints.pretrained import Pretrained
from semix_jax.encoders.readouts import templates
from semix_jax.encoders.readouts.readout import Readout
from semix_jax.encoders.transformers import masked_lm


def pooled(pretrained: Pretrained) -> Pretrained:
    """Uses the model's own pooling, a classifier's, or else the mean of the tokens."""
    readout = pretrained.spec.readout
    if readout.pooler:  # The folder has no pooling of its own.
        heads = pretrained.config.get("architectures") or ()
        classifies = any(head.endswith("SequenceClassification") for head in heads)
        pooling = pretrained.config.get("classifier_pooling", "cls") if classifies else "mean"
        readout = Readout((pooling,), pooler=False)
    return _with_readout(pretrained, readout)


def can_fill_masks(pretrained: Pretrained) -> bool:
    """Whether `cloze` applies. It moves the mask to the front, so positions must be absolute."""
    spec = pretrained.spec
    return masked_lm.has_head(pretrained) and spec.position_embeddings and not spec.relative_buckets


def cloze(pretrained: Pretrained) -> Pretrained:
    """Uses the hidden state at the mask of `TEXT It was MASK.`, or of `FIRST? MASK, SECOND`."""
    mask = pretrained.mask_id
    assert mask is not None
    templated = pretrained._replace(tokenizer=templates.with_mask(pretrained.tokenizer, mask))
    return _with_readout(templated, Readout(pooler=False, mask_id=mask))


def _with_readout(pretrained: Pretrained, readout: Readout) -> Pretrained:
    # Without dropout a step compiles sooner, and label smoothing needs no second forward pass.
    spec = dataclasses.replace(pretrained.spec, readout=readout, dropout=0, attention_dropout=0)
    return pretrained._replace(spec=spec)
