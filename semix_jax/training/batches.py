"""From a pairer's choices to the step's inputs."""

import dataclasses
from typing import NamedTuple

import numpy as np

from semix_jax.data.layout import Capacity, Layout
from semix_jax.data.tokens import Corpus
from semix_jax.encoders.dropout import DropoutKey
from semix_jax.mixers.base import Batch, Drafts, Mixer, Mixtures
from semix_jax.pairing.base import Pairs
from semix_jax.runtime.seeding import draw_seed
from semix_jax.training.objective import Inputs


class Plan(NamedTuple):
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

    def plan(self, pairs: Pairs) -> Plan:
        # Each text is encoded once, however many mixtures it joins.
        rows, members = np.unique([pairs.anchors, pairs.partners], return_inverse=True)
        drafts = self.mixer.draft(self.corpus, pairs, self.rng)
        layout = Layout([self.corpus.tokens[row] for row in rows], self.shards)
        layouts = layout, Layout(drafts.tokens, self.shards)
        return Plan(rows, members.reshape(2, -1), drafts, layouts, DropoutKey(draw_seed(self.rng)))

    def pack(self, plan: Plan, capacities: tuple[Capacity, Capacity]) -> Inputs:
        (texts, slots), (mixed, mixed_slots) = map(Layout.pack, plan.layouts, capacities)
        anchors, partners = slots[plan.members]
        mixtures = Mixtures(
            texts=mixed,
            anchors=mixed.in_slots(anchors, mixed_slots),
            partners=mixed.in_slots(partners, mixed_slots),
            shares=mixed.in_slots(plan.drafts.shares, mixed_slots),
            layer=np.int32(plan.drafts.layer),
        )
        labels = texts.in_slots(self.corpus.labels[plan.rows], slots)
        return Inputs(
            batch=Batch(texts, labels, mixtures),
            rows=texts.in_slots(plan.rows, slots),
            weights=texts.in_slots(np.ones(len(anchors)), anchors),
            mixture_weights=mixed.in_slots(np.ones(len(anchors)), mixed_slots),
            key=plan.key,
            alpha=np.float32(self.alpha),
            head_l2=np.float32(self.head_l2),
        )

    def blank(self, capacities: tuple[Capacity, Capacity]) -> Inputs:
        """Returns inputs that have a shape and no texts, to compile for."""
        none, layout = np.zeros((2, 0), int), Layout([], self.shards)
        plan = Plan(
            none[0], none, Drafts([], np.zeros(0)), (layout, layout), DropoutKey(np.uint32(0))
        )
        return self.pack(plan, capacities)
