"""Self-evolution (Zheng et al. 2023): similar partners of like difficulty, easy first."""

import dataclasses
import itertools
import logging
import math
from collections.abc import Iterable, Iterator

import jax
import numpy as np

from semix_jax.ops.difficulty import median_split, stratified_split
from semix_jax.pairing.base import Evidence, Pairs, Shares, shuffled_batches
from semix_jax.pairing.neighbours import nearest_among

_log = logging.getLogger(__name__)


@dataclasses.dataclass(frozen=True)
class SelfEvolution:
    """Splits the examples at the median difficulty and pairs neighbours within each set.

    Attributes:
        shares: the distribution of lambda.
        order: `easy_to_hard`, `hard_to_easy`, or `random`, which keeps the partners and
            the batch sizes but draws each batch from the whole set.
        curriculum: `per_stage` trains all epochs on one set and then all on the other, as the
            paper does. `per_epoch` goes through both in every epoch, as its code does.
        split: `overall` takes the median of all examples, as the paper does, which can leave a
            class out of a set. `within_classes` halves each class.
    """

    shares: Shares
    order: str
    curriculum: str
    split: str

    def __call__(self, evidence: Evidence, size: int, rng: np.random.Generator) -> Iterator[Pairs]:
        outputs = evidence.outputs()
        difficulties = evidence.target.difficulty(outputs.logits, evidence.targets)
        easy, hard = self._sets(difficulties, evidence)
        partners = np.empty(len(difficulties), int)
        for members in (easy, hard):
            partners[members] = nearest_among(members, members, outputs.vectors, evidence.sources)
        batches = self._batches(easy, hard, evidence.updates, size, rng)
        return (
            Pairs.of(anchors, partners[anchors], self.shares.draw(rng, len(anchors)))
            for anchors in batches
        )

    def _sets(self, difficulties: jax.Array, evidence: Evidence) -> tuple[np.ndarray, np.ndarray]:
        if self.split == "within_classes":
            is_easy = np.asarray(stratified_split(difficulties, evidence.strata))
        else:
            is_easy = np.asarray(median_split(difficulties)[1])
            _log.info("The easy set has %s.", _class_counts(evidence, is_easy))
            _log.info("The hard set has %s.", _class_counts(evidence, ~is_easy))
        return np.flatnonzero(is_easy), np.flatnonzero(~is_easy)

    def _batches(
        self, easy: np.ndarray, hard: np.ndarray, updates: int, size: int, rng: np.random.Generator
    ) -> Iterator[np.ndarray]:
        first, second = (hard, easy) if self.order == "hard_to_easy" else (easy, hard)
        if self.order == "random":
            rows = len(easy) + len(hard)
            sets = (np.split(rng.permutation(rows), [len(easy)]) for _ in itertools.count())
            return _epochs(itertools.chain.from_iterable(sets), size, rng)
        if self.curriculum == "per_epoch" or not len(hard):
            return _epochs(itertools.cycle([first, second]), size, rng)
        # Both sets get equally many epochs, and each gets an update if there are two.
        own, other = (math.ceil(len(rows) / size) for rows in (first, second))
        turn = max(min(round(updates * own / (own + other)), updates - 1), 1)
        return itertools.chain(
            itertools.islice(_epochs(itertools.repeat(first), size, rng), turn),
            _epochs(itertools.repeat(second), size, rng),
        )


@dataclasses.dataclass(frozen=True)
class NearestTokenIds:
    """What SE's released code does over TMix and EmbedMix.

    It makes no split. A partner is the text of the batch whose padded token ids have the highest
    cosine with the anchor's.
    """

    shares: Shares

    def __call__(self, evidence: Evidence, size: int, rng: np.random.Generator) -> Iterator[Pairs]:
        ids = np.zeros((len(evidence.tokens), evidence.lengths.max()), np.float32)
        for row, tokens in zip(ids, evidence.tokens, strict=True):
            row[: len(tokens)] = tokens["id"]
        for anchors in _epochs(itertools.repeat(np.arange(len(ids))), size, rng):
            partners = nearest_among(anchors, anchors, ids, evidence.sources)
            yield Pairs.of(anchors, partners, self.shares.draw(rng, len(anchors)))


def _class_counts(evidence: Evidence, rows: np.ndarray) -> str:
    counts = zip(evidence.target.classes, evidence.targets[rows].sum(axis=0), strict=True)
    return ", ".join(f"{count:.0f} of {name}" for name, count in counts)


def _epochs(
    sets: Iterable[np.ndarray], size: int, rng: np.random.Generator
) -> Iterator[np.ndarray]:
    """Yields the batches of one pass over each set in turn."""
    for rows in sets:
        yield from shuffled_batches(rows, size, rng)
