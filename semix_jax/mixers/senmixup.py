"""senMixup (Guo et al. 2019): mixing sentence vectors just before the classification head."""

from semix_jax.encoders.base import Model
from semix_jax.encoders.layers.dropout import DropoutKey
from semix_jax.mixers.base import Batch, Mixed, Mixer, Setting
from semix_jax.ops.labels import mix
from semix_jax.pairing.base import Beta


class SenMixup(Mixer):
    shares = Beta(1.0, folded=False, per_pair=True)
    needs_words = False

    def __call__(self, model: Model, batch: Batch, key: DropoutKey, mixed_key: DropoutKey) -> Mixed:
        mixtures, packing = batch.mixtures, batch.texts.packing
        vectors = model.vectors(model.embed(batch.texts, key), packing, key, start=0)
        mixed = mix(vectors[mixtures.anchors], vectors[mixtures.partners], mixtures.shares)
        return Mixed(
            model.classify(vectors, packing, key),
            model.classify(mixed, mixtures.texts.packing, mixed_key),
            mixtures.shares,
        )


def build(setting: Setting) -> SenMixup:
    return SenMixup(loss_weights=(0.0, 1.0))
