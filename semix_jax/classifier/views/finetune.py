"""Training a view's encoder with the trainer, once for each fold."""

import dataclasses
import functools
import math
from collections.abc import Iterator, Sequence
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
from semix_jax.pairing.shuffled import even_lengths
from semix_jax.runtime import devices
from semix_jax.training.loop import Schedule
from semix_jax.training.seed_group import SeedGroup, choose_group
from semix_jax.training.shapes import LengthStats
from semix_jax.training.stage import Stage
from semix_jax.training.trainer import SeedData, Trainer

LEARNING_RATE, WEIGHT_DECAY, WARMUP, BATCH_SIZE = 1e-4, 1e-4, 0.1, 32
MIX_LAYER, MIX_CONCENTRATION = 8, 1.0  # The layer is counted in a stack of twelve.
FOLD_SPEEDUP = 2  # A fold takes half the updates at twice the rate, and gets about as far.
# With many rows. The passes fall to one as the tokens that they read come to more than the most.
DEEP_BATCH_SIZE, DEEP_PASSES, MOST_TOKENS = 16, 2, 250_000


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

    def __init__(self, job: Job): ...

    def __call__(
        self, samples: Sequence[np.ndarray], probes: Sequence[Probe]
    ) -> Iterator[Transformer]:
        """Yields a trained copy of `layers.top` for each sample. All but the last are folds."""

    @staticmethod
    def rows_seen(view: View, pretrained: Pretrained, train: Examples, folds: int) -> float:
        """Says about how many rows and mixtures all the samples' updates will hold."""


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
        stages = self._stage(FOLD_SPEEDUP), self._stage(1)
        return self._trained(*stages, samples, probes, goes_on=False)

    @staticmethod
    def rows_seen(view: View, pretrained: Pretrained, train: Examples, folds: int) -> float:
        return 1.5 * max(view.updates * BATCH_SIZE, len(train)) * (1 + folds / FOLD_SPEEDUP)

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

    def _trained(
        self,
        of_folds: Stage,
        of_all: Stage,
        samples: Sequence[np.ndarray],
        probes: Sequence[Probe],
        goes_on: bool,
    ) -> Iterator[Transformer]:
        """Folds train side by side, as seeds do. With `goes_on`, the last trains further."""
        job, top, folds = self._job, self.layers.top, len(samples) - 1
        heads, data = [], []
        for rows, probe in zip(samples, probes, strict=True):
            head, logits = probe.start()
            heads.append(head)
            corpus = self.layers.corpus.of_sources(rows)
            data.append(SeedData(job.seed, corpus, outputs=Outputs(logits, probe.centred)))

        def trainer(stage: Stage, own: slice, group: SeedGroup) -> Trainer:
            title = f"tuning {job.view.model}, {own.stop} of {len(samples)}"
            return Trainer([stage], data[own], self._lengths, group, title)

        group = self._group_of(folds, of_folds)
        turns = [slice(at, min(at + group.size, folds)) for at in range(0, folds, group.size)]
        trainers = [trainer(of_folds, own, group) for own in turns]
        final = trainer(of_all, slice(folds, folds + 1), self._group)
        Trainer.share_step([*trainers, final])
        model = None
        for own in turns:
            for model in trainers.pop(0).fit_each([_with_head(top, head) for head in heads[own]]):
                yield _encoder(model)
        yield _encoder(final.fit(model if goes_on and model else _with_head(top, heads[-1])))

    def _group_of(self, folds: int, stage: Stage) -> SeedGroup:
        """Gives each fold its own devices, if there are several."""
        if folds < 2:
            return self._group
        tokens = self._lengths.task.total(stage.batch_size, 0)
        every = list(self._group.mesh.devices.flat)
        return choose_group(every, get_config().mesh, folds, tokens, None, lambda _: 0)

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


class DeepLayers(TopLayers):
    """For many rows, where mixing gains nothing. The last fold goes on to train on them all."""

    def __init__(self, job: Job):
        spec = job.pretrained.spec
        if devices.is_cpu_with_bfloat16(devices.data_mesh()):  # It saves a third of the time.
            spec = dataclasses.replace(spec, matmul_dtype="bfloat16", float32_states=True)
        pretrained = job.pretrained._replace(spec=spec)
        super().__init__(job._replace(pretrained=pretrained, method=job.method or "none"))
        if self._job.method == "none":
            self._method = self._method._replace(pairer=even_lengths)

    def __call__(
        self, samples: Sequence[np.ndarray], probes: Sequence[Probe]
    ) -> Iterator[Transformer]:
        updates = self._updates(*self._job[:3]) * (1 if samples[1:] else 2)
        schedule = Schedule(updates, LEARNING_RATE, WEIGHT_DECAY, WARMUP, decays=True)
        stage = Stage("stage 2", self._method, lambda _: schedule, DEEP_BATCH_SIZE, one_shape=True)
        return self._trained(stage, stage, samples, probes, goes_on=True)

    @staticmethod
    def rows_seen(view: View, pretrained: Pretrained, train: Examples, folds: int) -> float:
        return DeepLayers._updates(view, pretrained, train) * DEEP_BATCH_SIZE * max(1 + folds, 2)

    @staticmethod
    def _updates(view: View, pretrained: Pretrained, train: Examples) -> int:
        tokens = len(train) * Lengths.of(train.texts, pretrained.tokenizer).mean
        passes = np.clip(MOST_TOKENS / tokens, 1, DEEP_PASSES)
        return max(math.ceil(passes * len(train) / DEEP_BATCH_SIZE), view.updates)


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

    @staticmethod
    def rows_seen(view: View, pretrained: Pretrained, train: Examples, folds: int) -> float:
        config = get_config()
        return (config.stage1.epochs + 1.5 * config.stage2.epochs) * len(train) * (1 + 0.67 * folds)


def tuner_for(view: View) -> type[Tuner] | None:
    if view.two_stage:
        return TwoStages
    return (DeepLayers if view.is_deep else TopLayers) if view.layers else None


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
