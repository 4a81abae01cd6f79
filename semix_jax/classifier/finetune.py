"""Training a view's encoder with the trainer, once for each sample of the rows."""

import dataclasses
import math
from collections.abc import Iterator, Sequence

import jax
import numpy as np
from ml_collections import ConfigDict

from semix_jax import recipe
from semix_jax.classifier import calibration, class_mix, presets
from semix_jax.classifier.cross_validation import ViewFit
from semix_jax.classifier.features import Features, TrainedPart
from semix_jax.classifier.heads import Linear, Probe
from semix_jax.classifier.presets import Settings, View
from semix_jax.config import get_config
from semix_jax.data.examples import Examples
from semix_jax.data.labels import Text
from semix_jax.data.tokenization.lengths import Lengths
from semix_jax.data.tokenization.tokens import Corpus, tokenize
from semix_jax.encoders.base import Model
from semix_jax.encoders.checkpoints.pretrained import Pretrained
from semix_jax.encoders.transformers.transformer import Transformer
from semix_jax.inference import Embedder
from semix_jax.pairing.base import Outputs
from semix_jax.runtime import devices
from semix_jax.training.loop import Schedule
from semix_jax.training.seed_group import SeedGroup
from semix_jax.training.shapes import LengthStats
from semix_jax.training.stage import Stage
from semix_jax.training.trainer import SeedData, Trainer


def config_for(view: View, method: str | None) -> ConfigDict:
    """Returns the experiment whose method trains the view."""
    config = get_config()
    config.update(encoder=view.model, method=method or config.method)
    config.curriculum, config.mix.draw = "per_epoch", "per_batch"  # As the presets were tuned.
    if not view.two_stage:
        config.mix.update(layers=(presets.MIX_LAYER,), concentration=presets.MIX_CONCENTRATION)
    return config


class FineTuner:
    """Runs stage 2 on a view's top layers. A closed-form head takes the place of stage 1."""

    def __init__(self, view: View, pretrained: Pretrained, train: Examples, settings: Settings):
        config, backbone = config_for(view, settings.method), pretrained.backbone()
        top = backbone._replace(depth=min(view.layers, backbone.depth))
        self._method = recipe.method(config, top, [train])
        self._group, self._backbone = SeedGroup(devices.data_mesh()), top
        self._pseudo_config = config_for(view, view.pseudo_method)
        self._view, self._seed, self._tokenizer = view, settings.seed, pretrained.tokenizer
        copies = recipe.augmenter(config, self._group.mesh).copies(train, settings.seed)
        needs_words = self._method.objective.mixer.needs_words
        self.trained_part = TrainedPart(None if needs_words else top.depth, copies)

    def __call__(
        self, frozen: Features, samples: Sequence[np.ndarray], probes: Sequence[Probe]
    ) -> Iterator[Transformer]:
        """Yields a trained copy of `frozen.top` for each sample. All but the last are folds."""
        lengths, trainers = LengthStats(Lengths.of(frozen.corpus.texts, self._tokenizer)), []
        heads, left_out = zip(*map(_start, probes), strict=True)
        for number, (rows, probe) in enumerate(zip(samples, probes, strict=True), 1):
            speedup = presets.FOLD_SPEEDUP if number < len(samples) else 1
            stage = self._stage(len(frozen.vectors), speedup)
            outputs = Outputs(left_out[number - 1], probe.centred)
            data = SeedData(self._seed, frozen.corpus.of_sources(rows), outputs=outputs)
            title = f"tuning {self._view.model}, {number} of {len(samples)}"
            trainers.append(Trainer([stage], [data], lengths, self._group, title))
        Trainer.share_step(trainers)
        for head in heads:
            top = jax.tree.map(jax.numpy.copy, frozen.top)  # The step uses its weights up.
            yield _encoder(trainers.pop(0).fit(Model.with_head(top, *head)))

    def again(
        self, top: Transformer, rows: Corpus, probe: Probe, logits: np.ndarray
    ) -> Transformer:
        """Goes on from a trained `top`, with rows whose labels may be the model's own."""
        method = recipe.method(self._pseudo_config, self._backbone, [rows])
        stage = dataclasses.replace(self._stage(len(rows), 1), method=method)
        lengths, data = (
            LengthStats(Lengths.of(rows.texts, self._tokenizer)),
            SeedData(self._seed, rows, outputs=Outputs(logits, probe.centred)),
        )
        trainer = Trainer([stage], [data], lengths, self._group, f"tuning {self._view.model} again")
        return _encoder(
            trainer.fit(Model.with_head(jax.tree.map(jax.numpy.copy, top), *_start(probe)[0]))
        )

    def _stage(self, rows: int, speedup: int) -> Stage:
        # SE's easy and hard halves each divide into equal batches.
        batches = 2 * math.ceil(rows / 2 / presets.BATCH_SIZE)
        updates = math.ceil(max(self._view.updates, batches) / speedup)
        rate = presets.LEARNING_RATE * speedup
        schedule = Schedule(updates, rate, presets.WEIGHT_DECAY, presets.WARMUP, decays=True)
        size = math.ceil(rows / batches)
        return Stage("stage 2", self._method, lambda _: schedule, size, one_shape=True)


def _start(probe: Probe) -> tuple[Linear, np.ndarray]:
    """Returns the head to start from, and left-out logits, by which SE judges difficulty."""
    if not probe.rows.target.is_multi_label:
        return probe.start_head(), probe.left_out
    # Independent logits mean nothing until they are calibrated.
    whole = probe.vectors[:, :1]
    head, scores = Probe(whole, probe.rows, probe.names).fit(whole)
    scaling = calibration.fit_scaling(scores, probe.rows)
    return scaling.head(head), scaling(scores)


def student(
    view: View, pretrained: Pretrained, frozen: Features, head: Linear, seed: int
) -> tuple[Transformer, Linear]:
    """Trains `frozen.top` and a head on the corpus's soft labels."""
    corpus, backbone = frozen.corpus, pretrained.backbone()._replace(depth=view.layers)
    method = recipe.method(config_for(view, presets.STUDENT_METHOD), backbone, [corpus])
    batches = math.ceil(len(corpus) / presets.BATCH_SIZE)
    rates = presets.STUDENT_RATE, presets.WEIGHT_DECAY, presets.WARMUP
    schedule = Schedule(presets.STUDENT_EPOCHS * batches, *rates, decays=True)
    stage = Stage("distillation", method, lambda _: schedule, math.ceil(len(corpus) / batches))
    lengths = LengthStats(Lengths.of(corpus.texts, pretrained.tokenizer))
    group, title = SeedGroup(devices.data_mesh()), f"tuning {view.model}"
    trainer = Trainer([stage], [SeedData(seed, corpus)], lengths, group, title)
    model = trainer.fit(Model.with_head(jax.tree.map(jax.numpy.copy, frozen.top), *head))
    return _encoder(model), Linear(*model.head_weights())


def two_stages(
    config: ConfigDict,
    pretrained: Pretrained,
    train: Examples,
    unlabelled: Sequence[Text],
    samples: Sequence[np.ndarray],
    seed: int,
) -> Iterator[tuple[Transformer, ViewFit]]:
    """Runs an experiment's recipe. Yields each sample's encoder and fit."""
    group, tokenizer = SeedGroup(devices.data_mesh()), pretrained.tokenizer
    built = recipe.build(config, pretrained.backbone(), [train], group.mesh)
    corpus = Corpus.tokenized(train, tokenizer, built.augmenter.copies(train, seed))
    lengths, others = (
        LengthStats(Lengths.of(train.texts, tokenizer)),
        tokenize(tokenizer, unlabelled),
    )
    for number, rows in enumerate(samples, 1):
        data, title = SeedData(seed, corpus.of_sources(rows)), f"fit {number} of {len(samples)},"
        model = Trainer(built.stages, [data], lengths, group, title).fit(built.new_model(seed))
        read = others if number == len(samples) else others[: presets.FOLD_TEXTS]
        vectors = Embedder(model.encoder, group.mesh)([*corpus.originals.tokens, *read])[:, None]
        head = Linear(*model.head_weights())
        # It has learnt the rows' mix of classes, which other heads leave to the calibration.
        if not train.target.is_multi_label:
            head = head._replace(bias=head.bias - np.log(class_mix.of_rows(train.take(rows))))
        yield _encoder(model), ViewFit(head, vectors[: len(train)], vectors[len(train) :])


def _encoder(model: Model) -> Transformer:
    assert isinstance(model.encoder, Transformer)
    return model.encoder
