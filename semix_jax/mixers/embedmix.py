"""EmbedMix (as in Yoon et al. 2021): mixing the output of the embedding block."""

import numpy as np

from semix_jax.data.tokenization.tokens import Corpus
from semix_jax.encoders.base import Model
from semix_jax.encoders.layers.dropout import DropoutKey
from semix_jax.mixers.base import UNION_GROWTH, Batch, Drafts, Mixed, Mixer, Setting, union_tokens
from semix_jax.pairing.base import Pairs


class EmbedMix(Mixer):
    """A mixture is as long as the longer text: its attention mask is the union of theirs."""

    growth = UNION_GROWTH

    def draft(self, corpus: Corpus, pairs: Pairs, rng: np.random.Generator) -> Drafts:
        return Drafts(union_tokens(corpus, pairs), pairs.shares)

    def __call__(self, model: Model, batch: Batch, key: DropoutKey, mixed_key: DropoutKey) -> Mixed:
        mixtures = batch.mixtures
        hidden = model.embed(batch.texts, key)
        mixed = mixtures.blend(hidden, batch.texts)
        return Mixed(
            model.finish(hidden, batch.texts.packing, key, start=0),
            model.finish(mixed, mixtures.texts.packing, mixed_key, start=0),
            mixtures.shares,
        )


def build(setting: Setting) -> EmbedMix:
    return EmbedMix()
