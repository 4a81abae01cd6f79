"""The `paper` preset: both stages of an experiment, on the whole encoder."""

import numpy as np

from semix_jax import recipe
from semix_jax.classifier.discriminant import Linear
from semix_jax.classifier.folds import Fitted
from semix_jax.classifier.job import Job
from semix_jax.data.lengths import Lengths
from semix_jax.data.tokens import Corpus
from semix_jax.encoders import pretrained
from semix_jax.encoders.base import Model
from semix_jax.encoders.export import Origin
from semix_jax.training.course import Course, Pupil
from semix_jax.training.inference import infer
from semix_jax.training.monitor import Monitor
from semix_jax.training.shapes import Outlook
from semix_jax.training.team import Team


def fit(job: Job) -> Fitted:
    config, train, seed, mesh = job.config, job.task.train, job.settings.seed, job.mesh
    loaded = pretrained.load(config.encoder, config.max_length)
    plan = recipe.around(loaded.backbone(), config, job.task, [train], mesh)
    originals = Corpus.of(train, loaded.tokenizer)
    augmented = originals.with_copies(plan.augmenter.copies(train, seed), loaded.tokenizer)
    outlook = Outlook(Lengths.of(originals.texts, loaded.tokenizer))

    def trained_on(rows: np.ndarray) -> Model:
        own = originals.of_sources(rows)
        pupil = Pupil(seed, own, augmented.of_sources(rows), Monitor(0, None, own, mesh))
        course = Course(plan.stages, plan.new_model, [pupil], outlook, Team(mesh))
        for _ in course.run():
            pass
        return course.model(0)

    by_fold = [infer(trained_on(fold.seen), originals.tokens, mesh) for fold in job.folds]
    model = trained_on(np.arange(len(train)))
    assert model.head.bias is not None
    head = Linear(np.asarray(model.head.kernel[...]), np.asarray(model.head.bias[...]))
    vectors = infer(model, originals.tokens, mesh).vectors
    return Fitted(config.encoder, Origin.of(loaded), model.encoder, head, vectors, by_fold)
