"""What the held-out rows say of a classifier's accuracy, and where more examples would help."""

import collections
import json
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import scipy.special

from semix_jax.classifier.held_out import HeldOut
from semix_jax.data.labels import Label

LEVEL = 0.9
_WORTH_OF_CONFIDENCE = 20  # In rows. With fewer, a count of hits is the noisier of the two.
_FEW_ROWS, _WEAK_RECALL, _LISTED = 5, 0.8, 5


def estimate(
    held_out: HeldOut, labels: np.ndarray, classes: Sequence[Label]
) -> dict[str, Any] | None:
    """Takes the training labels. Returns nothing if no row could be held out.

    The accuracy is balanced, since a file's mix of classes is seldom that of the texts to come.
    """
    truth, predicted = held_out.truth, held_out.predicted
    if not len(truth):
        return None
    tried = np.bincount(truth, minlength=len(classes))
    recall = np.bincount(truth[truth == predicted], minlength=len(classes)) / np.maximum(tried, 1)
    sizes = tried[tried > 0]
    # A mean over classes is as precise as a plain share of this many rows.
    rows = len(sizes) ** 2 / np.sum(1 / sizes)
    guides = recall[tried > 0].mean(), np.average(held_out.confidence, weights=1 / tried[truth])
    accuracy = float(np.average(guides, weights=(rows, _WORTH_OF_CONFIDENCE)))
    low, high = _wilson(accuracy, rows)

    pairs = np.sort(np.column_stack([truth, predicted])[truth != predicted], axis=1)
    confused = collections.Counter(map(tuple, pairs.tolist())).most_common(_LISTED)
    counts = np.bincount(labels)
    is_needy = (counts < _FEW_ROWS) | ((recall < _WEAK_RECALL) & (tried > 0))
    return {
        "balanced_accuracy": accuracy,
        "interval": (low, high),
        "rows": len(truth),
        "untested": [classes[c] for c in np.flatnonzero(tried == 0).tolist()],
        "confused": [{"classes": (classes[a], classes[b]), "rows": n} for (a, b), n in confused],
        "need_examples": [classes[c] for c in np.lexsort((counts, recall)) if is_needy[c]],
    }


def headline(found: Mapping[str, Any]) -> str:
    low, high = found["interval"]
    return (
        f"Estimated balanced accuracy: {found['balanced_accuracy']:.0%} "
        f"({LEVEL:.0%} interval {low:.0%} to {high:.0%}), from {found['rows']:,} held-out rows."
    )


def render(found: Mapping[str, Any] | None) -> str:
    if found is None:
        return "Accuracy cannot be estimated from one example a class. Add more, and fit again."
    lines = [headline(found)]
    if found["untested"]:
        lines.append(f"It leaves out classes with too few rows: {_some(found['untested'])}.")
    if found["confused"]:
        lines.append("Most often confused:")
    for pair in found["confused"]:
        lines.append(f"  {' and '.join(map(_quoted, pair['classes']))}, {pair['rows']:,} row(s)")
    if found["need_examples"]:
        lines.append(f"Add examples of: {_some(found['need_examples'])}.")
    return "\n".join(lines)


def _wilson(share: float, rows: float) -> tuple[float, float]:
    """Unlike share ± error, this interval keeps a width when every row is right."""
    pull = scipy.special.ndtri((1 + LEVEL) / 2) ** 2 / rows
    middle, half = share + pull / 2, np.sqrt(pull * share * (1 - share) + pull**2 / 4)
    low, high = np.clip(np.array([middle - half, middle + half]) / (1 + pull), 0, 1).tolist()
    return min(low, share), max(high, share)  # Rounding could leave a share of 0 or 1 outside.


def _some(labels: Sequence[Label]) -> str:
    more = f" and {len(labels) - _LISTED:,} more" if labels[_LISTED:] else ""
    return ", ".join(map(_quoted, labels[:_LISTED])) + more


def _quoted(label: Label) -> str:
    return json.dumps(label, ensure_ascii=False)
