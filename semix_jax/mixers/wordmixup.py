"""wordMixup (Guo et al. 2019): mixing word vectors position by position."""

import numpy as np

from semix_jax.data.tokenization.tokens import Corpus
from semix_jax.encoders.base import Model
from semix_jax.encoders.layers.dropout import DropoutKey
from semix_jax.mixers.base import UNION_GROWTH, Batch, Drafts, Mixed, Mixer, Setting, union_tokens
from semix_jax.pairing.base import Beta, Pairs


class WordMixup(Mixer):
    """Mixes before a transformer adds position and segment embeddings, unlike EmbedMix."""

    shares = Beta(1.0, folded=False, per_pair=True)
    growth = UNION_GROWTH

    def draft(self, corpus: Corpus, pairs: Pairs, rng: np.random.Generator) -> Drafts:
        return Drafts(union_tokens(corpus, pairs), pairs.shares)

    def __call__(self, model: Model, batch: Batch, key: DropoutKey, mixed_key: DropoutKey) -> Mixed:
        mixtures = batch.mixtures
        words = mixtures.blend(model.encoder.words(batch.texts.ids), batch.texts)
        hidden = model.encoder.embed(words, mixtures.texts, mixed_key)
        logits = model.finish(hidden, mixtures.texts.packing, mixed_key, start=0)
        return Mixed(model(batch.texts, key), logits, mixtures.shares)


def build(setting: Setting) -> WordMixup:
    return WordMixup(loss_weights=(0.0, 1.0))
