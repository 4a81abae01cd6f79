"""TMix (Chen et al. 2020): mixing hidden states between two layers."""

import dataclasses
import functools
import itertools

import jax
import numpy as np

from semix_jax.data.tokens import Corpus
from semix_jax.encoders.base import Model
from semix_jax.encoders.dropout import DropoutKey
from semix_jax.errors import UsageError
from semix_jax.mixers.base import Batch, Drafts, Mixed, Mixer, Setting, anchor_tokens
from semix_jax.pairing.base import Pairs


@dataclasses.dataclass(frozen=True)
class TMix(Mixer):
    """Mixes after a layer drawn for each batch, and goes on with the anchor's mask.

    A mixture starts from states that the originals' pass has already computed. The layer
    is a traced value, so one executable serves them all and skips the layers below it.
    Seeds that share a step draw different layers, so there only those below the lowest are skipped.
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
    """Moves a layer of twelve to the same height in a stack of `depth`."""
    return max((2 * layer * depth + 12) // 24, min(layer, 1))


def build(setting: Setting) -> TMix:
    if not setting.depth:
        raise UsageError(
            "tmix mixes between transformer layers, and cnn and lstm have none. "
            "Use --config.method=wordmixup or senmixup."
        )
    return TMix(tuple(scale_layer(layer, setting.depth) for layer in setting.layers))
