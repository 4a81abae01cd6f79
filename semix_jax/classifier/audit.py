"""Labelled rows by how little the other rows support their labels."""

import dataclasses
from collections.abc import Sequence
from typing import Any

import numpy as np

from semix_jax.classifier import calibration, features, fit
from semix_jax.classifier.heads import Probe
from semix_jax.classifier.presets import Settings
from semix_jax.data.examples import Examples
from semix_jax.data.labels import Row, text_fields, text_key


def audit(rows: Sequence[Row], settings: Settings) -> list[dict[str, Any]]:
    """Scores each row from all the others. Nothing is tuned, since tuning learns wrong labels.

    Difficulty is twice the chance that the label is wrong: SE's 1 - margin, with the margin
    taken over all other classes together. Over the best rival alone, a right label with one
    close rival would rank with the wrong ones.
    """
    fit.check_settings(settings)
    train, _ = fit.training_set(rows)
    views = features.choose_views(settings, train)
    views = [dataclasses.replace(view, two_stage=False) for view in views]
    scores = np.zeros(train.targets.shape)
    for view, pretrained in features.open_views(views, train.texts, settings):
        frozen = features.Features(view, pretrained, train, settings)
        scores += Probe(frozen.vectors, train, frozen.names, view.weight).fit(frozen.vectors)[1]
    scaling = calibration.fit_scaling(scores, train)
    logits, target = scaling(scores), scaling.target

    # A repeat shares the scores of the row that it repeats.
    given, place = Examples.of(rows, target, "the rows"), {k: i for i, k in enumerate(_keys(train))}
    logits = logits[[place[key] for key in _keys(given)]]
    labels, suggested = map(target.decode, (given.targets, target.predict(logits).chosen))
    logs = target.log_likelihood(logits, given.targets)
    return [
        {
            "row": rows[index].number,
            **text_fields(rows[index].text),
            target.key: labels[index],
            "suggested": suggested[index],
            "difficulty": float(-2 * np.expm1(logs[index])),
        }
        for index in np.argsort(logs, kind="stable")
    ]


def _keys(rows: Examples) -> list[Any]:
    return list(zip(map(text_key, rows.texts), map(bytes, rows.targets), strict=True))
