"""From a pairer's choices to the step's inputs."""

import dataclasses
from collections.abc import Sequence
from typing import Any, NamedTuple, Self

import numpy as np

from semix_jax.data.tokenization.layout import Capacity, Layout
from semix_jax.data.tokenization.tokens import Corpus
from semix_jax.encoders.layers.dropout import DropoutKey
from semix_jax.mixers.base import Batch, Drafts, Mixer, Mixtures
from semix_jax.pairing.base import Pairs
from semix_jax.runtime.seeding import draw_seed
from semix_jax.training.objective import Inputs


class BatchPlan(NamedTuple):
    """One seed's batches for a whole stage."""

    corpus: Corpus
    pairs: Sequence[Pairs]  # Of each update.
    rng: np.random.Generator  # For drafts and dropout. It moves on with each batch.

    def record(self) -> dict[str, Any]:
        return {
            "pairs": [np.concatenate(column) for column in zip(*self.pairs, strict=True)],
            "ends": np.cumsum([len(pairs.anchors) for pairs in self.pairs]),
            "rng": self.rng.bit_generator.state,
        }

    @classmethod
    def restore(cls, corpus: Corpus, record: dict[str, Any]) -> Self:
        rng = np.random.default_rng()
        rng.bit_generator.state = record["rng"]
        columns = (np.split(column, record["ends"][:-1]) for column in record["pairs"])
        return cls(corpus, list(map(Pairs, *columns)), rng)


class Update(NamedTuple):
    """One update, before its shape is chosen."""

    rows: np.ndarray
    members: np.ndarray  # [2, mixtures] the anchors' and the partners' places in `rows`.
    drafts: Drafts
    layouts: tuple[Layout, Layout]  # Of the originals and of the mixtures.
    key: DropoutKey


@dataclasses.dataclass(frozen=True)
class Batcher:
    """Packs one seed's updates. What it draws does not depend on `shards`."""

    corpus: Corpus
    mixer: Mixer
    shards: int
    rng: np.random.Generator
    alpha: float = 0.0
    head_l2: float = 0.0

    def draft(self, pairs: Pairs) -> Update:
        # Each text is encoded once, however many mixtures it joins.
        rows, members = np.unique([pairs.anchors, pairs.partners], return_inverse=True)
        drafts = self.mixer.draft(self.corpus, pairs, self.rng)
        layout = Layout([self.corpus.tokens[row] for row in rows], self.shards)
        layouts = layout, Layout(drafts.tokens, self.shards)
        return Update(
            rows, members.reshape(2, -1), drafts, layouts, DropoutKey(draw_seed(self.rng))
        )

    def pack(self, update: Update, capacities: tuple[Capacity, Capacity]) -> Inputs:
        (texts, slots), (mixed, mixed_slots) = map(Layout.pack, update.layouts, capacities)
        anchors, partners = slots[update.members]
        mixtures = Mixtures(
            texts=mixed,
            anchors=mixed.in_slots(anchors, mixed_slots),
            partners=mixed.in_slots(partners, mixed_slots),
            shares=mixed.in_slots(update.drafts.shares, mixed_slots),
            layer=np.int32(update.drafts.layer),
        )
        targets = texts.in_slots(self.corpus.targets[update.rows].astype(np.float32), slots)
        weights = self.corpus.weights[update.rows[update.members[0]]]
        return Inputs(
            batch=Batch(texts, targets, mixtures, self.corpus.target),
            rows=texts.in_slots(update.rows, slots),
            weights=texts.in_slots(weights, anchors),
            mixture_weights=mixed.in_slots(weights, mixed_slots),
            key=update.key,
            alpha=np.float32(self.alpha),
            head_l2=np.float32(self.head_l2),
        )

    def blank(self, capacities: tuple[Capacity, Capacity]) -> Inputs:
        """Returns inputs that have a shape and no texts, to compile for."""
        none, layout = np.zeros((2, 0), int), Layout([], self.shards)
        update = Update(
            none[0], none, Drafts([], np.zeros(0)), (layout, layout), DropoutKey(np.uint32(0))
        )
        return self.pack(update, capacities)
