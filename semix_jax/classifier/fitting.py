"""Labelled rows and a preset in, a fitted classifier out."""

import dataclasses
import functools
import logging
import math
from collections.abc import Callable, Iterator, Sequence

import numpy as np
from jax.sharding import Mesh
from ml_collections import ConfigDict

from semix_jax import recipe
from semix_jax.classifier.ensemble import Ensemble, Member, Settings
from semix_jax.classifier.presets import PRESETS, View
from semix_jax.classifier.tuning import Fitted, Tuner
from semix_jax.classifier.weighing import sharpness
from semix_jax.config import get_config
from semix_jax.data.examples import Row
from semix_jax.data.lengths import Lengths
from semix_jax.data.survey import Survey
from semix_jax.data.tasks import Task
from semix_jax.data.tokens import Corpus
from semix_jax.encoders import pretrained, readers
from semix_jax.encoders.base import Model
from semix_jax.encoders.export import Origin
from semix_jax.errors import UsageError, suggest
from semix_jax.training.course import Course, Pupil
from semix_jax.training.mesh import data_mesh
from semix_jax.training.monitor import Monitor
from semix_jax.training.shapes import Outlook
from semix_jax.training.team import Team

_log = logging.getLogger(__name__)
MAX_ROWS, MAX_CLASSES, MAX_TOKENS = 200_000, 1_000, 256


def fit(rows: Sequence[Row], settings: Settings) -> Ensemble:
    config = _config(settings)
    task = _task(rows)
    preset = PRESETS[settings.preset]
    views = preset.pairs if task.has_pairs else preset.singles
    if views:
        members = _fit_views(views, config, task, settings, data_mesh())
    else:
        members = [_follow_paper(config, task, settings.seed, data_mesh())]
    ensemble = Ensemble(settings, task.classes, task.has_pairs, tuple(members))
    ensemble.warn_of_cut(ensemble.count_cut([row.text for row in rows]))
    return ensemble


def _config(settings: Settings) -> ConfigDict:
    if settings.preset not in PRESETS:
        raise UsageError(
            f"There is no preset {settings.preset!r}. {suggest(str(settings.preset), PRESETS)}"
        )
    if type(settings.seed) is not int or not 0 <= settings.seed < 2**32:
        raise UsageError(f"The seed is {settings.seed!r}. Give a whole number from 0 to 2^32 - 1.")
    if settings.encoder in recipe.WORD_ENCODERS:
        raise UsageError(f"{settings.encoder} is for experiments. Name a pretrained transformer.")
    config = get_config()
    config.method = str(settings.method or config.method)
    config.encoder = settings.encoder or config.encoder
    config.precision = "float32"
    recipe.split_method(config.method)
    return config


def _task(rows: Sequence[Row]) -> Task:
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
    return Task("", survey.classes, survey.distinct(), dev=None, evaluation=None)


def _follow_paper(config: ConfigDict, task: Task, seed: int, mesh: Mesh) -> Member:
    loaded = pretrained.load(config.encoder, config.max_length)
    plan = recipe.around(loaded.backbone(), config, task, [task.train], mesh)
    originals = Corpus.of(task.train, loaded.tokenizer)
    augmented = originals.with_copies(plan.augmenter.copies(task.train, seed), loaded.tokenizer)
    pupil = Pupil(seed, originals, augmented, Monitor(0, None, originals, mesh))
    outlook = Outlook(Lengths.of(originals.texts, loaded.tokenizer))
    course = Course(plan.stages, plan.new_model, [pupil], outlook, Team(mesh))
    for _ in course.run():
        pass
    return Member(config.encoder, Origin.of(loaded), course.model(0))


def _fit_views(
    views: Sequence[View], config: ConfigDict, task: Task, settings: Settings, mesh: Mesh
) -> list[Member]:
    plans = []  # Everything is fetched and checked before anything trains.
    for view, loaded in _open(views, settings.encoder, task.has_pairs):
        tuner = Tuner(view.model, loaded, task, settings.seed, mesh)
        run: Callable[[], Fitted] = tuner.frozen
        if view.layers:
            top = loaded.backbone()._replace(depth=min(view.layers, loaded.spec.depth))
            tuning = _tuning_config(config, view, len(task.train))
            run = functools.partial(
                tuner.tuned, recipe.around(top, tuning, task, [task.train], mesh)
            )
        plans.append((view, Origin.of(loaded), run))

    fits = [(view, origin, run()) for view, origin, run in plans]
    held_out = np.sum([view.weight * fit.held_out for view, _, fit in fits], axis=0)
    factor = sharpness(held_out, task.train.labels)
    return [
        Member(view.model, origin, Model.with_head(encoder, *head.times(view.weight * factor)))
        for view, origin, (encoder, head, _) in fits
    ]


def _open(
    views: Sequence[View], encoder: str | None, pairs: bool
) -> Iterator[tuple[View, pretrained.Pretrained]]:
    """The user's encoder takes the place of the preset's, once for each way of reading."""
    load = functools.cache(functools.partial(pretrained.load, max_length=MAX_TOKENS))
    distinct: dict[tuple[str, bool], View] = {}
    for view in views:
        view = dataclasses.replace(view, model=encoder or view.model)
        distinct.setdefault((view.model, view.at_mask), view)
    for view in distinct.values():
        loaded = load(view.model)
        if not view.at_mask:
            yield view, readers.pooled(loaded, view.model, pairs)
        elif readers.can_fill_masks(loaded):
            yield view, readers.cloze(loaded)
        else:
            _log.info("%s cannot fill in masks, so it is read only by pooling.", view.model)


def _tuning_config(config: ConfigDict, view: View, rows: int) -> ConfigDict:
    config = config.copy_and_resolve_references()
    config.encoder = view.model
    # SE's easy and hard halves each divide into equal batches.
    batches = 2 * math.ceil(rows / 2 / config.batch_size)
    config.batch_size = math.ceil(rows / batches)
    config.stage2.update(updates=max(view.updates, batches), learning_rate=1e-4)
    config.mix.update(layers=(8,), concentration=1.0)
    return config
