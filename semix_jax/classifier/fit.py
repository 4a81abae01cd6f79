"""The whole fit: labelled rows in, a calibrated ensemble out."""

import collections
import logging
from collections.abc import Iterator, Sequence

import numpy as np

from semix_jax import recipe
from semix_jax.classifier import calibration, features
from semix_jax.classifier.features import Features
from semix_jax.classifier.finetune import FineTuner, two_stages
from semix_jax.classifier.heads import Linear, Probe
from semix_jax.classifier.model import Ensemble, Member, TrainingRows
from semix_jax.classifier.neighbours import NeighbourIndex
from semix_jax.classifier.presets import PRESETS, Settings, View
from semix_jax.data.examples import Examples
from semix_jax.data.labels import Row, Text, text_key
from semix_jax.data.survey import Survey
from semix_jax.encoders.backbones import WORD_ENCODERS
from semix_jax.encoders.export import Origin
from semix_jax.encoders.pretrained import Pretrained
from semix_jax.encoders.transformer import Transformer
from semix_jax.errors import UsageError, suggest
from semix_jax.pairing.base import Outputs
from semix_jax.targets import target_for

_log = logging.getLogger(__name__)
MAX_ROWS, MAX_CLASSES = 200_000, 1_000


def fit(
    rows: Sequence[Row],
    settings: Settings,
    weights: np.ndarray | None = None,
    unlabelled: Sequence[Text] = (),
) -> Ensemble:
    """The unlabelled texts only show which languages the model will have to read."""
    check_settings(settings)
    train, numbers = training_set(rows, weights)
    views = features.choose_views(settings, train, unlabelled)

    # Each view is fitted once for each fold, and last to all the rows.
    folds = calibration.split(train, settings.seed)
    samples = [*(fold.train for fold in folds), np.arange(len(train))]
    members, outputs = [], [list[Outputs]() for _ in samples]
    for view, pretrained in features.open_views(views, train, settings):
        origin, fits = Origin.of(pretrained), _fit_view(view, pretrained, train, samples, settings)
        for of_sample, (encoder, head, vectors) in zip(outputs, fits, strict=True):
            member = Member(view.model, origin, encoder, view.parts, head.times(view.weight))
            of_sample.append(Outputs(member.head(vectors), vectors[:, 0]))
        members.append(member)

    scaling, held_out = calibration.calibrate(train, folds, outputs)
    members = [m._replace(head=scaling.head(m.head, len(members)).rounded()) for m in members]
    index = NeighbourIndex([each.vectors for each in outputs[-1]])
    kept = TrainingRows(numbers, train.targets, index, train.texts)
    ensemble = Ensemble(settings, scaling.target, train.has_pairs, tuple(members), kept, held_out)
    ensemble.warn_of_cut(ensemble.count_cut([row.text for row in rows]))
    return ensemble


def _fit_view(
    view: View,
    pretrained: Pretrained,
    train: Examples,
    samples: Sequence[np.ndarray],
    settings: Settings,
) -> Iterator[tuple[Transformer, Linear, np.ndarray]]:
    """For each sample of the rows, yields an encoder, its head and its vectors of all the rows."""
    if view.two_stage:
        yield from two_stages(settings.config(view), pretrained, train, samples, settings.seed)
        return

    # The frozen encoder reads the texts, and a head is fitted to each sample in closed form.
    tuner = FineTuner(view, pretrained, train, settings) if view.layers else None
    frozen = Features(view, pretrained, train, settings, tuner.trained_part if tuner else None)
    probes = [Probe(frozen.vectors[rows], train.take(rows), frozen.names) for rows in samples]
    if tuner is None:
        yield from ((frozen.whole, probe.head(probe.vectors), frozen.vectors) for probe in probes)
        return

    # The top layers are trained from there, and the head is fitted again on what they give.
    for rows, probe, top in zip(samples, probes, tuner(frozen, samples, probes), strict=True):
        vectors = frozen.read(top)
        yield frozen.with_top(top), probe.head(vectors[rows]), vectors


def check_settings(settings: Settings) -> None:
    if settings.preset not in PRESETS:
        raise UsageError(
            f"There is no preset {settings.preset!r}. {suggest(str(settings.preset), PRESETS)}"
        )
    if type(settings.seed) is not int or not 0 <= settings.seed < 2**32:
        raise UsageError(f"The seed is {settings.seed!r}. Give a whole number from 0 to 2^32 - 1.")
    if settings.encoder in WORD_ENCODERS:
        raise UsageError(f"{settings.encoder} is for experiments. Name a pretrained transformer.")
    if settings.method:
        recipe.split_method(str(settings.method))


def training_set(
    rows: Sequence[Row], weights: np.ndarray | None = None
) -> tuple[Examples, np.ndarray]:
    """Checks the rows. Returns them without repeats or weights of zero, and their numbers."""
    if not 0 < len(rows) <= MAX_ROWS:
        raise UsageError(f"There are {len(rows):,} labelled rows. Give from 2 to {MAX_ROWS:,}.")
    weights = np.ones(len(rows)) if weights is None else weights
    survey = Survey.of([rows[index] for index in np.flatnonzero(weights).tolist()])
    if len(survey.classes) < 2:
        found = f"only one class, {survey.classes[0]!r}" if survey.classes else "no class"
        raise UsageError(f"There is {found}. Give examples of two or more.")
    if len(survey.classes) > MAX_CLASSES:
        raise UsageError(
            f"There are {len(survey.classes):,} classes, and the limit is {MAX_CLASSES:,}. "
            "Check which column holds the labels."
        )
    distinct = survey.distinct()
    rows, weights = [survey.rows[index] for index in distinct], weights[weights > 0][distinct]
    target = target_for(survey.classes, rows[0].label)
    train = Examples.of(rows, target, "the rows", weights / weights.mean())
    _check_learnable(train)
    for warning in survey.warnings():
        _log.warning(warning)
    return train, np.array([row.number for row in rows])


def _check_learnable(train: Examples) -> None:
    """Refuses rows whose texts say nothing of their labels: a head would fit rounding errors."""
    rows_of: dict[Text, list[int]] = collections.defaultdict(list)
    for row, text in enumerate(map(text_key, train.texts)):
        if any(text):
            rows_of[text].append(row)
    shares = (train.targets[rows].mean(axis=0) for rows in rows_of.values())
    first = next(shares, None)
    if not any(np.any(other != first) for other in shares):
        raise UsageError(
            "Nothing can be learnt: the texts are empty, or every class has the same ones. "
            "Check which column holds the texts."
        )
