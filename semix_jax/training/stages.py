"""The two stages: plain fine-tuning, then the method."""

import dataclasses
import functools
import itertools
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from jax.sharding import Mesh

from semix_jax.data.tokens import Corpus
from semix_jax.encoders.base import Model
from semix_jax.pairing.base import Evidence, Pairer
from semix_jax.seeding import generator
from semix_jax.training.batches import Batcher
from semix_jax.training.inference import infer
from semix_jax.training.loop import Schedule, train
from semix_jax.training.monitor import Monitor
from semix_jax.training.objective import FixedShares, Inputs, Learner, Objective
from semix_jax.training.step import Metrics


@dataclasses.dataclass(frozen=True)
class Stage:
    name: str
    pairer: Pairer
    objective: Objective
    schedule: Callable[[int], Schedule]  # Given the number of original examples.
    batch_size: int
    alpha: float = 0.0
    head_l2: float = 0.0
    shares: type[FixedShares] = FixedShares
    one_shape: bool = False  # For steps so quick that filler costs less than compiling again.

    def run(
        self,
        model: Model,
        corpus: Corpus,
        evidence: Evidence,
        seed: int,
        mesh: Mesh,
        title: str,
        **callbacks: Any,
    ) -> Model:
        """Donates the model's arrays. The callbacks are those of `loop.train`."""
        schedule = self.schedule(len(np.unique(corpus.sources)))
        if not schedule.updates:
            return model
        pairs = self.pairer(evidence, self.batch_size, generator(seed, self.name, "pairs"))
        rng = generator(seed, self.name, "batches")
        batcher = Batcher(corpus, self.objective.mixer, mesh.size, rng, self.alpha, self.head_l2)
        batches: Iterator[Inputs] = map(batcher, pairs)
        if self.one_shape:
            batches = batcher.in_one_shape(list(itertools.islice(pairs, schedule.updates)))
        learner = Learner(model, self.shares(len(corpus)))
        return train(learner, self.objective, batches, schedule, mesh, title, **callbacks).model


class MarginLog:
    """Each example's mean logit margin over the times that it was trained on."""

    def __init__(self, examples: int):
        self._totals, self._counts = np.zeros((2, examples))

    def record(self, metrics: Metrics) -> None:
        seen = metrics["rows"] >= 0
        self._totals[metrics["rows"][seen]] += metrics["margins"][seen]
        self._counts[metrics["rows"][seen]] += 1

    def means(self) -> np.ndarray:
        return self._totals / np.where(self._counts > 0, self._counts, np.nan)


def fit(
    model: Model,
    stages: tuple[Stage, Stage],
    originals: Corpus,
    augmented: Corpus,
    seed: int,
    mesh: Mesh,
    monitor: Monitor,
) -> Model:
    """Trains stage 1 on the originals and stage 2 on them and their copies.

    The model's arrays are donated; use the one that is returned.
    """
    margins = MarginLog(len(augmented))

    def run(stage: Stage, model: Model, corpus: Corpus, **callbacks: Any) -> Model:
        outputs = functools.partial(infer, model, corpus.tokens, mesh, f"seed {seed} pairing")
        evidence = Evidence(corpus.labels, corpus.sources, outputs, margins.means()[: len(corpus)])
        title = f"seed {seed} {stage.name}"
        return stage.run(model, corpus, evidence, seed, mesh, title, **callbacks)

    first, second = stages
    model = run(first, model, originals, on_metrics=margins.record)
    measure = functools.partial(monitor.measure, last=second.schedule(len(originals)).updates)
    model = run(second, model, augmented, on_metrics=monitor.record, on_state=measure)
    return monitor.choose(model)
