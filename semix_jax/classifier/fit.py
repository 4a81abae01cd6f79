"""The whole fit: labelled rows and unlabelled texts in, a calibrated ensemble out."""

import dataclasses
import logging
from collections.abc import Sequence

import numpy as np

from semix_jax import recipe
from semix_jax.classifier import duration, presets
from semix_jax.classifier.model.ensemble import Ensemble, Member, Memory, Seen
from semix_jax.classifier.model.settings import Settings
from semix_jax.classifier.stats import cross_validation, learning
from semix_jax.classifier.training_set import TrainingSet
from semix_jax.classifier.views import encoding, long_texts
from semix_jax.data import given_mix, pool
from semix_jax.data.class_names import Names
from semix_jax.data.labels import Row, Text
from semix_jax.encoders.backbones import WORD_ENCODERS
from semix_jax.errors import UsageError, suggest

_log = logging.getLogger(__name__)


def fit(
    rows: Sequence[Row],
    settings: Settings,
    weights: np.ndarray | None = None,
    unlabelled: Sequence[Text] = (),
) -> Ensemble:
    """Takes the unlabelled texts as `pool.sample` gives them."""
    check_settings(settings)
    train = TrainingSet.of(rows, weights, settings.classes or ())
    examples, target, mix = train.examples, train.examples.target, None
    if settings.class_mix is not None:
        mix = given_mix.read(settings.class_mix, target, train.rows.shares, settings.columns)
    if unlabelled and len(unlabelled[0]) != len(examples.texts[0]):
        raise UsageError("Names cannot stand for pairs of texts. Label some pairs of each class.")
    names = Names.of(target.classes, examples.has_pairs, settings.class_names, settings.classes)
    chosen = presets.choose_views(settings, examples, unlabelled)
    if 0 < len(unlabelled) < pool.FEWEST:
        _log.info("Unlabelled texts are learnt from once there are %d.", pool.FEWEST)
        unlabelled = []

    # Each view reads the texts. One that is fine-tuned does so for each fold, and last for all.
    folds = cross_validation.split(train.rows, settings.seed)
    views = encoding.open_views(chosen, examples.texts, tunes_long_texts=bool(settings.method))
    views = long_texts.by_their_start(views, chosen[0], examples)
    operations = sum(view.operations(examples, unlabelled, len(folds) - 1) for view in views)
    remedy = "`--preset fast` is several times quicker." * (settings.preset != "fast")
    duration.announce("This fit", operations, lambda: views[0].frozen().rate(), remedy)
    job = examples, unlabelled, folds, names, settings.method, settings.seed
    readers, encoded = zip(*(view.encode(*job) for view in views), strict=True)

    # A text on another subject may be of a class that has only its name.
    learnt = learning.learn(train.rows, folds, encoded, mix, train.has_names, examples.has_pairs)

    members = tuple(map(Member, (each.view.model for each in views), readers, learnt.heads))
    foreign = encoding.foreign_vectors(readers[0], [*examples.texts, *unlabelled])
    neighbours = dataclasses.replace(learnt.neighbours, foreign=foreign)
    memory = Memory(train.numbers, examples.targets, neighbours, examples.texts)
    seen = Seen.of(examples.texts, learnt.probabilities)
    findings = learnt.evidence, learnt.mix, learnt.exits
    ensemble = Ensemble(settings, examples.has_pairs, members, memory, seen, *findings)
    ensemble.warn_of_cut(ensemble.count_cut(examples.texts))
    return ensemble


def check_settings(settings: Settings) -> None:
    if settings.preset not in presets.PRESETS:
        hint = suggest(str(settings.preset), presets.PRESETS)
        raise UsageError(f"There is no preset {settings.preset!r}. {hint}")
    if type(settings.seed) is not int or not 0 <= settings.seed < 2**32:
        raise UsageError(f"The seed is {settings.seed!r}. Give a whole number from 0 to 2^32 - 1.")
    if settings.encoder in WORD_ENCODERS:
        raise UsageError(f"{settings.encoder} is for experiments. Name a pretrained transformer.")
    if settings.method:
        recipe.split_method(str(settings.method))
