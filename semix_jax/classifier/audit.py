"""Labelled rows by how little the other rows support their labels."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import scipy.special

from semix_jax.classifier import views
from semix_jax.classifier.ensemble import Settings
from semix_jax.classifier.job import Job
from semix_jax.classifier.presets import View
from semix_jax.classifier.weighing import sharpness
from semix_jax.data.examples import Examples
from semix_jax.data.labels import Row, text_fields, text_key


def audit(rows: Sequence[Row], settings: Settings) -> list[dict[str, Any]]:
    """Scores each row from all the others. Nothing is tuned, since tuning learns wrong labels.

    Difficulty is SE's 1 - margin, with the margin taken over all other classes together. Over
    the best rival alone, a right label with one close rival would rank with the wrong ones.
    """
    job = Job.of(rows, settings)
    train, classes = job.task.train, job.task.classes
    tuners = list(views.tuners(job.views or [View(job.config.encoder)], job))
    scores = np.sum([view.weight * tuner.left_out() for view, tuner in tuners], axis=0)
    chances = scipy.special.softmax(sharpness(scores, train.labels) * scores, axis=1)

    # A repeat shares the scores of the row that it repeats.
    keys = zip(map(text_key, train.texts), train.labels, strict=True)
    chances_of = dict(zip(keys, chances, strict=True))
    findings = [
        {
            "row": row.number,
            **text_fields(row.text),
            "label": classes[label],
            "suggested": classes[chances_of[text_key(row.text), label].argmax()],
            "difficulty": float(2 * (1 - chances_of[text_key(row.text), label][label])),
        }
        for row, label in zip(rows, Examples.of(rows, classes, "the rows").labels, strict=True)
    ]
    return sorted(findings, key=lambda finding: -finding["difficulty"])
