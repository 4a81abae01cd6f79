"""All that a config settles before anything trains."""

import dataclasses
import functools
from collections.abc import Callable, Iterable, Mapping
from typing import Any, Self

import numpy as np
from jax.sharding import Mesh
from ml_collections import ConfigDict

from semix_jax import recipe
from semix_jax.data import sampling
from semix_jax.data.examples import Examples
from semix_jax.data.lengths import Lengths
from semix_jax.data.tasks import Task
from semix_jax.data.tokens import Corpus
from semix_jax.encoders.base import Model
from semix_jax.training import placement
from semix_jax.training.course import Pupil
from semix_jax.training.first_stages import FirstStages
from semix_jax.training.footprint import Sketch, Sketcher
from semix_jax.training.shapes import Outlook
from semix_jax.training.team import Team

Instrument = Callable[["Setup", Pupil, Model], Iterable[dict[str, Any]]]
"""Measures a trained model, as lines of JSON."""


@dataclasses.dataclass(frozen=True)
class Extras:
    """What a sweep adds to an experiment."""

    first_stages: FirstStages | None = None
    instruments: Mapping[str, Instrument] = dataclasses.field(default_factory=dict)  # By file.


@dataclasses.dataclass(frozen=True)
class Setup:
    config: ConfigDict
    task: Task
    mesh: Mesh
    rows: np.ndarray  # The evaluation rows.
    folds: dict[int, list[sampling.Fold]]  # By seed.
    recipe: recipe.Recipe
    outlook: Outlook
    extras: Extras = Extras()

    @classmethod
    def of(cls, config: ConfigDict, task: Task, mesh: Mesh) -> Self:
        rows = sampling.evaluation_rows(task, config.data.eval_limit)
        folds = {seed: sampling.folds(task, config.data, seed) for seed in config.seeds}
        samples = [fold.train for own in folds.values() for fold in own]
        built = recipe.build(config, task, samples, mesh)
        lengths = [
            Lengths.of(examples.texts, built.backbone.tokenizer)
            for examples in [task.train, *(samples if len(samples) > 1 else [])]
        ]
        return cls(config, task, mesh, rows, folds, built, Outlook(lengths[0], lengths[1:]))

    @property
    def truth(self) -> np.ndarray:
        return self.task.scorable.labels[self.rows]

    def corpus(self, examples: Examples) -> Corpus:
        return Corpus.of(examples, self.recipe.backbone.tokenizer)

    def choose_team(self, memory: float | None) -> Team:
        texts = min(self.config.batch_size, len(self._first_sample))
        return placement.choose_team(
            list(self.mesh.devices.flat),
            self.config.mesh,
            seeds=len(self.folds),
            tokens=self.outlook.task.total(texts, 0),
            memory=memory,
            bytes_a_seed=lambda team: max(
                (sketch.estimate_bytes() for sketch in self.sketches(team)), default=1
            ),
        )

    def sketches(self, team: Team) -> list[Sketch]:
        """Returns the largest step of each stage that has updates."""
        return [sketcher(self.outlook, team) for sketcher in self._sketchers]

    @property
    def _first_sample(self) -> Examples:
        return self.folds[self.config.seeds[0]][0].train

    @functools.cached_property
    def _sketchers(self) -> list[Sketcher]:
        originals, tokenizer = self.corpus(self._first_sample), self.recipe.backbone.tokenizer
        # Repeats stand in for the copies that would fill stage 2's batches.
        repeats = self.config.batch_size if self.recipe.augmenter.makes_copies else 0
        copies = [(0, originals.texts[row % len(originals)]) for row in range(repeats)]
        corpora = originals, originals.with_copies(copies, tokenizer)
        return [
            Sketcher(stage, self.recipe.new_model, corpus)
            for stage, corpus in zip(self.recipe.stages, corpora, strict=True)
            if stage.schedule_for(corpus).updates
        ]
