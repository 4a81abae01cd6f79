"""A preset's views, opened and fitted."""

import dataclasses
import functools
import logging
import math
from collections.abc import Callable, Iterator, Sequence

from ml_collections import ConfigDict

from semix_jax import recipe
from semix_jax.classifier.folds import Fitted
from semix_jax.classifier.job import Job
from semix_jax.classifier.presets import View
from semix_jax.classifier.tuning import Tuner
from semix_jax.encoders import pretrained, readers

_log = logging.getLogger(__name__)
MAX_TOKENS = 256


def fit(job: Job) -> list[Fitted]:
    plans = []  # Everything is fetched and checked before anything trains.
    for view, tuner in tuners(job.views, job):
        run: Callable[[], Fitted] = tuner.frozen
        if view.layers:
            backbone = tuner.pretrained.backbone()
            top = backbone._replace(depth=min(view.layers, backbone.depth))
            config = _tuning_config(job.config, view, len(job.task.train))
            plan = recipe.around(top, config, job.task, [job.task.train], job.mesh)
            run = functools.partial(tuner.tuned, plan)
        plans.append((view, run))
    return [run().times(view.weight) for view, run in plans]


def tuners(views: Sequence[View], job: Job) -> Iterator[tuple[View, Tuner]]:
    """The user's encoder takes the place of the preset's, once for each way of reading."""
    load = functools.cache(functools.partial(pretrained.load, max_length=MAX_TOKENS))
    distinct: dict[tuple[str, bool], View] = {}
    for view in views:
        view = dataclasses.replace(view, model=job.settings.encoder or view.model)
        distinct.setdefault((view.model, view.at_mask), view)
    for view in distinct.values():
        loaded = load(view.model)
        if not view.at_mask:
            reader = readers.pooled(loaded)
        elif readers.can_fill_masks(loaded):
            reader = readers.cloze(loaded)
        else:
            _log.info("%s cannot fill in masks, so it is read only by pooling.", view.model)
            continue
        yield view, Tuner(view.model, reader, job.task, job.folds, job.settings.seed, job.mesh)


def _tuning_config(config: ConfigDict, view: View, rows: int) -> ConfigDict:
    config = config.copy_and_resolve_references()
    config.encoder = view.model
    # SE's easy and hard halves each divide into equal batches.
    batches = 2 * math.ceil(rows / 2 / config.batch_size)
    config.batch_size = math.ceil(rows / batches)
    config.stage2.update(updates=max(view.updates, batches), learning_rate=1e-4)
    config.mix.update(layers=(8,), concentration=1.0)
    return config
