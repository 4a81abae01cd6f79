"""From a pairer's choices to the step's inputs."""

import dataclasses

import numpy as np

from semix_jax.data.packing import CapacityPool, Layout
from semix_jax.data.tokens import Corpus
from semix_jax.encoders.noise import Noise
from semix_jax.mixers.base import Batch, Mixer, Mixtures
from semix_jax.pairing.base import Pairs
from semix_jax.seeding import draw_seed
from semix_jax.training.objective import Inputs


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
        # Each text is encoded once, however many mixtures it joins.
        rows, members = np.unique([pairs.anchors, pairs.partners], return_inverse=True)
        drafts = self.mixer.draft(self.corpus, pairs, self.rng)
        layout = Layout([self.corpus.tokens[row] for row in rows], self.shards)
        mixed_layout = Layout(drafts.tokens, self.shards)
        capacity, mixed_capacity = self._capacities.fit(layout, mixed_layout)
        texts, slots = layout.pack(capacity)
        mixed, mixed_slots = mixed_layout.pack(mixed_capacity)

        anchors, partners = slots[members.reshape(2, -1)]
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
