"""Training a view's encoder with the trainer, once for each fold."""

import functools
import math
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple, Protocol

import jax
import numpy as np
from ml_collections import ConfigDict

from semix_jax import recipe
from semix_jax.classifier.stats.heads import Linear, Probe
from semix_jax.classifier.views.layers import Layers
from semix_jax.classifier.views.view import View
from semix_jax.config import get_config
from semix_jax.data.examples import Examples
from semix_jax.data.tokenization.lengths import Lengths
from semix_jax.data.tokenization.passages import Passages
from semix_jax.data.tokenization.tokens import Corpus
from semix_jax.encoders.base import Model
from semix_jax.encoders.checkpoints.pretrained import Pretrained
from semix_jax.encoders.transformers.transformer import Transformer
from semix_jax.pairing.base import Outputs
from semix_jax.runtime import devices
from semix_jax.training.loop import Schedule
from semix_jax.training.seed_group import SeedGroup
from semix_jax.training.shapes import LengthStats
from semix_jax.training.stage import Stage
from semix_jax.training.trainer import SeedData, Trainer

LEARNING_RATE, WEIGHT_DECAY, WARMUP, BATCH_SIZE = 1e-4, 1e-4, 0.1, 32
MIX_LAYER, MIX_CONCENTRATION = 8, 1.0  # The layer is counted in a stack of twelve.
FOLD_SPEEDUP = 2  # A fold takes half the updates at twice the rate, and gets about as far.


class Job(NamedTuple):
    """What to train. `method` is the user's choice, and `passages` are for the folds to read."""

    view: View
    pretrained: Pretrained
    train: Examples
    passages: Passages
    method: str | None
    seed: int


class Tuner(Protocol):
    layers: Layers

    def __call__(
        self, samples: Sequence[np.ndarray], probes: Sequence[Probe]
    ) -> Iterator[Transformer]:
        """Yields a trained copy of `layers.top` for each sample. All but the last are folds."""


class TopLayers:
    """Runs stage 2 on a view's top layers. A closed-form head takes the place of stage 1."""

    def __init__(self, job: Job):
        config, backbone = _config(job), job.pretrained.backbone()
        config.mix.update(layers=(MIX_LAYER,), concentration=MIX_CONCENTRATION)
        top = backbone._replace(depth=min(job.view.layers, backbone.depth))
        self._job, self._group = job, SeedGroup(devices.data_mesh())
        self._method = recipe.method(config, top, [job.train])
        copies = recipe.augmenter(config, self._group.mesh).copies(job.train, job.seed)
        corpus = Corpus.tokenized(job.train, backbone.tokenizer, copies)
        count = None if self._method.objective.mixer.needs_words else top.depth
        self.layers = Layers(job.pretrained, count, corpus, job.passages)

    def __call__(
        self, samples: Sequence[np.ndarray], probes: Sequence[Probe]
    ) -> Iterator[Transformer]:
        job, trainers, starts = self._job, [], [probe.start() for probe in probes]
        for at, rows in enumerate(samples):
            stage = self._stage(FOLD_SPEEDUP if at + 1 < len(samples) else 1)
            outputs = Outputs(starts[at][1], probes[at].centred)
            data = SeedData(job.seed, self.layers.corpus.of_sources(rows), outputs=outputs)
            title = f"tuning {job.view.model}, {at + 1} of {len(samples)}"
            trainers.append(Trainer([stage], [data], self._lengths, self._group, title))
        Trainer.share_step(trainers)
        for head, _ in starts:
            yield _encoder(trainers.pop(0).fit(_with_head(self.layers.top, head)))

    def distilled(self, head: Linear, epochs: int, rate: float) -> tuple[Transformer, Linear]:
        """Trains the top layers and the head on all the rows, whose labels may be soft."""
        corpus, title = self.layers.corpus, f"tuning {self._job.view.model}"
        batches = math.ceil(len(corpus) / BATCH_SIZE)
        schedule = Schedule(epochs * batches, rate, WEIGHT_DECAY, WARMUP, decays=True)
        size, data = math.ceil(len(corpus) / batches), SeedData(self._job.seed, corpus)
        stage = Stage("distillation", self._method, lambda _: schedule, size)
        trainer = Trainer([stage], [data], self._lengths, self._group, title)
        model = trainer.fit(_with_head(self.layers.top, head))
        return _encoder(model), Linear(*model.head_weights())

    @functools.cached_property
    def _lengths(self) -> LengthStats:
        return LengthStats(Lengths.of(self.layers.corpus.texts, self._job.pretrained.tokenizer))

    def _stage(self, speedup: int) -> Stage:
        # SE's easy and hard halves each divide into equal batches.
        batches = 2 * math.ceil((rows := len(self._job.train)) / 2 / BATCH_SIZE)
        updates = math.ceil(max(self._job.view.updates, batches) / speedup)
        schedule = Schedule(updates, LEARNING_RATE * speedup, WEIGHT_DECAY, WARMUP, decays=True)
        size = math.ceil(rows / batches)
        return Stage("stage 2", self._method, lambda _: schedule, size, one_shape=True)


class TwoStages:
    """Runs an experiment's recipe, on every layer and from a random head."""

    def __init__(self, job: Job):
        self._job, self._group = job, SeedGroup(devices.data_mesh())
        backbone, mesh = job.pretrained.backbone(), self._group.mesh
        self._recipe = recipe.build(_config(job), backbone, [job.train], mesh)
        copies = self._recipe.augmenter.copies(job.train, job.seed)
        corpus = Corpus.tokenized(job.train, backbone.tokenizer, copies)
        self.layers = Layers(job.pretrained, None, corpus, job.passages)

    def __call__(
        self, samples: Sequence[np.ndarray], probes: Sequence[Probe]
    ) -> Iterator[Transformer]:
        job, built = self._job, self._recipe
        lengths = LengthStats(Lengths.of(job.train.texts, job.pretrained.tokenizer))
        for number, rows in enumerate(samples, 1):
            data = SeedData(job.seed, self.layers.corpus.of_sources(rows))
            title = f"fit {number} of {len(samples)},"
            trainer = Trainer(built.stages, [data], lengths, self._group, title)
            yield _encoder(trainer.fit(built.new_model(job.seed)))


def tuner_for(view: View) -> Callable[[Job], Tuner] | None:
    return TwoStages if view.two_stage else TopLayers if view.layers else None


def _config(job: Job) -> ConfigDict:
    """Returns the experiment whose method trains the view."""
    config = get_config()
    config.update(encoder=job.view.model, method=job.method or config.method)
    # A set of one class would unlearn the others, so each class is split at its own median.
    config.curriculum, config.split, config.mix.draw = "per_epoch", "within_classes", "per_batch"
    return config


def _with_head(top: Transformer, head: Linear) -> Model:
    return Model.with_head(jax.tree.map(jax.numpy.copy, top), *head)  # The step uses weights up.


def _encoder(model: Model) -> Transformer:
    assert isinstance(model.encoder, Transformer)
    return model.encoder
