"""From a pairer's choices to the step's inputs."""

import dataclasses
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from semix_jax.data.packing import Capacity, CapacityPool, Layout, bucket
from semix_jax.data.tokens import Corpus
from semix_jax.encoders.noise import Noise
from semix_jax.mixers.base import Batch, Drafts, Mixer, Mixtures
from semix_jax.pairing.base import Pairs
from semix_jax.seeding import draw_seed
from semix_jax.training.objective import Inputs


class _Plan(NamedTuple):
    rows: np.ndarray
    members: np.ndarray  # [2, mixtures] the anchors' and the partners' places in `rows`.
    drafts: Drafts
    layouts: tuple[Layout, Layout]  # Of the originals and of the mixtures.


@dataclasses.dataclass
class Batcher:
    """Packs one stage's updates. What it draws does not depend on `shards`."""

    corpus: Corpus
    mixer: Mixer
    shards: int
    rng: np.random.Generator
    alpha: float = 0.0
    head_l2: float = 0.0
    _capacities: CapacityPool = dataclasses.field(default_factory=CapacityPool)

    def __call__(self, pairs: Pairs) -> Inputs:
        plan = self._plan(pairs)
        return self._pack(plan, self._capacities.fit(*plan.layouts))

    def in_one_shape(self, updates: Sequence[Pairs]) -> Iterator[Inputs]:
        plans = [self._plan(pairs) for pairs in updates]
        needs = np.max([list(map(_tightest, plan.layouts)) for plan in plans], axis=0)
        return (self._pack(plan, [Capacity(*row) for row in needs.tolist()]) for plan in plans)

    def _plan(self, pairs: Pairs) -> _Plan:
        # Each text is encoded once, however many mixtures it joins.
        rows, members = np.unique([pairs.anchors, pairs.partners], return_inverse=True)
        drafts = self.mixer.draft(self.corpus, pairs, self.rng)
        layout = Layout([self.corpus.tokens[row] for row in rows], self.shards)
        layouts = layout, Layout(drafts.tokens, self.shards)
        return _Plan(rows, members.reshape(2, -1), drafts, layouts)

    def _pack(self, plan: _Plan, capacities: Sequence[Capacity]) -> Inputs:
        rows, members, drafts, layouts = plan
        (texts, slots), (mixed, mixed_slots) = map(Layout.pack, layouts, capacities)
        anchors, partners = slots[members]
        mixtures = Mixtures(
            texts=mixed,
            anchors=mixed.in_slots(anchors, mixed_slots),
            partners=mixed.in_slots(partners, mixed_slots),
            shares=mixed.in_slots(drafts.shares, mixed_slots),
            layer=np.int32(drafts.layer),
        )
        labels = texts.in_slots(self.corpus.labels[rows], slots)
        return Inputs(
            batch=Batch(texts, labels, mixtures),
            rows=texts.in_slots(rows, slots),
            weights=texts.in_slots(np.ones(len(anchors)), anchors),
            mixture_weights=mixed.in_slots(np.ones(len(anchors)), mixed_slots),
            noise=Noise(draw_seed(self.rng)),
            alpha=np.float32(self.alpha),
            head_l2=np.float32(self.head_l2),
        )


def _tightest(layout: Layout) -> Capacity:
    """One long text sets every update's attention, so its length is not rounded far."""
    return layout.needs._replace(length=bucket(layout.longest))
