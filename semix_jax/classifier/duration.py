"""Saying how long a CPU will take over long work, before it starts."""

import logging
import math
from collections.abc import Callable, Sequence

from semix_jax.classifier.model.ensemble import Ensemble
from semix_jax.data.labels import Text
from semix_jax.runtime import accelerators

_log = logging.getLogger(__name__)
LONG_SECONDS = 60
_FEW_OPERATIONS = 3e12  # Any computer does so many soon.


def announce(work: str, operations: float, rate: Callable[[], float], remedy: str) -> None:
    """`rate` measures this machine's operations a second."""
    if operations < _FEW_OPERATIONS or accelerators.are_present():
        return
    if (seconds := operations / rate()) >= LONG_SECONDS:
        minutes = math.ceil(seconds / 60)
        span = f"{minutes} minutes" if minutes < 120 else f"{minutes / 60:.0f} hours"
        notice = f"{work} will take about {span}, or less if the texts were read before."
        _log.info("%s", f"{notice} {remedy}".strip())


def announce_reading(ensemble: Ensemble, sample: Sequence[Text], texts: int) -> None:
    """Takes some of the texts, and the number of them all."""
    readers = [member.reader for member in ensemble.members]
    shares = [1.0, *(each.share_left for each in ensemble.exits)] + [1.0] * len(readers)
    each = sum(own.operations(sample) * share for own, share in zip(readers, shares, strict=False))
    remedy = "A model from `semix distill`, or from `fit --preset fast`, is several times quicker."
    work, remedy = f"Reading {texts:,} texts", remedy * (len(readers) > 1)
    announce(work, texts * each, lambda: readers[0].rate(), remedy)
