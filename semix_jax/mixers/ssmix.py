"""SSMix (Yoon et al. 2021): replacing an idle span of tokens by a telling one."""

import dataclasses

import jax
import jax.numpy as jnp
import numpy as np

from semix_jax.data.tokenization.tokens import Corpus
from semix_jax.encoders.base import Model
from semix_jax.encoders.layers.dropout import NO_DROPOUT, DropoutKey
from semix_jax.mixers.base import Batch, Drafts, Mixed, Mixer, Setting, anchor_tokens
from semix_jax.ops.spans import swap_salient_span
from semix_jax.pairing.base import Pairs


@dataclasses.dataclass(frozen=True)
class SSMix(Mixer):
    """Swaps one span in each sentence. Special tokens, length and segments stay."""

    shares = None
    ratio: float = 0.1

    def draft(self, corpus: Corpus, pairs: Pairs, rng: np.random.Generator) -> Drafts:
        return Drafts(anchor_tokens(corpus, pairs), pairs.shares)

    def __call__(self, model: Model, batch: Batch, key: DropoutKey, mixed_key: DropoutKey) -> Mixed:
        ids, shares = self.swap(batch, saliency(jax.lax.stop_gradient(model), batch))
        logits = model(batch.mixtures.texts.replace(ids=ids), mixed_key)
        return Mixed(model(batch.texts, key), logits, shares)

    def swap(self, batch: Batch, token_saliency: jax.Array) -> tuple[jax.Array, jax.Array]:
        """Returns the mixtures' packed ids, and the share of each that is the anchor's."""
        mixtures, texts = batch.mixtures, batch.texts
        both = jnp.stack([mixtures.anchors, mixtures.partners], axis=1)
        ids, scores, sentences = (
            texts.packing.to_texts(values)[both]
            for values in (texts.ids, token_saliency, texts.sentences)
        )
        has_partner = (mixtures.anchors != mixtures.partners)[:, None, None]
        swap = jax.vmap(swap_salient_span, in_axes=(0, 0, 0, None))
        swapped = jnp.zeros(len(both))
        for sentence in (1, 2):
            new_ids, size = swap(ids, scores, has_partner & (sentences == sentence), self.ratio)
            ids, swapped = ids.at[:, 0].set(new_ids), swapped + size
        counts = jnp.maximum(jnp.sum(sentences[:, 0] > 0, axis=-1), 1)
        return mixtures.texts.packing.to_tokens(ids[:, 0]), 1 - swapped / counts


def saliency(model: Model, batch: Batch) -> jax.Array:
    """Returns [tokens] root mean squares of the loss's gradient at the embeddings."""

    def loss(hidden: jax.Array) -> jax.Array:
        logits = model.finish(hidden, batch.texts.packing, NO_DROPOUT, start=0)
        return batch.target.loss(logits, batch.targets, jnp.ones(len(logits)))

    gradient = jax.grad(loss)(model.embed(batch.texts, NO_DROPOUT))
    return jnp.sqrt(jnp.mean(jnp.square(gradient), axis=-1))


def build(setting: Setting) -> SSMix:
    return SSMix()
