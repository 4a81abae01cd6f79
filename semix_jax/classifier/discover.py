"""The classes that a bare sheet may have: groups of like texts, and words that describe them."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from sklearn.feature_extraction.text import CountVectorizer

from semix_jax.classifier.stats import clusters
from semix_jax.data.labels import Text


def groups(
    texts: Sequence[Text], vectors: np.ndarray, count: int | None = None, seed: int = 0
) -> list[dict[str, Any]]:
    """Takes [texts, width] vectors. Returns the groups, largest first.

    Each has a `name`, `size`, `keywords` and `rows`: positions from 1, most typical first.
    """
    words = CountVectorizer(binary=True)
    has = words.fit_transform(map(" ".join, texts))
    terms, overall, found = words.get_feature_names_out(), has.mean(axis=0).A1, []
    for rows in clusters.find(vectors, count, seed):
        share = has[rows].mean(axis=0).A1
        keywords = terms[np.argsort(-share * np.log((share + 1e-9) / overall))[:8]].tolist()
        name = " ".join(keywords[:3])
        found.append(
            {"name": name, "size": len(rows), "keywords": keywords, "rows": (rows + 1).tolist()}
        )
    return found
