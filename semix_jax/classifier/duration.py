"""Saying how long a CPU will take over long work, before it starts."""

import logging
import math
import time
from collections.abc import Sequence

import numpy as np

from semix_jax.classifier.model.ensemble import Ensemble
from semix_jax.data.labels import Text
from semix_jax.runtime import accelerators

_log = logging.getLogger(__name__)
LONG_SECONDS = 60
UTILISATION = 0.8  # Of a bare matmul's rate.
_FEW_OPERATIONS = 1e12  # Any computer does so many soon.


def announce(work: str, operations: float, remedy: str = "") -> None:
    if operations < _FEW_OPERATIONS or accelerators.are_present():
        return
    if (seconds := operations / (UTILISATION * matmul_rate())) >= LONG_SECONDS:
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
    announce(f"Reading {texts:,} texts", texts * each, remedy * (len(readers) > 1))


def matmul_rate() -> float:
    """Measures this machine's floating-point operations a second, in a moment."""
    (left, right, product), seconds = np.ones((3, 1024, 1024), np.float32), []
    for _ in range(3):
        started = time.perf_counter()
        np.matmul(left, right, out=product)
        seconds.append(time.perf_counter() - started)
    return 2 * len(left) ** 3 / min(seconds)
