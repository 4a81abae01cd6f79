"""Distillation: one small encoder learns a model's probabilities on unlabelled texts."""

import dataclasses
import logging
import math
from collections.abc import Sequence

import numpy as np
from sklearn.linear_model import RidgeCV

from semix_jax.classifier import presets
from semix_jax.classifier.model.ensemble import Ensemble, Member, Memory
from semix_jax.classifier.model.settings import Settings
from semix_jax.classifier.stats import calibration
from semix_jax.classifier.stats.estimates import Doubt, Evidence, HeldOut, Typical
from semix_jax.classifier.stats.heads import Linear
from semix_jax.classifier.stats.neighbours import NeighbourIndex
from semix_jax.classifier.stats.rows import Rows
from semix_jax.classifier.stats.self_training import USUAL_NOVEL_SHARE
from semix_jax.classifier.views import encoding, finetune
from semix_jax.classifier.views.encoding import OpenView
from semix_jax.classifier.views.reader import Reader
from semix_jax.classifier.views.view import View
from semix_jax.data import languages
from semix_jax.data.examples import Examples
from semix_jax.data.labels import Text
from semix_jax.data.tokenization.passages import Passages
from semix_jax.encoders.checkpoints import pruning
from semix_jax.encoders.checkpoints.pretrained import Pretrained
from semix_jax.errors import UsageError
from semix_jax.targets import Prediction, Target, is_right

_log = logging.getLogger(__name__)
FEWEST_TEXTS, MOST_TEXTS = 50, 20_000
ASIDE_SHARE, MOST_ASIDE = 0.1, 1000  # Of the texts. They calibrate the student, and test it.
FEW_LAYERS = 3  # A student of so many is tried before the whole encoder.
MOST_ACCURACY_LOST = 0.025  # A share of the teacher's: two points, if that is 80%.
RIDGES = 0.1, 1.0, 10.0, 100.0, 1000.0  # Left-out texts choose one.
LAYERS, EPOCHS, RATE = 4, 3, 2e-4
TEMPERATURE = 2.0  # Softer targets say more of the classes that the teacher rejects.
VOCABULARY = 32_000  # Pieces. Half as many cost two points on English sentiment.
KEPT_ROWS = 200  # The texts whose vectors it keeps, to measure novelty.
_LEAST_PROBABILITY = 1e-4  # Smaller ones would rule a regression on their logarithms.
_TINY = 1e-9  # For the trainer's targets, the logits need only be finite.


def distill(
    teacher: Ensemble,
    numbered: Sequence[tuple[int, Text]],
    encoder: str | None = None,
    layers: int | None = None,
) -> Ensemble:
    """Takes row numbers with their texts, as `pool.draw` gives them."""
    if len(numbered) < FEWEST_TEXTS:
        raise UsageError(
            f"There are {len(numbered):,} distinct texts. Distilling needs "
            f"{FEWEST_TEXTS}, and does best with 2,000 or more."
        )
    numbers, texts = map(list, zip(*numbered, strict=True))
    teacher.check_texts(texts)
    settings = teacher.settings._replace(encoder=encoder, method=None)
    view, pretrained = _student(texts, settings)
    depths = _depths(view, pretrained, layers)

    taught, vectors = teacher.read(texts, "the teacher reads")
    aside = min(math.ceil(ASIDE_SHARE * len(texts)), MOST_ASIDE)
    examples = Examples(texts, teacher.target, taught.probabilities, np.ones(len(texts)))
    train = examples.take(np.arange(aside, len(texts)))
    for depth in depths:
        _log.info("Training a %d-layer student.", depth)
        member = _trained(view, pruning.with_layers(pretrained, depth), train, settings)
        # The texts kept aside, with their words as the pruned vocabulary spells them, test it.
        tested = member.reader(texts[:aside])
        soft = Rows(teacher.target, taught.probabilities[:aside], np.ones(aside))
        prior = calibration.Scaling(teacher.target, TEMPERATURE)
        factor = calibration.fit(member.head(tested), soft, prior, spread=3.0).factor
        member = member._replace(head=member.head.times(factor).rounded())
        found = teacher.target.predict(member.head(tested))
        if _accuracy_lost(taught, found.chosen, teacher.target) <= MOST_ACCURACY_LOST:
            break

    # Novelty is the distance from texts that the teacher found usual.
    usual = np.arange(aside, len(texts))
    if len(teacher.rows.numbers):
        novelty = teacher.index.novelty(vectors)[usual]
        usual = usual[novelty <= np.quantile(novelty, 1 - USUAL_NOVEL_SHARE)]
    usual = usual[:KEPT_ROWS]
    foreign = encoding.foreign_vectors(member.reader, texts)
    index = NeighbourIndex([member.reader([texts[at] for at in usual])[:, 0]], foreign)
    rows = Memory(np.array(numbers)[usual], taught.chosen[usual], index, None)

    typical = Typical(found.probabilities, index.novelty([tested[:, 0]]))
    doubt = Doubt.of(typical.novelty, teacher.target.uninformed(teacher.class_mix))
    evidence = Evidence(teacher.target, HeldOut.none(len(teacher.target.classes)), typical, doubt)
    agreement = float(is_right(taught.chosen[:aside], found.chosen).mean())
    report = {"agreement": agreement, "texts": aside}
    student = dataclasses.replace(teacher, settings=settings, members=(member,), exits=())
    return dataclasses.replace(student, rows=rows, evidence=evidence, teacher=report)


def _student(texts: Sequence[Text], settings: Settings) -> tuple[View, Pretrained]:
    """Opens the encoder of `fast` for these texts, before the teacher's long work."""
    preset = presets.table_for(languages.foreign_share(texts))["fast"]
    (usual,) = preset.pairs if len(texts[0]) == 2 else preset.singles
    view = View(settings.encoder or usual.model, LAYERS)
    (opened,) = encoding.open_views([view], texts)
    return opened


def _depths(view: View, pretrained: Pretrained, layers: int | None) -> list[int]:
    """Returns the numbers of layers to try, fewest first."""
    whole = pretrained.spec.depth
    if layers is None:
        return sorted({min(FEW_LAYERS, whole), whole})
    if type(layers) is not int or not 0 < layers <= whole:
        raise UsageError(
            f"{view.model} cannot be cut to {layers!r} layers. "
            f"Give a whole number from 1 to {whole}."
        )
    return [layers]


def _trained(view: View, pretrained: Pretrained, train: Examples, settings: Settings) -> Member:
    """Fits a head to the teacher's logits, and then trains it with the top layers."""
    view = dataclasses.replace(view, layers=min(view.layers, pretrained.spec.depth))
    softened = train.target.predict(_soft_logits(train, _TINY)).probabilities
    rows = dataclasses.replace(train, targets=softened)
    reader, logits = OpenView(view, pretrained).frozen(), _soft_logits(train, _LEAST_PROBABILITY)
    vectors = reader(train.texts, f"reading with {view.model}").reshape(len(train), -1)
    ridge = RidgeCV(RIDGES).fit(vectors, logits)
    encoder, head = reader.encoder, Linear(ridge.coef_.T, ridge.intercept_)
    if view.layers:
        nothing = Passages.of(pretrained.tokenizer, [], view.parts)
        job = finetune.Job(view, pretrained, rows, nothing, "none", settings.seed)
        top, head = (tuner := finetune.TopLayers(job)).distilled(head, EPOCHS, RATE)
        encoder = tuner.layers.saved(top)
    encoder = pruning.with_vocabulary(encoder, train.texts, VOCABULARY)
    return Member(view.model, Reader(encoder, view.parts), head.rounded())


def _soft_logits(taught: Examples, least: float) -> np.ndarray:
    """Returns the teacher's logits at the temperature of training, which calibration undoes."""
    probabilities = np.clip(taught.targets.astype(float), least, 1 - least)
    return taught.target.logits(probabilities) / TEMPERATURE


def _accuracy_lost(taught: Prediction, chosen: np.ndarray, target: Target) -> float:
    """Returns the share of its balanced accuracy that other answers to the first texts lose.

    It goes by the teacher's probabilities, so the texts that it was unsure of hardly count. One
    more text of the rarest class counts as lost, so that a handful prove nothing.
    """
    # `Target.balance` would give a rare label of a multi-label task no more weight.
    classes, first = np.c_[taught.chosen, ~taught.chosen.any(axis=1)], slice(len(chosen))
    weights = np.max(classes / np.maximum(classes.sum(axis=0), 1), axis=1)
    before, after = taught.confidence[first], target.chance(taught.probabilities[first], chosen)
    return (weights[first] @ np.abs(before - after) + weights.max()) / (weights[first] @ before)
