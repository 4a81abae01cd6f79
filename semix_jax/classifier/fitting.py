"""Labelled rows and a preset in, a calibrated classifier out."""

from collections.abc import Sequence

import numpy as np
import scipy.special

from semix_jax.classifier import paper, views
from semix_jax.classifier.ensemble import Ensemble, Member, Settings
from semix_jax.classifier.folds import Fitted
from semix_jax.classifier.held_out import HeldOut
from semix_jax.classifier.job import Job
from semix_jax.classifier.memory import Memory, Space
from semix_jax.classifier.weighing import sharpness
from semix_jax.data.labels import Row
from semix_jax.encoders.base import Model


def fit(rows: Sequence[Row], settings: Settings) -> Ensemble:
    job = Job.of(rows, settings)
    fits = views.fit(job) if job.views else [paper.fit(job)]
    factor, held_out = _calibrate(job, fits)
    members = tuple(
        Member(fit.base_model, fit.origin, Model.with_head(fit.encoder, *fit.head.times(factor)))
        for fit in fits
    )
    train, space = job.task.train, Space([fit.vectors for fit in fits])
    memory = Memory(held_out, space, job.numbers, train.labels, train.texts)
    ensemble = Ensemble(settings, job.task.classes, job.task.has_pairs, members, memory)
    ensemble.warn_of_cut(ensemble.count_cut([row.text for row in rows]))
    return ensemble


def _calibrate(job: Job, fits: Sequence[Fitted]) -> tuple[float, HeldOut]:
    """Returns the factor from scores to logits, and how the held-out rows fare with it."""
    if not job.folds:
        return 1.0, HeldOut(np.zeros(0, int), np.zeros(0, int), np.zeros(0), np.zeros(0))
    by_fold = []
    for number, (seen, unseen) in enumerate(job.folds):
        outputs = [fit.by_fold[number] for fit in fits]
        space = Space([each.vectors[seen] for each in outputs])
        nearest = space.nearest([each.vectors[unseen] for each in outputs])
        summed = np.sum([each.logits[unseen] for each in outputs], axis=0, dtype=float)
        by_fold.append((job.task.train.labels[unseen], summed, nearest.distances[:, 0]))
    truth, scores, novelty = map(np.concatenate, zip(*by_fold, strict=True))
    factor = sharpness(scores, truth)
    confidence = scipy.special.softmax(factor * scores, axis=1).max(axis=1)
    return factor, HeldOut(truth, scores.argmax(axis=1), confidence, novelty)
