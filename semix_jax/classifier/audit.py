"""Labelled rows by how little the other rows support their labels."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from semix_jax.classifier import fit, presets
from semix_jax.classifier.model.settings import Settings
from semix_jax.classifier.stats.by_target import statistics_for
from semix_jax.classifier.training_set import TrainingSet
from semix_jax.classifier.views import encoding, long_texts
from semix_jax.data.class_names import Names
from semix_jax.data.examples import Examples
from semix_jax.data.labels import Row, text_fields, text_key


def audit(rows: Sequence[Row], settings: Settings) -> list[dict[str, Any]]:
    """Scores each row from all the others. Nothing is tuned, since tuning learns wrong labels.

    Difficulty is twice the chance that the label is wrong: SE's 1 - margin, with the margin
    taken over all other classes together. Over the best rival alone, a right label with one
    close rival would rank with the wrong ones.
    """
    fit.check_settings(settings)
    examples, train, _ = TrainingSet.of(rows)
    statistics, scores = statistics_for(train.target), np.zeros(train.targets.shape)
    names = Names.of(train.target.classes, examples.has_pairs)
    views = [view.frozen() for view in presets.choose_views(settings, examples)]
    opened = encoding.open_views(views, examples.texts)
    for view in long_texts.by_their_start(opened, views[0], examples):
        vectors, directions, weight, _ = view.encode(examples, [], [], names)[1]
        scores += statistics.probe(vectors, train, directions, weight).fit(vectors)[1]
    scaling = statistics.scaling(scores, train, train)
    logits, target = scaling(scores), scaling.target

    # A repeat shares the scores of the row that it repeats.
    given, place = (
        Examples.of(rows, target, "the rows"),
        {k: i for i, k in enumerate(_keys(examples))},
    )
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
