"""Packs tokenised texts on the host. `packing.py` defines shards, slots, lanes and cells."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from semix_jax.data.tokenization.packing import NO_TEXT, Lanes, Packing, Texts
from semix_jax.data.tokenization.tokens import TOKEN

MIN_LENGTH = 16  # Shorter lanes would save less time than it takes to compile them.


class Capacity(NamedTuple):
    """The array sizes of one shard. Each distinct capacity needs its own compilation."""

    tokens: int
    texts: int
    length: int  # Of a lane. No text may be longer.
    lanes: int

    def times(self, factor: int) -> "Capacity":
        return Capacity(self.tokens * factor, self.texts * factor, self.length, self.lanes * factor)


def bucket(size: int) -> int:
    """Rounds up to one of four sizes per doubling, which adds a tenth of padding on average."""
    step = 1 << max((size - 1).bit_length() - 3, 0)
    return max(-(-size // step) * step, 1)


def power_of_two(size: int) -> int:
    return 1 << max(size - 1, 0).bit_length()


class Layout:
    """Assigns texts to shards, longest first, each to the shard with the fewest tokens so far."""

    def __init__(self, tokens: Sequence[np.ndarray], shards: int):
        self._tokens, self._lengths = tokens, [len(text) for text in tokens]
        self._shards: list[list[int]] = [[] for _ in range(shards)]
        most_texts = bucket(-(-len(tokens) // shards))
        loads, has_room = [0] * shards, list(range(shards))
        for rank in sorted(range(len(tokens)), key=lambda rank: -self._lengths[rank]):
            shard = min(has_room, key=loads.__getitem__)
            self._shards[shard].append(rank)
            loads[shard] += self._lengths[rank]
            if len(self._shards[shard]) == most_texts:
                has_room.remove(shard)
        self.load = max(loads)  # The most tokens in any shard.
        self.texts = max(map(len, self._shards))
        self.longest = max(self._lengths, default=0)

    def lanes(self, length: int) -> int:
        """Returns the most lanes of that length that any shard needs."""
        cells = (cell for members in self._shards for cell in self._first_cells(members, length))
        return max(cells, default=0) // length + 1

    def fits(self, capacity: Capacity) -> bool:
        """Checks the tokens and lanes. Assumes enough slots, and no text longer than a lane."""
        return self.load <= capacity.tokens and self.lanes(capacity.length) <= capacity.lanes

    def tight(self) -> Capacity:
        """Returns a small capacity that holds the texts, with sizes that are powers of two."""
        tokens, length = (power_of_two(max(n, MIN_LENGTH)) for n in (self.load, self.longest))
        texts = power_of_two(self.texts)
        return Capacity(tokens, texts, length, min(texts, 2 * tokens // length))

    def pack(self, capacity: Capacity) -> tuple[Texts, np.ndarray]:
        """Returns the packed texts, and the slot of each text in the order given."""
        shards, cells_a_shard = len(self._shards), capacity.lanes * capacity.length
        lengths = np.array(self._lengths, np.int32)
        shard_of, slots, starts, first_cells = np.zeros((4, len(lengths)), np.int32)
        for shard, members in enumerate(self._shards):
            shard_of[members] = shard
            slots[members] = shard * capacity.texts + np.arange(len(members))
            starts[members] = np.cumsum(lengths[members]) - lengths[members]
            first_cells[members] = self._first_cells(members, capacity.length)

        # One entry for each real token.
        ranks = np.repeat(np.arange(len(lengths)), lengths)
        positions = np.arange(len(ranks)) - (np.cumsum(lengths) - lengths)[ranks]
        tokens, cells = starts[ranks] + positions, first_cells[ranks] + positions
        flat = np.frombuffer(b"".join(text.tobytes() for text in self._tokens), TOKEN)

        def by_token(values: np.ndarray, padding: np.ndarray | int = 0) -> np.ndarray:
            return _spread(values, (shard_of[ranks], tokens), (shards, capacity.tokens), padding)

        def by_cell(values: np.ndarray, padding: int = 0) -> np.ndarray:
            spread = _spread(values, (shard_of[ranks], cells), (shards, cells_a_shard), padding)
            return spread.reshape(-1, capacity.length)

        def by_slot(values: np.ndarray) -> np.ndarray:
            return _spread(values, (slots,), (shards * capacity.texts,), 0)

        packing = Packing(
            starts=by_slot(shard_of * capacity.tokens + starts),
            lengths=by_slot(lengths),
            ranks=by_slot(np.arange(len(lengths))),
            slots=by_token(slots[ranks], capacity.texts * np.arange(shards)[:, None]),
            positions=by_token(positions, capacity.length),
            lanes=Lanes(
                by_cell(tokens), by_cell(ranks, NO_TEXT), by_cell(positions), by_token(cells)
            ),
            length=capacity.length,
            shards=shards,
        )
        ids, segments, sentences = (by_token(flat[field]) for field in TOKEN.names or ())
        return Texts(ids, segments, sentences, packing), slots

    def _first_cells(self, members: Sequence[int], length: int) -> list[int]:
        """Puts each text in the first lane with room, so at most one lane is half empty."""
        used: list[int] = []
        cells = []
        for size in (self._lengths[rank] for rank in members):
            lane = next((at for at, taken in enumerate(used) if taken + size <= length), len(used))
            if lane == len(used):
                used.append(0)
            cells.append(lane * length + used[lane] if size else 0)
            used[lane] += size
        return cells


def _spread(
    values: np.ndarray,
    index: tuple[np.ndarray, ...],
    shape: tuple[int, ...],
    padding: np.ndarray | int,
) -> np.ndarray:
    spread = np.full(shape, padding, np.int32)
    spread[index] = values
    return spread.ravel()
