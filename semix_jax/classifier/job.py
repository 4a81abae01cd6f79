"""Labelled rows and settings, checked before anything is fetched or trained."""

import logging
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from jax.sharding import Mesh
from ml_collections import ConfigDict

from semix_jax import recipe
from semix_jax.classifier import folds
from semix_jax.classifier.ensemble import Settings
from semix_jax.classifier.presets import PRESETS, View
from semix_jax.config import get_config
from semix_jax.data.examples import Examples
from semix_jax.data.labels import Row
from semix_jax.data.survey import Survey
from semix_jax.data.tasks import Task
from semix_jax.encoders import backbones
from semix_jax.errors import UsageError, suggest
from semix_jax.runtime.devices import data_mesh

_log = logging.getLogger(__name__)
MAX_ROWS, MAX_CLASSES = 200_000, 1_000


class Job(NamedTuple):
    settings: Settings
    config: ConfigDict
    task: Task  # It has no repeats.
    numbers: np.ndarray  # Of the task's rows, in the file.
    folds: list[folds.Fold]
    mesh: Mesh

    @classmethod
    def of(cls, rows: Sequence[Row], settings: Settings) -> "Job":
        config, survey = _config(settings), _survey(rows)
        kept = survey.distinct()
        train = Examples.of(rows, survey.classes, "the rows").take(kept)
        task = Task("", survey.classes, train, dev=None, evaluation=None)
        numbers = np.array([rows[index].number for index in kept])
        split = folds.split(task.train, settings.seed)
        return cls(settings, config, task, numbers, split, data_mesh())

    @property
    def views(self) -> tuple[View, ...]:
        preset = PRESETS[self.settings.preset]
        return preset.pairs if self.task.has_pairs else preset.singles


def _config(settings: Settings) -> ConfigDict:
    if settings.preset not in PRESETS:
        raise UsageError(
            f"There is no preset {settings.preset!r}. {suggest(str(settings.preset), PRESETS)}"
        )
    if type(settings.seed) is not int or not 0 <= settings.seed < 2**32:
        raise UsageError(f"The seed is {settings.seed!r}. Give a whole number from 0 to 2^32 - 1.")
    if settings.encoder in backbones.WORD_ENCODERS:
        raise UsageError(f"{settings.encoder} is for experiments. Name a pretrained transformer.")
    config = get_config()
    config.method = str(settings.method or config.method)
    config.encoder = settings.encoder or config.encoder
    config.precision = "float32"
    recipe.split_method(config.method)
    return config


def _survey(rows: Sequence[Row]) -> Survey:
    if not 0 < len(rows) <= MAX_ROWS:
        raise UsageError(f"There are {len(rows):,} rows. Give from 2 to {MAX_ROWS:,}.")
    survey = Survey.of(rows)
    if len(survey.classes) == 1:
        raise UsageError(
            f"There is only one class, {survey.classes[0]!r}. Add examples of at least one more."
        )
    if len(survey.classes) > MAX_CLASSES:
        raise UsageError(
            f"There are {len(survey.classes):,} classes, and the limit is {MAX_CLASSES:,}. "
            "Check which column holds the labels."
        )
    for warning in survey.warnings():
        _log.warning(warning)
    return survey
