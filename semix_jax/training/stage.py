"""A stage of training, as settings. `trainer` runs it."""

import dataclasses
import itertools
from collections.abc import Callable, Sequence
from typing import NamedTuple

import jax
import numpy as np

from semix_jax.data.tokenization.tokens import Corpus
from semix_jax.encoders.base import Model
from semix_jax.pairing.base import Evidence, Outputs, Pairer
from semix_jax.runtime.devices import on_cpu
from semix_jax.runtime.seeding import generator
from semix_jax.training.batches import Batcher, BatchPlan
from semix_jax.training.loop import Schedule
from semix_jax.training.monitor import MarginLog
from semix_jax.training.objective import FixedShares, Learner, Objective
from semix_jax.training.seed_group import SeedGroup
from semix_jax.training.shapes import LengthStats, Shapes
from semix_jax.training.step import State


class Method(NamedTuple):
    """How examples are paired, mixed and smoothed."""

    pairer: Pairer
    objective: Objective
    alpha: float = 0.0  # The smoother's weight.
    shares: type[FixedShares] = FixedShares


@dataclasses.dataclass(frozen=True)
class Stage:
    name: str  # It seeds the stage's random streams.
    method: Method
    schedule: Callable[[int], Schedule]  # Given the number of original examples.
    batch_size: int
    head_l2: float = 0.0
    one_shape: bool = False  # For steps so quick that padding costs less than compiling again.

    def schedule_for(self, corpus: Corpus) -> Schedule:
        return self.schedule(len(np.unique(corpus.sources)))

    def plan(
        self, corpus: Corpus, outputs: Callable[[], Outputs], margins: MarginLog, seed: int
    ) -> BatchPlan:
        """Pairs the examples for every update, from what is known of them so far."""
        means, updates = margins.means()[: len(corpus)], self.schedule_for(corpus).updates
        labels = corpus.target, corpus.targets, corpus.strata
        evidence = Evidence(*labels, corpus.sources, outputs, means, updates, corpus.tokens)
        pairs = self.method.pairer(evidence, self.batch_size, generator(seed, self.name, "pairs"))
        planned = list(itertools.islice(pairs, updates))
        return BatchPlan(corpus, planned, generator(seed, self.name, "batches"))

    def state(self, models: Model, examples: int, group: SeedGroup) -> State:
        """Gives the group's models a fresh optimiser, and takes over their arrays."""
        return State.create(Learner(models, group.stack([self.method.shares(examples)])), group)

    def batcher(self, plan: BatchPlan, group: SeedGroup) -> Batcher:
        mixer, alpha = self.method.objective.mixer, self.method.alpha
        return Batcher(plan.corpus, mixer, group.shards, plan.rng, alpha, self.head_l2)

    def shapes(
        self, state: State, plans: Sequence[BatchPlan], lengths: LengthStats, group: SeedGroup
    ) -> Shapes:
        weights = sum(leaf.size for leaf in jax.tree.leaves(state.params)) // group.size
        return Shapes(
            [(plan.corpus, pairs) for plan in plans for pairs in plan.pairs],
            lengths,
            batch_size=self.batch_size,
            shards=group.shards,
            growth=self.method.objective.mixer.growth,
            cost=weights * len(plans[0].pairs),
            only_one=self.one_shape or group.size > 1 or not on_cpu(group.mesh),
        )
