"""Distillation: one small encoder learns a model's probabilities on unlabelled texts."""

import dataclasses
import logging
import math
from collections.abc import Sequence

import numpy as np
import scipy.optimize
import scipy.special
from sklearn.linear_model import RidgeCV

from semix_jax.classifier import features, finetune, presets
from semix_jax.classifier.estimates import Evidence, HeldOut, Typical
from semix_jax.classifier.features import Features, TrainedPart
from semix_jax.classifier.heads import Linear
from semix_jax.classifier.model import Ensemble, Member, TrainingRows
from semix_jax.classifier.neighbours import NeighbourIndex
from semix_jax.classifier.presets import Settings, View
from semix_jax.data import languages
from semix_jax.data.examples import Examples
from semix_jax.data.labels import Text
from semix_jax.encoders.checkpoints import pruning
from semix_jax.encoders.checkpoints.pretrained import Pretrained
from semix_jax.encoders.checkpoints.saved import SavedEncoder
from semix_jax.errors import UsageError
from semix_jax.targets import Prediction, Target, is_right

_log = logging.getLogger(__name__)
_LEAST_PROBABILITY = 1e-4  # Smaller ones would rule a regression on their logarithms.
_TINY = 1e-9  # For the trainer's targets, the logits need only be finite.


def distill(
    teacher: Ensemble,
    numbered: Sequence[tuple[int, Text]],
    encoder: str | None = None,
    layers: int | None = None,
) -> Ensemble:
    """Takes row numbers with their texts, as `pool.draw` gives them."""
    if len(numbered) < presets.FEWEST_TO_DISTIL:
        raise UsageError(
            f"There are {len(numbered):,} distinct texts. Distilling needs "
            f"{presets.FEWEST_TO_DISTIL}, and does best with 2,000 or more."
        )
    numbers, texts = map(list, zip(*numbered, strict=True))
    teacher.check_texts(texts)
    settings = teacher.settings._replace(encoder=encoder, method=None)
    view, pretrained = _student(texts, settings)
    depths = _depths(view, pretrained, layers)

    taught, vectors = teacher.read(texts, "the teacher reads")
    aside = min(math.ceil(presets.ASIDE_SHARE * len(texts)), presets.MOST_ASIDE)
    examples = Examples(texts, teacher.target, taught.probabilities, np.ones(len(texts)))
    train = examples.take(np.arange(aside, len(texts)))
    for depth in depths:
        _log.info("Training a %d-layer student.", depth)
        member = _trained(view, pruning.with_layers(pretrained, depth), train, settings)
        student = dataclasses.replace(teacher, settings=settings, members=(member,))
        # The texts kept aside, with their words as the pruned vocabulary spells them, test it.
        (tested,) = student.vectors(texts[:aside])
        factor = _factor(member.head(tested), taught.probabilities[:aside], teacher.target)
        member = member._replace(head=member.head.times(factor).rounded())
        found = teacher.target.predict(member.head(tested))
        if _accuracy_lost(taught, found.chosen, teacher.target) <= presets.MOST_ACCURACY_LOST:
            break

    # Novelty is the distance from texts that the teacher found usual.
    usual = np.arange(aside, len(texts))
    if len(teacher.rows.numbers):
        novelty = teacher.index.novelty(vectors)[usual]
        usual = usual[novelty <= np.quantile(novelty, 1 - presets.USUAL_NOVEL_SHARE)]
    usual = usual[: presets.STUDENT_ROWS]
    (read,) = student.vectors([texts[at] for at in usual])
    index = NeighbourIndex([read[:, 0]])
    rows = TrainingRows(np.array(numbers)[usual], taught.chosen[usual], index, None)

    typical = Typical(found.probabilities, index.novelty([tested[:, 0]]))
    evidence = Evidence(teacher.target, HeldOut.none(len(teacher.target.classes)), typical)
    agreement = float(is_right(taught.chosen[:aside], found.chosen).mean())
    report = {"agreement": agreement, "texts": aside}
    return dataclasses.replace(
        student, members=(member,), rows=rows, evidence=evidence, teacher=report
    )


def _student(texts: Sequence[Text], settings: Settings) -> tuple[View, Pretrained]:
    """Opens the encoder of `fast` for these texts, before the teacher's long work."""
    preset = presets.table_for(languages.foreign_share(texts))["fast"]
    (usual,) = preset.pairs if len(texts[0]) == 2 else preset.singles
    view = View(settings.encoder or usual.model, presets.STUDENT_LAYERS)
    (opened,) = features.open_views([view], texts, settings)
    return opened


def _depths(view: View, pretrained: Pretrained, layers: int | None) -> list[int]:
    """Returns the numbers of layers to try, fewest first."""
    whole = pretrained.spec.depth
    if layers is None:
        return sorted({min(presets.FEW_LAYERS, whole), whole})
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
    rows, trained = dataclasses.replace(train, targets=softened), TrainedPart(view.layers, ())
    frozen = Features(view, pretrained, rows, settings, trained)
    logits = _soft_logits(train, _LEAST_PROBABILITY)
    ridge = RidgeCV(presets.STUDENT_RIDGES).fit(frozen.vectors.reshape(len(train), -1), logits)
    top, head = frozen.top, Linear(ridge.coef_.T, ridge.intercept_)
    if view.layers:
        top, head = finetune.student(view, pretrained, frozen, head, settings.seed)
    encoder = SavedEncoder.of(frozen.with_top(top), pretrained)
    encoder = pruning.with_vocabulary(encoder, train.texts, presets.STUDENT_VOCABULARY)
    return Member(view.model, encoder, view.parts, head.rounded())


def _soft_logits(taught: Examples, least: float) -> np.ndarray:
    """Returns the teacher's logits at the temperature of training, which `_factor` undoes."""
    probabilities = np.clip(taught.targets.astype(float), least, 1 - least)
    if taught.target.is_multi_label:
        return scipy.special.logit(probabilities) / presets.STUDENT_TEMPERATURE
    logs = np.log(probabilities)
    return (logs - logs.mean(axis=1, keepdims=True)) / presets.STUDENT_TEMPERATURE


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


def _factor(logits: np.ndarray, targets: np.ndarray, target: Target) -> float:
    """Finds the factor on the logits that brings them nearest to the teacher's probabilities."""

    def loss(factor: float) -> float:
        return -target.log_likelihood(factor * logits.astype(float), targets).mean()

    return scipy.optimize.minimize_scalar(loss, bounds=(0.1, 10)).x
