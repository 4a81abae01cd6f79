"""Choosing each update's shape, and foreseeing those of other seeds."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from semix_jax.data.layout import Capacity, bucket, power_of_two
from semix_jax.data.lengths import Lengths
from semix_jax.data.tokens import Corpus
from semix_jax.pairing.base import Pairs
from semix_jax.training.batches import Plan
from semix_jax.training.ladder import Ladder

Shape = tuple[Capacity, Capacity]  # Of the originals and of the mixtures.

# A token costs six operations a weight. A seed may spend this many on filler to save a compilation.
_OPERATIONS_A_COMPILE = 2e11
_REACH = 2.5  # Deviations of a batch's tokens for which a shape is made ready.


class Outlook(NamedTuple):
    """The lengths of a task's texts, and of each sample of them, if several will be trained on."""

    task: Lengths
    samples: Sequence[Lengths] = ()


class Shapes:
    """With several shapes, a seed's own depend on no other seed, and so neither does rounding."""

    def __init__(
        self,
        updates: Sequence[tuple[Corpus, Pairs]],
        outlook: Outlook,
        *,
        batch_size: int,
        shards: int,
        growth: float,
        cost: int,
        only_one: bool,
    ):
        """Looks at every update of a stage.

        Args:
            updates: those of each seed in the team.
            outlook: what is known of the other seeds.
            batch_size: anchors an update, at most.
            shards: the devices that share a batch.
            growth: the mixer's.
            cost: the model's weights times the stage's updates.
            only_one: pad every update to the largest.
        """
        self._outlook, self._shards, self._growth = outlook, shards, growth
        self._examples = max(len(corpus) for corpus, _ in updates)
        rows = [np.union1d(pairs.anchors, pairs.partners) for _, pairs in updates]
        mixtures = [len(pairs.anchors) for _, pairs in updates]
        slots = min(self._examples, math.ceil(max(map(len, rows)) / batch_size) * batch_size)
        self._texts = bucket(math.ceil(slots / shards))
        self._room = power_of_two(math.ceil(max(mixtures) / slots))  # AUM mixes each text twice.
        self._counts = set(map(self._count, map(len, rows), mixtures))

        most = max(self._counts)
        self._worth, self._fewest = _OPERATIONS_A_COMPILE / (6 * cost), 0.0
        if only_one and outlook.samples:
            totals = [sample.total(most, _REACH, self._examples) for sample in outlook.samples]
            self._fewest = self._heaviest(max(totals))
        elif only_one:
            texts = zip((corpus.tokens for corpus, _ in updates), rows, strict=True)
            self._fewest = self._heaviest(max(sum(len(t[row]) for row in own) for t, own in texts))

    def of(self, plans: Sequence[Plan]) -> Shape:
        """Returns the shape of one update, given each seed's plan for it."""
        count = max(self._count(len(plan.rows), len(plan.drafts.tokens)) for plan in plans)
        originals, mixtures = zip(*(plan.layouts for plan in plans), strict=True)
        return self._both(self._ladder(count).fit((1, originals), (self._room, mixtures)))

    def foreseen(self) -> list[Shape]:
        """Returns all that the samples are likely to need, largest first."""
        rungs = {
            rung
            for count in self._counts
            for sample in self._outlook.samples
            for rung in self._ladder(count).between(
                sample.total(count, -_REACH, self._examples) / self._shards,
                self._heaviest(sample.total(count, _REACH, self._examples)),
            )
        }
        return list(map(self._both, sorted(rungs, reverse=True)))

    def _ladder(self, count: int) -> Ladder:
        """Starts above the light batches, by the filler that one more shape would cost."""
        task = self._outlook.task
        light = task.total(count, -1.6) / self._shards
        heaviest = self._heaviest(task.total(max(self._counts), 4))
        lengths = task._replace(slack=task.slack * self._growth)  # Longer texts leave wider gaps.
        return Ladder(lengths, self._texts, self._fewest or min(light + self._worth, heaviest))

    def _count(self, rows: int, mixtures: int) -> int:
        return max(rows, math.ceil(mixtures / self._room))

    def _heaviest(self, tokens: float) -> float:
        """Shards differ by less than one text."""
        return (self._growth * tokens + self._outlook.task.lane * (self._shards - 1)) / self._shards

    def _both(self, rung: Capacity) -> Shape:
        return rung, rung.times(self._room)
