"""What a mixer is given and what it returns."""

import abc
import dataclasses
from collections.abc import Callable, Mapping, Sequence
from typing import ClassVar, NamedTuple, Self

import jax
import numpy as np
import tokenizers
from flax import struct
from ml_collections import ConfigDict

from semix_jax.data.syntax.trees import Parse
from semix_jax.data.tokenization.packing import Array, Texts
from semix_jax.data.tokenization.tokens import NO_TOKENS, Corpus
from semix_jax.encoders.base import Model
from semix_jax.encoders.layers.dropout import DropoutKey
from semix_jax.ops.labels import mix
from semix_jax.pairing.base import Beta, Pairs
from semix_jax.targets import Target


class Setting(NamedTuple):
    """What a mixer may be built from."""

    depth: int  # The encoder's.
    layers: tuple[int, ...]  # Where to mix, counted in a stack of twelve.
    tokenizer: tokenizers.Tokenizer
    has_pairs: bool
    parses: Callable[[], Mapping[str, Parse]]  # Of every training sentence.


class Drafts(NamedTuple):
    """The host's part of one update's mixtures."""

    tokens: Sequence[np.ndarray]  # Each mixture's tokens, which fix its length and segments.
    shares: np.ndarray
    layer: int = 0


class Mixtures(struct.PyTreeNode):
    """Drafts on the device. Arrays have one entry for each slot of `texts`."""

    texts: Texts
    anchors: Array  # Slots of the originals.
    partners: Array
    shares: Array
    layer: Array  # A scalar.

    def blend(self, hidden: jax.Array, originals: Texts) -> jax.Array:
        """Mixes the originals' [tokens, channels] states position by position.

        Past its end a text adds zeros, so that no result depends on padding.
        """
        slots, positions = self.texts.packing.slots, self.texts.packing.positions
        anchors = originals.packing.tokens_at(hidden, self.anchors[slots], positions)
        partners = originals.packing.tokens_at(hidden, self.partners[slots], positions)
        return mix(anchors, partners, self.shares[slots])


class Batch(struct.PyTreeNode):
    """An update's examples, with any partners from outside it, and their mixtures."""

    texts: Texts
    targets: Array  # [texts, classes]
    mixtures: Mixtures
    target: Target = struct.field(pytree_node=False)


class Mixed(NamedTuple):
    original_logits: jax.Array
    logits: jax.Array
    shares: jax.Array  # The anchors' weights in the labels.


@dataclasses.dataclass(frozen=True)
class Mixer(abc.ABC):
    """One way to mix two texts. Equal mixers share compiled steps.

    Attributes:
        shares: its paper's distribution of lambda; None if it sets lambda itself.
        needs_words: it cannot start from the cached states of frozen layers.
        growth: how many times as long as their anchors a batch's mixtures tend to be, at most.
        loss_weights: its paper's weights on the originals and on the mixtures.
    """

    shares: ClassVar[Beta | None] = Beta(0.2, folded=True)
    needs_words: ClassVar[bool] = True
    growth: ClassVar[float] = 1.0
    loss_weights: tuple[float, float] = dataclasses.field(default=(0.5, 0.5), kw_only=True)

    @classmethod
    def from_config(cls, config: ConfigDict) -> Self:
        """Builds a mixer of the user's own, which overrides this to read fields."""
        return cls()

    def draft(self, corpus: Corpus, pairs: Pairs, rng: np.random.Generator) -> Drafts:
        """Runs on the host. By default a mixture has no tokens of its own."""
        return Drafts([NO_TOKENS] * len(pairs.anchors), pairs.shares)

    @abc.abstractmethod
    def __call__(self, model: Model, batch: Batch, key: DropoutKey, mixed_key: DropoutKey) -> Mixed:
        """Runs in the step, with one key for the originals and one for the mixtures."""


@dataclasses.dataclass(frozen=True)
class NoMixing(Mixer):
    """Plain training."""

    needs_words = False
    loss_weights: tuple[float, float] = (1.0, 0.0)

    def __call__(self, model: Model, batch: Batch, key: DropoutKey, mixed_key: DropoutKey) -> Mixed:
        logits = model(batch.texts, key)
        return Mixed(logits, logits[batch.mixtures.anchors], batch.mixtures.shares)


def anchor_tokens(corpus: Corpus, pairs: Pairs) -> list[np.ndarray]:
    """Drafts mixtures with the anchor's mask."""
    return [corpus.tokens[anchor] for anchor in pairs.anchors]


UNION_GROWTH = 1.4


def union_tokens(corpus: Corpus, pairs: Pairs) -> list[np.ndarray]:
    """Drafts mixtures as long as the longer text."""
    return [
        np.concatenate([tokens, corpus.tokens[partner][len(tokens) :]])
        for tokens, partner in zip(anchor_tokens(corpus, pairs), pairs.partners, strict=True)
    ]
