"""The few array shapes that a stage's batches are padded to.

Padding costs time at every update, and each new shape costs a compilation. So shapes come in
buckets that grow by about a quarter, from a smallest that depends on the task but not the seed.
"""

import dataclasses
import itertools
import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from semix_jax.data.tokenization.layout import Capacity, Layout, bucket, power_of_two
from semix_jax.data.tokenization.lengths import Lengths
from semix_jax.data.tokenization.tokens import Corpus
from semix_jax.pairing.base import Pairs
from semix_jax.training.batches import Update

Shape = tuple[Capacity, Capacity]  # Of the originals and of the mixtures.

# A token costs six operations a weight. A seed may spend this many on padding to compile less.
_OPERATIONS_A_COMPILE = 2e11
_REACH = 2.5  # Deviations of a batch's tokens for which a shape is made ready.
_OCTAVE, _GRAIN = (1.0, 1.25, 1.625), 64


class LengthStats(NamedTuple):
    """The lengths of a task's texts, and of each sample of them, if several will be trained on."""

    task: Lengths
    samples: Sequence[Lengths] = ()


@dataclasses.dataclass(frozen=True)
class ShapeBuckets:
    """The capacities to choose from, for one device.

    Attributes:
        lengths: of the task's texts.
        texts: the slots for texts.
        fewest: the tokens of the smallest bucket, at least.
    """

    lengths: Lengths
    texts: int
    fewest: float

    def fit(self, *sides: tuple[int, Sequence[Layout]]) -> Capacity:
        """Returns the smallest bucket that holds the layouts, in so many times its room."""
        longest = max(layout.longest for _, layouts in sides for layout in layouts)
        return next(
            each
            for each in self._buckets(max(self.lengths.lane, bucket(longest)))
            if all(one.fits(each.times(room)) for room, layouts in sides for one in layouts)
        )

    def between(self, low: float, high: float) -> list[Capacity]:
        """Returns the buckets that batches of `low` to `high` tokens take."""
        buckets = list(self._buckets(self.lengths.lane))
        first, last = (sum(each.tokens < load for each in buckets[:-1]) for load in (low, high))
        return buckets[first : last + 1]

    def _buckets(self, length: int) -> Iterator[Capacity]:
        """The last has a lane for each text, and so holds anything."""
        sizes = (math.ceil(2**power * step) * _GRAIN for power in range(32) for step in _OCTAVE)
        for size, _ in itertools.groupby(sizes):
            if size >= self.texts * length:
                break
            if size >= self.fewest:
                lanes = min(math.ceil(self.lengths.slack * size / length) + 1, self.texts)
                yield Capacity(size, self.texts, length, lanes)
        yield Capacity(self.texts * length, self.texts, length, self.texts)


class Shapes:
    """Chooses each update's shape.

    Unless all take one shape, a seed's shapes, and so its rounding, depend on no other seed.
    """

    def __init__(
        self,
        updates: Sequence[tuple[Corpus, Pairs]],
        stats: LengthStats,
        *,
        batch_size: int,
        shards: int,
        growth: float,
        cost: int,
        only_one: bool,
    ):
        """Looks at every update of a stage.

        Args:
            updates: those of each seed in the group.
            stats: what is known of the other seeds.
            batch_size: anchors an update, at most.
            shards: the devices that share a batch.
            growth: the mixer's.
            cost: the model's weights times the stage's updates.
            only_one: pad every update to the largest.
        """
        self._stats, self._shards, self._growth = stats, shards, growth
        self._examples = max(len(corpus) for corpus, _ in updates)
        rows = [np.union1d(pairs.anchors, pairs.partners) for _, pairs in updates]
        mixtures = [len(pairs.anchors) for _, pairs in updates]
        slots = min(self._examples, math.ceil(max(map(len, rows)) / batch_size) * batch_size)
        self._texts = bucket(math.ceil(slots / shards))
        self._room = power_of_two(math.ceil(max(mixtures) / slots))  # AUM mixes each text twice.
        self._counts = set(map(self._count, map(len, rows), mixtures))

        most = max(self._counts)
        self._worth, self._fewest = _OPERATIONS_A_COMPILE / (6 * cost), 0.0
        if only_one and stats.samples:
            totals = [sample.total(most, _REACH, self._examples) for sample in stats.samples]
            self._fewest = self._heaviest(max(totals))
        elif only_one:
            texts = zip((corpus.tokens for corpus, _ in updates), rows, strict=True)
            self._fewest = self._heaviest(max(sum(len(t[row]) for row in own) for t, own in texts))

    def of(self, updates: Sequence[Update]) -> Shape:
        """Returns the shape of one update, given each seed's part of it."""
        count = max(self._count(len(each.rows), len(each.drafts.tokens)) for each in updates)
        originals, mixtures = zip(*(each.layouts for each in updates), strict=True)
        return self._both(self._buckets(count).fit((1, originals), (self._room, mixtures)))

    def foreseen(self) -> list[Shape]:
        """Returns all that the samples are likely to need, largest first."""
        buckets = {
            capacity
            for count in self._counts
            for sample in self._stats.samples
            for capacity in self._buckets(count).between(
                sample.total(count, -_REACH, self._examples) / self._shards,
                self._heaviest(sample.total(count, _REACH, self._examples)),
            )
        }
        return list(map(self._both, sorted(buckets, reverse=True)))

    def _buckets(self, count: int) -> ShapeBuckets:
        """Starts above the light batches, by the padding that one more shape would cost."""
        task = self._stats.task
        light = task.total(count, -1.6) / self._shards
        heaviest = self._heaviest(task.total(max(self._counts), 4))
        lengths = task._replace(slack=task.slack * self._growth)  # Longer texts leave wider gaps.
        return ShapeBuckets(
            lengths, self._texts, self._fewest or min(light + self._worth, heaviest)
        )

    def _count(self, rows: int, mixtures: int) -> int:
        return max(rows, math.ceil(mixtures / self._room))

    def _heaviest(self, tokens: float) -> float:
        """Shards differ by less than one text."""
        return (self._growth * tokens + self._stats.task.lane * (self._shards - 1)) / self._shards

    def _both(self, capacity: Capacity) -> Shape:
        return capacity, capacity.times(self._room)
