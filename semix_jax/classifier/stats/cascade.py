"""Answering from the first views alone, where the later ones could hardly change the answer."""

from collections.abc import Sequence
from typing import Any, NamedTuple, Self

import numpy as np

from semix_jax.targets import Target

DEVIATIONS = 2.0  # Of what the later views do to a margin. From so many, they are not asked.
BLEND = 0.2  # Over this last share of that margin the answers blend, so rounding moves nothing.
LEAST_MARGIN, FEWEST_TEXTS = 0.1, 10


class Exit(NamedTuple):
    """Predicts the logits of all the views from those of the first few.

    Its methods take NumPy's arrays or JAX's.
    """

    factor: float
    offsets: Sequence[float]
    margin: float  # By which the prediction must lead, to be the answer.
    share_left: float  # Of the fit's texts, those that went on to the next view.

    @classmethod
    def of(cls, target: Target, first: np.ndarray, whole: np.ndarray) -> Self:
        """Takes both logits of some texts."""
        own, all_views = first - first.mean(axis=0), whole - whole.mean(axis=0)
        factor = max(np.vdot(own, all_views), 0) / max(np.vdot(own, own), 1e-9)
        offsets = np.mean(whole - factor * first, axis=0)
        chosen = target.predict(predicted := factor * first + offsets).chosen
        changes = target.lead(whole, chosen) - (leads := target.lead(predicted))
        deviation = np.sqrt(np.square(changes).mean()) * (1 + 3 / len(first))
        margin = float(max(DEVIATIONS * deviation, LEAST_MARGIN))
        return cls(float(factor), offsets.tolist(), margin, float(np.mean(leads < margin)))

    def __call__(self, target: Target, first: Any) -> tuple[Any, Any]:
        """Returns the predicted logits, and their share of each text's answer."""
        xp = first.__array_namespace__()
        logits = self.factor * first + np.array(self.offsets, first.dtype)
        short = 1 - target.lead(logits) / self.margin
        return logits, 1 - xp.minimum(xp.maximum(short / BLEND, 0.0), 1.0)


def exits(target: Target, by_view: np.ndarray) -> list[Exit]:
    """Takes [views, texts, classes] logits. Returns an exit after each view but the last."""
    if by_view.shape[1] < FEWEST_TEXTS:
        return []
    *firsts, whole = by_view.cumsum(axis=0)
    return [Exit.of(target, first, whole) for first in firsts]


def logits(target: Target, exits: Sequence[Exit], by_view: Sequence[Any]) -> Any:
    """Adds up the views' logits. Those of a view after a text's exit count for nothing."""
    total = sum(by_view)
    for count, exit in reversed([*enumerate(exits, 1)]):
        early, share = exit(target, sum(by_view[:count]))
        total = share[:, None] * early + (1 - share[:, None]) * total
    return total
