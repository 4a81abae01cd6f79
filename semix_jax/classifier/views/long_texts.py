"""Long texts whose start tells their class, as a title does: finding that start, and reading it."""

import dataclasses
import logging
from collections.abc import Sequence

import numpy as np

from semix_jax.classifier.stats.by_target import statistics_for
from semix_jax.classifier.stats.heads import agreement
from semix_jax.classifier.stats.rows import Rows
from semix_jax.classifier.views.encoding import OpenView
from semix_jax.classifier.views.reader import Reader
from semix_jax.classifier.views.view import View
from semix_jax.data.examples import Examples

_log = logging.getLogger(__name__)
STARTS = {"start": "first 600 characters", "first_line": "first line", "opening": "first sentence"}
TUNING_GAIN = 0.1  # In agreement with the labels. Only a start can be fine-tuned on.
LEAST_OF_START = 0.75  # With less of the start's agreement, the rest adds only noise.
REST_WEIGHT = 0.5  # As a preset weighs its frozen views.
TIE = 0.03  # Of starts that agree about as well, the longest is read.
_ROWS = 1000  # So many are enough to choose by.


def by_their_start(views: Sequence[OpenView], tuned: View, train: Examples) -> list[OpenView]:
    """Turns the views to the texts' start, if that says about as much as the whole.

    Takes the first view as the preset has it, since opening it for long texts froze it.
    """
    first = views[0]
    if "opening" not in first.view.parts:
        return list(views)
    rest = first.view.parts[0], "ending"
    *of_starts, of_whole, of_ending = _agreements(first, [*STARTS, *rest], train)
    of_rest = max(of_whole, of_ending)
    best = max(of_starts)
    start = next(name for name, own in zip(STARTS, of_starts, strict=True) if own >= best - TIE)
    if best + TUNING_GAIN - len(train) ** -0.5 <= of_rest:  # A few rows must show it clearly.
        return list(views)
    keeps_rest = of_rest >= LEAST_OF_START * best
    fate = "counts beside it" if keeps_rest else "says so little that it is not read"
    _log.info("A long text's %s tells its class best. The rest %s.", STARTS[start], fate)
    lead, *others = (
        OpenView(dataclasses.replace(view, parts=(start,)), pretrained)
        for view, pretrained in (first._replace(view=tuned), *views[1:])
    )
    frozen = first._replace(view=View(tuned.model, weight=REST_WEIGHT, parts=rest))
    return [lead, *([frozen] if keeps_rest else []), *others]


def _agreements(view: OpenView, parts: Sequence[str], train: Examples) -> list[float]:
    """Measures each part by heads that did not see the row, on the frozen encoder."""
    spaced = np.linspace(0, len(train) - 1, _ROWS).astype(int)
    some = train.take(np.union1d(spaced, np.unique(train.strata, return_index=True)[1]))
    vectors = Reader(view.frozen().encoder, parts)(some.texts, "comparing the texts' parts")
    rows = Rows(some.target, some.targets, some.weights)
    new_probe = statistics_for(some.target).probe
    no_names = np.zeros((some.targets.shape[1], vectors.shape[2]))
    probes = (new_probe(vectors[:, [at]], rows, no_names) for at in range(len(parts)))
    return [agreement(probe.left_out, rows) for probe in probes]
