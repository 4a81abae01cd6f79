"""The unlabelled texts that a fit learns from."""

import hashlib
import heapq
from collections.abc import Iterable, Sequence

from semix_jax.data.labels import Row, Text, text_key
from semix_jax.errors import UsageError

MOST = 20_000
KINDS = {1: "single texts", 2: "pairs of texts"}


def sample(texts: Iterable[Text], labelled: Sequence[Row], seed: int) -> list[Text]:
    """Returns up to `MOST` texts, in their order, and never holds more than that.

    Empty texts, repeats and texts that have a label are left out. The rest are drawn uniformly,
    as those with the highest hashes.
    """
    seen = {text_key(row.text) for row in labelled}
    sides = len(labelled[0].text) if labelled else None
    kept: list[tuple[bytes, int, Text]] = []
    for position, text in enumerate(texts):
        if len(text) != (sides := sides or len(text)):
            raise UsageError(
                f"The unlabelled texts are {KINDS[len(text)]}, and the others are {KINDS[sides]}. "
                f"Give {KINDS[sides]}."
            )
        if (key := text_key(text)) in seen or not any(key):
            continue
        seen.add(key)
        heapq.heappush(kept, (hashlib.sha256(repr((seed, key)).encode()).digest(), position, text))
        if len(kept) > MOST:  # If the loser comes again, it loses again.
            seen.remove(text_key(heapq.heappop(kept)[2]))
    return [text for _, _, text in sorted(kept, key=lambda each: each[1])]
