"""The few shapes that a stage's batches take.

Filler costs time at every update, and a shape costs a compilation. Sizes therefore climb by
about a quarter, from a lowest rung that depends on the task but not on the seed.
"""

import dataclasses
import itertools
import math
from collections.abc import Iterator, Sequence

from semix_jax.data.layout import Capacity, Layout, bucket
from semix_jax.data.lengths import Lengths

_OCTAVE, _GRAIN = (1.0, 1.25, 1.625), 64


@dataclasses.dataclass(frozen=True)
class Ladder:
    """Sizes are those of one shard.

    Attributes:
        lengths: of the task's texts.
        texts: the slots for texts.
        fewest: the tokens of the lowest rung, at least.
    """

    lengths: Lengths
    texts: int
    fewest: float

    def fit(self, *sides: tuple[int, Sequence[Layout]]) -> Capacity:
        """Returns the lowest rung that holds each side's layouts, given so many times its room."""
        longest = max(layout.longest for _, layouts in sides for layout in layouts)
        return next(
            rung
            for rung in self._rungs(max(self.lengths.lane, bucket(longest)))
            if all(each.fits(rung.times(room)) for room, layouts in sides for each in layouts)
        )

    def between(self, low: float, high: float) -> list[Capacity]:
        """Returns the rungs that batches of `low` to `high` tokens take."""
        rungs = list(self._rungs(self.lengths.lane))
        first, last = (sum(rung.tokens < load for rung in rungs[:-1]) for load in (low, high))
        return rungs[first : last + 1]

    def _rungs(self, length: int) -> Iterator[Capacity]:
        """The last has a lane for each text, and so holds anything."""
        sizes = (math.ceil(2**power * step) * _GRAIN for power in range(32) for step in _OCTAVE)
        for size, _ in itertools.groupby(sizes):
            if size >= self.texts * length:
                break
            if size >= self.fewest:
                lanes = min(math.ceil(self.lengths.slack * size / length) + 1, self.texts)
                yield Capacity(size, self.texts, length, lanes)
        yield Capacity(self.texts * length, self.texts, length, self.texts)
