"""A stage: its pairer, its loss and its schedule, run for a team of seeds."""

import dataclasses
import itertools
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple, Self

import jax
import numpy as np

from semix_jax.data.tokens import Corpus
from semix_jax.encoders.base import Model
from semix_jax.pairing.base import Evidence, Pairer, Pairs
from semix_jax.runtime.devices import on_cpu
from semix_jax.runtime.seeding import generator
from semix_jax.training.batches import Batcher
from semix_jax.training.executables import Executables
from semix_jax.training.loop import Pause, Schedule, train
from semix_jax.training.objective import FixedShares, Inputs, Learner, Objective
from semix_jax.training.shapes import Outlook, Shapes
from semix_jax.training.step import State
from semix_jax.training.team import Team


class Feed(NamedTuple):
    """All that one seed's batches come from, in one stage."""

    corpus: Corpus
    updates: Sequence[Pairs]
    rng: np.random.Generator  # For drafts and dropout. It moves on with each batch.

    def record(self) -> dict[str, Any]:
        return {
            "pairs": [np.concatenate(column) for column in zip(*self.updates, strict=True)],
            "ends": np.cumsum([len(pairs.anchors) for pairs in self.updates]),
            "rng": self.rng.bit_generator.state,
        }

    @classmethod
    def restore(cls, corpus: Corpus, record: dict[str, Any]) -> Self:
        rng = np.random.default_rng()
        rng.bit_generator.state = record["rng"]
        columns = (np.split(column, record["ends"][:-1]) for column in record["pairs"])
        return cls(corpus, list(map(Pairs, *columns)), rng)


@dataclasses.dataclass(frozen=True)
class Stage:
    name: str
    pairer: Pairer
    objective: Objective
    schedule: Callable[[int], Schedule]  # Given the number of original examples.
    batch_size: int
    alpha: float = 0.0
    head_l2: float = 0.0
    shares: type[FixedShares] = FixedShares
    one_shape: bool = False  # For steps so quick that filler costs less than compiling again.

    def schedule_for(self, corpus: Corpus) -> Schedule:
        return self.schedule(len(np.unique(corpus.sources)))

    def feed(self, corpus: Corpus, evidence: Evidence, seed: int) -> Feed:
        pairs = self.pairer(evidence, self.batch_size, generator(seed, self.name, "pairs"))
        updates = list(itertools.islice(pairs, self.schedule_for(corpus).updates))
        return Feed(corpus, updates, generator(seed, self.name, "batches"))

    def start(self, models: Model, examples: int, team: Team) -> State:
        """Gives the team's models a fresh optimiser, and takes over their arrays."""
        return State.create(Learner(models, team.stack([self.shares(examples)])), team)

    def run(
        self,
        state: State,
        feeds: Sequence[Feed],
        outlook: Outlook,
        team: Team,
        title: str,
        *,
        done: int = 0,
        pause_every: int = 0,
        shaped_like: Sequence[Feed] = (),
    ) -> Iterator[Pause]:
        """Trains each of the team's seeds on its feed; see `loop.train`.

        Runs that are `shaped_like` the same feeds, their own among them, share their executables.
        """
        step = Executables(self.objective, team)
        shapes = self.shapes(state, shaped_like or feeds, outlook, team)
        batchers = [self.batcher(feed, team) for feed in feeds]
        step.prepare(state, (team.join([batchers[0].blank(each)]) for each in shapes.foreseen()))

        def batch(*pairs: Pairs) -> Inputs:
            plans = list(map(Batcher.plan, batchers, pairs))
            shape = shapes.of(plans)
            return team.join(list(map(Batcher.pack, batchers, plans, itertools.repeat(shape))))

        batches = map(batch, *(feed.updates[done:] for feed in feeds))
        schedule = self.schedule_for(feeds[0].corpus)
        return train(state, step, batches, schedule, title, done=done, pause_every=pause_every)

    def batcher(self, feed: Feed, team: Team) -> Batcher:
        mixer = self.objective.mixer
        return Batcher(feed.corpus, mixer, team.shards, feed.rng, self.alpha, self.head_l2)

    def shapes(self, state: State, feeds: Sequence[Feed], outlook: Outlook, team: Team) -> Shapes:
        weights = sum(leaf.size for leaf in jax.tree.leaves(state.params)) // team.size
        return Shapes(
            [(feed.corpus, pairs) for feed in feeds for pairs in feed.updates],
            outlook,
            batch_size=self.batch_size,
            shards=team.shards,
            growth=self.objective.mixer.growth,
            cost=weights * len(feeds[0].updates),
            only_one=self.one_shape or team.size > 1 or not on_cpu(team.mesh),
        )
