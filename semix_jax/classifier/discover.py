"""The classes that a bare sheet may have: groups of like texts, and words that describe them."""

import itertools
from collections.abc import Sequence
from typing import Any

import numpy as np

from semix_jax.classifier import keywords
from semix_jax.classifier.model.ensemble import Ensemble
from semix_jax.classifier.stats import clusters
from semix_jax.data.labels import Text, label_key, text_key
from semix_jax.errors import UsageError

MOST_GROUPS = 500
Group = dict[str, Any]


def groups(
    texts: Sequence[Text], vectors: np.ndarray, count: int | None = None, seed: int = 0
) -> list[Group]:
    """Takes [texts, width] vectors. Returns the groups, largest first.

    Each has a `name`, `size`, `keywords` and `rows`: positions from 1, most typical first and
    repeats last. An empty text is in no group.
    """
    check_count(count)
    copies = _copies(texts)
    found = clusters.find(vectors[[own[0] for own in copies]], count, seed)
    return sorted(_described(texts, copies, found), key=lambda group: -group["size"])


def unknown(ensemble: Ensemble, texts: Sequence[Text], count: int | None = None) -> list[Group]:
    """Returns those of the texts' groups that are on no subject of the model's training rows."""
    check_count(count)
    index, copies = ensemble.index, _copies(texts)
    _, vectors = ensemble.read([texts[own[0]] for own in copies], "discover")
    novelty, evidence = index.novelty(vectors), ensemble.evidence
    # The texts that it learnt from may hold the new subject, so its held-out rows come first.
    usual = next(filter(len, [evidence.held_out.novelty, evidence.usual_novelty, novelty]))
    seed = ensemble.settings.seed
    found = clusters.find_with(vectors[0], index.vectors[0], novelty, usual, count, seed)
    described = _described(texts, copies, [rows for rows, _ in found])
    new = itertools.compress(described, (is_new for _, is_new in found))
    return sorted(new, key=lambda group: -group["size"])


def check_count(count: int | None) -> None:
    if count is not None and not 0 < count <= MOST_GROUPS:
        raise UsageError(f"The count is {count}. Give a whole number from 1 to {MOST_GROUPS}.")


def _copies(texts: Sequence[Text]) -> list[list[int]]:
    """Lists the rows of each distinct text, whose copies would be its only neighbours."""
    rows: dict[Text, list[int]] = {}
    for row, key in enumerate(map(text_key, texts)):
        if any(key):
            rows.setdefault(key, []).append(row)
    return list(rows.values())


def _described(
    texts: Sequence[Text], copies: Sequence[list[int]], found: Sequence[np.ndarray]
) -> list[Group]:
    firsts = [[copies[at][0] for at in members] for members in found]
    words = keywords.of([[". ".join(texts[row]) for row in rows] for rows in firsts])
    described = []
    for members, rows, own, name in zip(found, firsts, words, _names(words), strict=True):
        rows = [row + 1 for row in itertools.chain(rows, *(copies[at][1:] for at in members))]
        described.append({"name": name, "size": len(rows), "keywords": own, "rows": rows})
    return described


def _names(words: Sequence[list[str]]) -> list[str]:
    """Takes more keywords, and last a number, until each name can be a class of its own."""
    names: dict[str, str] = {}
    for own in words:
        fewest = 1 if own and " " in own[0] else 2  # A phrase is enough.
        worded = (" ".join(own[:count]) for count in range(fewest, keywords.KEYWORDS))
        numbered = (f"group {number}" for number in itertools.count(1))
        for name in itertools.chain(worded, numbered):
            if name and label_key(name) not in names:
                names[label_key(name)] = name
                break
    return list(names.values())
