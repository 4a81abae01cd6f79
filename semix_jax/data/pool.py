"""Bounded samples of unlabelled texts."""

import hashlib
import heapq
import itertools
from collections.abc import Iterable, Sequence

from semix_jax.data.labels import Row, Text, text_key
from semix_jax.errors import UsageError

FEWEST, MOST, MOST_BYTES = 20, 2000, 500_000  # Fewer say too little of the class mix.
KINDS = {1: "single texts", 2: "pairs of texts"}


def sample(texts: Iterable[Text], labelled: Sequence[Row], seed: int) -> list[Text]:
    """Returns what a fit learns from: up to `MOST` texts without a label, of up to `MOST_BYTES`."""
    sides = len(labelled[0].text) if labelled else None

    def checked(text: Text) -> Text:
        nonlocal sides
        if len(text) != (sides := sides or len(text)):
            raise UsageError(
                f"The unlabelled texts are {KINDS[len(text)]}, and the others are {KINDS[sides]}. "
                f"Give {KINDS[sides]}."
            )
        return text

    numbered = enumerate(map(checked, texts))
    drawn = [text for _, text in draw(numbered, seed, MOST, [row.text for row in labelled])]
    totals = itertools.accumulate(len("".join(text).encode(errors="replace")) for text in drawn)
    return drawn[: max(sum(total <= MOST_BYTES for total in totals), FEWEST)]


def draw(
    numbered: Iterable[tuple[int, Text]], seed: int, count: int, excluded: Iterable[Text] = ()
) -> list[tuple[int, Text]]:
    """Returns up to `count` numbered texts in random order, and never holds more than that.

    Empty texts and repeats are left out. The rest are drawn uniformly, as those with the highest
    hashes, so their order in the file does not matter.
    """
    seen = set(map(text_key, excluded))
    kept: list[tuple[bytes, int, Text]] = []
    for number, text in numbered:
        if (key := text_key(text)) in seen or not any(key):
            continue
        seen.add(key)
        heapq.heappush(kept, (hashlib.sha256(repr((seed, key)).encode()).digest(), number, text))
        if len(kept) > count:  # If the loser comes again, it loses again.
            seen.remove(text_key(heapq.heappop(kept)[2]))
    return [(number, text) for _, number, text in sorted(kept, reverse=True)]
