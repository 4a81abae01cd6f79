"""TMix (Chen et al. 2020): mixing hidden states between two layers."""

import dataclasses
import functools
import itertools

import jax
import numpy as np

from semix_jax.data.tokenization.tokens import Corpus
from semix_jax.encoders.base import Model
from semix_jax.encoders.layers.dropout import DropoutKey
from semix_jax.errors import UsageError
from semix_jax.mixers.base import Batch, Drafts, Mixed, Mixer, Setting, anchor_tokens
from semix_jax.pairing.base import Pairs


@dataclasses.dataclass(frozen=True)
class TMix(Mixer):
    """Mixes after a layer that is drawn for each batch. A mixture has the anchor's length.

    Mixtures reuse the unmixed texts' hidden states, and so skip the layers below the drawn one.
    That layer is traced, so one compiled step serves every choice. In a vmapped group of seeds,
    each draws its own layer, so only the layers below the lowest of `layers` are skipped.
    """

    needs_words = False
    layers: tuple[int, ...]

    def draft(self, corpus: Corpus, pairs: Pairs, rng: np.random.Generator) -> Drafts:
        return Drafts(anchor_tokens(corpus, pairs), pairs.shares, int(rng.choice(self.layers)))

    def __call__(self, model: Model, batch: Batch, key: DropoutKey, mixed_key: DropoutKey) -> Mixed:
        encoder, mixtures = model.encoder, batch.mixtures
        packing, mixed_packing = batch.texts.packing, mixtures.texts.packing
        stops = sorted(set(self.layers))

        hidden = encoder.layers(model.embed(batch.texts, key), packing, key, 0, stops[0])
        mixed = mixtures.blend(hidden, batch.texts)
        for start, stop in itertools.pairwise(stops):
            hidden = encoder.layers(hidden, packing, key, start, stop)
            mixed = jax.lax.cond(
                mixtures.layer <= start,
                functools.partial(encoder.layers, mixed, mixed_packing, mixed_key, start, stop),
                functools.partial(mixtures.blend, hidden, batch.texts),
            )
        return Mixed(
            model.finish(hidden, packing, key, stops[-1]),
            model.finish(mixed, mixed_packing, mixed_key, stops[-1]),
            mixtures.shares,
        )


def scale_layer(layer: int, depth: int) -> int:
    """Maps a layer of a 12-layer encoder to the same relative depth in one of `depth` layers."""
    return max((2 * layer * depth + 12) // 24, min(layer, 1))


def build(setting: Setting) -> TMix:
    if not setting.depth:
        raise UsageError(
            "tmix mixes between transformer layers, and cnn and lstm have none. "
            "Use --config.method=wordmixup or senmixup."
        )
    return TMix(tuple(scale_layer(layer, setting.depth) for layer in setting.layers))
