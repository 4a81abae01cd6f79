"""What to label next: varied texts among those that the classifier is least sure of.

After Zhdanov (2019), "Diverse mini-batch active learning", arXiv:1901.05954.
"""

import heapq
import warnings
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from sklearn.cluster import KMeans
from sklearn.exceptions import ConvergenceWarning

from semix_jax.classifier.model import Ensemble
from semix_jax.data.labels import Text, text_fields
from semix_jax.errors import UsageError

MOST = 1000
_CANDIDATES_A_SUGGESTION = 10
_SAME = 1e-4  # A distance at which two texts differ only by rounding.


class _Candidate(NamedTuple):
    lead: float  # Of the likeliest answer over the next.
    number: int
    text: Text
    suggested: Any
    confidence: float
    point: np.ndarray


def suggest(
    ensemble: Ensemble, chunks: Iterable[tuple[Sequence[int], Sequence[Text]]], count: int
) -> list[dict[str, Any]]:
    """Takes row numbers and their texts, some at a time, and returns at most `count` rows."""
    if not (isinstance(count, int | np.integer) and 0 < count <= MOST):
        raise UsageError(f"The count is {count!r}. Give a whole number from 1 to {MOST:,}.")
    kept: list[_Candidate] = []
    for numbers, texts in chunks:
        # Of equal texts, the first row stays.
        distinct = {c.text: c for c in [*kept, *_candidates(ensemble, numbers, texts)][::-1]}
        kept = heapq.nsmallest(count * _CANDIDATES_A_SUGGESTION, distinct.values())
    return [
        {
            "row": each.number,
            **text_fields(each.text),
            "suggested": each.suggested,
            "confidence": each.confidence,
        }
        for each in _varied(kept, count, ensemble.settings.seed)
    ]


def _candidates(
    ensemble: Ensemble, numbers: Sequence[int], texts: Sequence[Text]
) -> Iterator[_Candidate]:
    """Leaves out empty texts and those that the classifier was trained on."""
    index, (prediction, vectors) = ensemble.index, ensemble.read(texts)
    leads, answers = ensemble.target.lead(prediction), ensemble.target.decode(prediction.chosen)
    points = index.points(vectors)
    for row in np.flatnonzero(index.novelty(vectors) > _SAME).tolist():
        if any(texts[row]):  # The point is copied, or it would keep its whole chunk in memory.
            own = answers[row], float(prediction.confidence[row]), points[row].copy()
            yield _Candidate(leads[row], numbers[row], texts[row], *own)


def _varied(candidates: list[_Candidate], count: int, seed: int) -> list[_Candidate]:
    """Picks the middle of each of `count` clusters, in which unsure texts weigh more."""
    if len(candidates) <= count:
        return candidates
    points = np.stack([each.point for each in candidates])
    weights = [1.001 - each.lead for each in candidates]
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):  # Equal points.
        gaps = KMeans(count, random_state=seed).fit_transform(points, sample_weight=weights)
    chosen = []
    for cluster in gaps.T:
        chosen.append(cluster.argmin())
        gaps[chosen[-1]] = np.inf
    return [candidates[index] for index in sorted(chosen)]
