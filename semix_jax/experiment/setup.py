"""All that a config settles before anything trains."""

import dataclasses
import functools
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, Self

import numpy as np
from jax.sharding import Mesh
from ml_collections import ConfigDict

from semix_jax import recipe
from semix_jax.data import sampling
from semix_jax.data.examples import Examples
from semix_jax.data.labels import Text
from semix_jax.data.tasks import Task
from semix_jax.data.tokenization.lengths import Lengths
from semix_jax.data.tokenization.tokens import Corpus
from semix_jax.encoders import backbones
from semix_jax.encoders.base import Model
from semix_jax.experiment.stage_cache import StageCache
from semix_jax.training.footprint import AbstractStep, largest_step
from semix_jax.training.seed_group import SeedGroup, choose_group
from semix_jax.training.shapes import LengthStats
from semix_jax.training.trainer import SeedData

Instrument = Callable[["Setup", SeedData, Model], Iterable[dict[str, Any]]]
"""Measures a trained model, as lines of JSON."""


@dataclasses.dataclass(frozen=True)
class Extras:
    """What a sweep adds to an experiment."""

    stage_cache: StageCache | None = None
    instruments: Mapping[str, Instrument] = dataclasses.field(default_factory=dict)  # By file.


@dataclasses.dataclass(frozen=True)
class Setup:
    config: ConfigDict
    task: Task
    mesh: Mesh
    rows: np.ndarray  # The evaluation rows.
    samples: dict[int, list[sampling.Sample]]  # By seed.
    recipe: recipe.Recipe
    lengths: LengthStats
    extras: Extras = Extras()

    @classmethod
    def of(cls, config: ConfigDict, task: Task, mesh: Mesh) -> Self:
        rows = sampling.evaluation_rows(task, config.data.eval_limit)
        samples = {seed: sampling.samples(task, config.data, seed) for seed in config.seeds}
        trained_on = [sample.train for own in samples.values() for sample in own]
        built = recipe.build(config, backbones.build(config, task, mesh), trained_on, mesh)
        of_task, *of_samples = (
            Lengths.of(examples.texts, built.backbone.tokenizer)
            for examples in [task.train, *(trained_on if len(trained_on) > 1 else [])]
        )
        return cls(config, task, mesh, rows, samples, built, LengthStats(of_task, of_samples))

    @property
    def truth(self) -> np.ndarray:
        return self.task.scorable.targets[self.rows]

    def corpus(self, examples: Examples, copies: Sequence[tuple[int, Text]] = ()) -> Corpus:
        return Corpus.tokenized(examples, self.recipe.backbone.tokenizer, copies)

    def choose_group(self, memory: float | None) -> SeedGroup:
        texts = min(self.config.batch_size, len(self._first_sample))
        return choose_group(
            list(self.mesh.devices.flat),
            self.config.mesh,
            seeds=len(self.samples),
            tokens=self.lengths.task.total(texts, 0),
            memory=memory,
            bytes_a_seed=lambda group: max(
                (step.estimate_bytes() for step in self.largest_steps(group)), default=1
            ),
        )

    def largest_steps(self, group: SeedGroup) -> list[AbstractStep]:
        """Returns the largest step of each stage that has updates."""
        return [step_for(group) for step_for in self._largest_steps]

    @property
    def _first_sample(self) -> Examples:
        return self.samples[self.config.seeds[0]][0].train

    @functools.cached_property
    def _largest_steps(self) -> list[Callable[[SeedGroup], AbstractStep]]:
        # Repeats stand in for the copies that would fill stage 2's batches.
        sample, repeats = self._first_sample, self.config.batch_size
        rows = range(repeats if self.recipe.augmenter.makes_copies else 0)
        augmented = self.corpus(sample, [(0, sample.texts[row % len(sample)]) for row in rows])
        return [
            largest_step(stage, self.recipe.new_model, corpus, self.lengths)
            for stage, corpus in zip(
                self.recipe.stages, (augmented.originals, augmented), strict=True
            )
            if stage.schedule_for(corpus).updates
        ]
