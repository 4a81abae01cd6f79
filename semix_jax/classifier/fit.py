"""The whole fit: labelled rows and unlabelled texts in, a calibrated ensemble out."""

import collections
import logging
from collections.abc import Sequence

import numpy as np

from semix_jax import recipe
from semix_jax.classifier import (
    calibration,
    class_mix,
    cross_validation,
    features,
    presets,
    self_training,
)
from semix_jax.classifier.cross_validation import Fit, Fold
from semix_jax.classifier.estimates import Evidence, HeldOut, Typical
from semix_jax.classifier.model import Ensemble, TrainingRows
from semix_jax.classifier.presets import PRESETS, Settings
from semix_jax.classifier.views import FittedView
from semix_jax.data import pool
from semix_jax.data.examples import Examples
from semix_jax.data.labels import Label, Row, Text, class_finder, find_classes, text_key
from semix_jax.data.survey import Survey
from semix_jax.encoders.backbones import WORD_ENCODERS
from semix_jax.errors import UsageError, suggest
from semix_jax.targets import target_for

_log = logging.getLogger(__name__)
MAX_ROWS, MAX_CLASSES = 200_000, 1_000
DESCRIPTION_ROW = 0  # The number of a row that holds a class's name and description.


def fit(
    rows: Sequence[Row],
    settings: Settings,
    weights: np.ndarray | None = None,
    unlabelled: Sequence[Text] = (),
) -> Ensemble:
    """Takes the unlabelled texts as `pool.sample` gives them."""
    check_settings(settings)
    train, rows = training_set(rows, weights, settings.classes or ())
    numbers = np.array([row.number for row in rows])
    is_sampled = np.array([not row.is_picked for row in rows])
    is_described = numbers == DESCRIPTION_ROW
    expected_mix = class_mix.expected(train, is_sampled)
    given_mix = None
    if settings.class_mix is not None:
        given_mix = class_mix.given(settings.class_mix, train, settings.columns)
    if unlabelled and len(unlabelled[0]) != len(train.texts[0]):
        raise UsageError("Names cannot stand for pairs of texts. Label some pairs of each class.")
    chosen = features.choose_views(settings, train, unlabelled)
    if 0 < len(unlabelled) < pool.FEWEST:
        _log.info("Unlabelled texts are learnt from once there are %d.", pool.FEWEST)
        unlabelled = []

    # Each view is fitted once for each fold, and last to all the rows.
    folds = cross_validation.split(train, settings.seed, is_sampled)
    samples = [*folds, Fold(np.arange(len(train)), np.arange(0))]
    views = [
        FittedView(view, pretrained, train, unlabelled, samples, settings)
        for view, pretrained in features.open_views(chosen, train.texts, settings)
    ]
    fits = [Fit(sample, [view.fits[at] for view in views]) for at, sample in enumerate(samples)]

    # Texts on other subjects go, unless a class without examples may be their subject.
    kept = np.arange(len(unlabelled))
    if unlabelled and folds and not is_described.any():
        kept = np.flatnonzero(is_typical := self_training.are_typical(fits))
        fits = [fit.with_unlabelled(is_typical) for fit in fits]

    # The others show how common each class is, and then teach the heads. A given mix may be that
    # of other texts, so it guides the pseudo-labels only if there is nothing else.
    mix = expected_mix if given_mix is None else given_mix
    if len(kept) and folds:
        mix = class_mix.estimate(train, fits[:-1], expected_mix)
    if len(kept) and len(train) < presets.ENOUGH_LABELLED and not chosen[0].two_stage:
        texts = [unlabelled[at] for at in kept.tolist()]
        fits, pseudo = self_training.self_train(train, fits, texts, mix)
        logits = calibration.calibrate(train, fits)(fits[-1].unlabelled_scores())
        pairs = zip(views, fits[-1].views, strict=True)
        again = [view.tuned_again(fit, pseudo, kept, logits) for view, fit in pairs]
        fits[-1] = fits[-1]._replace(views=again)

    # Held-out rows and the mix turn the scores into probabilities.
    scaling, mix = calibration.calibrate(train, fits), mix if given_mix is None else given_mix
    cautious_mix = mix
    if len(kept) and given_mix is None and not train.target.is_multi_label:
        logits = scaling(fits[-1].unlabelled_scores())
        mix, cautious_mix = class_mix.recounted(logits, mix, expected_mix)
    scaling = calibration.with_mix(scaling, cautious_mix, train)
    heads = [scaling.head(fit.head, len(views)) for fit in fits[-1].views]
    members = tuple(map(FittedView.member, views, heads))
    memory = TrainingRows(numbers, train.targets, fits[-1].neighbours(), train.texts)
    evidence = _evidence(train, fits, scaling)
    ensemble = Ensemble(settings, train.has_pairs, members, memory, evidence, mix)
    ensemble.warn_of_cut(ensemble.count_cut(train.texts))
    return ensemble


def _evidence(train: Examples, fits: Sequence[Fit], scaling: calibration.Scaling) -> Evidence:
    """Takes the folds' fits, and last the final one."""
    (*folds, final), target = fits, scaling.target
    tested = HeldOut.none(len(target.classes))
    if folds:
        scores, rows = cross_validation.held_out(train, folds)
        novelty = np.concatenate([fit.held_out_novelty() for fit in folds])
        tested = HeldOut(rows.targets, *target.predict(scaling(scores))[1:], novelty)
    probabilities = target.predict(scaling(final.unlabelled_scores())).probabilities
    return Evidence(target, tested, Typical(probabilities, final.unlabelled_novelty()))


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
    rows: Sequence[Row],
    weights: np.ndarray | None = None,
    classes: Sequence[tuple[Label, str]] = (),
) -> tuple[Examples, list[Row]]:
    """Checks the rows, and leaves out repeats and weights of zero.

    Each of the `classes` that has no example gets its name and description for one.
    """
    if not (rows or classes) or len(rows) > MAX_ROWS:
        raise UsageError(f"There are {len(rows):,} labelled rows. Give from 2 to {MAX_ROWS:,}.")
    weights = np.ones(len(rows)) if weights is None else weights
    rows, weights = [rows[at] for at in np.flatnonzero(weights).tolist()], weights[weights > 0]
    warnings, described = Survey.of(rows).warnings(), _descriptions(rows, classes)
    weights = np.r_[weights, np.full(len(described), weights.mean() if rows else 1)]
    survey = Survey.of([*rows, *described])
    if len(survey.classes) < 2:
        found = f"only one class, {survey.classes[0]!r}" if survey.classes else "no class"
        raise UsageError(f"There is {found}. Give examples of two or more.")
    if len(survey.classes) > MAX_CLASSES:
        raise UsageError(
            f"There are {len(survey.classes):,} classes, and the limit is {MAX_CLASSES:,}. "
            "Check which column holds the labels."
        )
    distinct = survey.distinct()
    rows, weights = [survey.rows[index] for index in distinct], weights[distinct]
    target = target_for(survey.classes, rows[0].label)
    train = Examples.of(rows, target, "the rows", weights / weights.mean())
    _check_learnable(train)
    for warning in warnings:
        _log.warning(warning)
    return train, rows


def _descriptions(rows: Sequence[Row], classes: Sequence[tuple[Label, str]]) -> list[Row]:
    column_of, found = class_finder(find_classes(row.label for row in rows)), []
    for label, said in classes:
        if column_of(label) is not None:
            continue
        if rows and len(rows[0].text) == 2:
            raise UsageError(f"A name cannot stand for pairs of texts. Label some as {label!r}.")
        if not any(text := features.description(label, said)):
            raise UsageError(f"The class {label!r} has no example. Give one, or a description.")
        is_multi_label = bool(rows) and isinstance(rows[0].label, tuple)
        found.append(
            Row(DESCRIPTION_ROW, text, (label,) if is_multi_label else label, is_picked=True)
        )
    if rows and found:
        _log.info("%d class(es) have no example, and are learnt from their names.", len(found))
    return found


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
