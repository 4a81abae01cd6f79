"""How many of a sheet's texts each class has, as `semix count` and `Classifier.count` give it."""

import itertools
import logging
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from semix_jax.classifier import duration
from semix_jax.classifier.model.ensemble import Ensemble
from semix_jax.classifier.stats import counts
from semix_jax.classifier.stats.neighbours import SAME
from semix_jax.data.examples import Examples, with_unseen_classes
from semix_jax.data.labels import (
    Label,
    Labelling,
    Row,
    Text,
    find_classes,
    label_key,
    text_hash,
)
from semix_jax.errors import UsageError
from semix_jax.runtime import progress
from semix_jax.targets import Target

_log = logging.getLogger(__name__)
MOST_GROUPS, MOST_COUNTS, MOST_PROBABILITIES = 1000, 20_000, 50_000_000
_TEXTS_AT_ONCE = 4096


def count(
    ensemble: Ensemble,
    texts: Iterable[Text],
    labels: Sequence[Labelling | None],
    is_check: np.ndarray,
    by: Sequence[Label] | None = None,
) -> dict[str, Any]:
    """Takes an entry a row. A row with neither a text nor a label is not counted."""
    target, truth = _truth(ensemble.target, labels)
    names, groups = ([], np.zeros(len(truth), int)) if by is None else numbered(by, truth.shape[1])
    is_labelled = np.array([label is not None for label in labels], bool)
    probabilities, hashes, is_empty, is_in_memory = _read(ensemble, texts, len(truth))
    predicted = ensemble.target.decide(probabilities).chosen

    # The model knows the labels that it learnt, so those rows count as a fold predicted them.
    seen = {own: at for at, own in enumerate(ensemble.seen.hashes.tolist())}
    places = np.array([seen.get(own, -1) for own in hashes.tolist()], int)
    is_held_out = (places >= 0) & (places < len(ensemble.seen.probabilities)) & is_labelled
    is_learnt = places >= 0 if seen else is_in_memory  # Older folders have only the vectors.
    probabilities[is_held_out] = ensemble.seen.probabilities[places[is_held_out]]
    if (is_spoilt := is_check & ~is_held_out & is_learnt).any():
        _log.warning(
            "%d check(s) count only as labels: the model learnt them, and no fold held them out.",
            is_spoilt.sum(),
        )
    is_check = is_check & ~is_spoilt

    # A class that the model lacks is as likely in one row as in another.
    new = truth[is_check, predicted.shape[1] :]
    padding, chosen = [(0, 0), (0, new.shape[1])], ensemble.target.decide(probabilities).chosen
    chances = np.tile((new.sum(axis=0) + 0.5) / (len(new) + 1), (len(truth), 1))
    answers = np.hstack([probabilities, chances]), np.pad(chosen, padding)
    sheet = counts.Sheet(*answers, truth, is_labelled, is_check, is_held_out, hashes)

    if not (is_kept := is_labelled | ~is_empty).any():
        raise UsageError("There are no texts to count. Check which column holds them.")
    kept, groups = np.unique(groups[is_kept], return_inverse=True)
    sheet, predicted = counts.Sheet(*(own[is_kept] for own in sheet)), np.pad(predicted, padding)
    return report(target, sheet, predicted[is_kept], groups, names and [names[at] for at in kept])


def report(
    target: Target,
    sheet: counts.Sheet,
    predicted: np.ndarray,
    groups: np.ndarray,
    names: Sequence[Label],
) -> dict[str, Any]:
    """Takes the model's answers as it gives them, and the names of any groups."""
    checks, rows = int(sheet.is_check.sum()), len(groups)
    whole, by_group = counts.counts(target, sheet, groups)
    accuracy = counts.accuracy(target, sheet) if checks else (None,) * 3
    given, sizes = counts.sums(predicted, groups), np.bincount(groups).tolist()
    parts: list[tuple[Any, ...]] = [(None, rows, given.sum(axis=0), whole, 0)]
    parts += [(name, sizes[at], given[at], by_group, at) for at, name in enumerate(names)]
    return {
        "rows": rows,
        "labelled": int(sheet.is_labelled.sum()),
        "checked": checks,
        "checks_to_halve": counts.checks_to_halve(checks, rows) if checks else None,
        "accuracy": dict(zip(("estimate", "low", "high"), accuracy, strict=True)),
        "counts": [
            {
                "group": name,
                "label": label,
                "rows": size,
                "predicted": int(plain[column]),
                "estimate": round(float(estimate[at, column]), 1),
                "low": None if low is None else int(low[at, column]),
                "high": None if high is None else int(high[at, column]),
                "share": round(float(estimate[at, column]) / size, 4),
            }
            for name, size, plain, (estimate, low, high), at in parts
            for column, label in enumerate(target.classes)
        ],
    }


def numbered(by: Sequence[Label], classes: int) -> tuple[list[Label], np.ndarray]:
    """Returns the groups in order, and each row's. Spellings join as those of labels do."""
    names = list(find_classes(by))
    if len(names) > (most := min(MOST_GROUPS, MOST_COUNTS // classes)):
        raise UsageError(
            f"There are {len(names):,} groups, and the limit for these classes is {most:,}. Count "
            "by another column or, for dates, by a longer --period."
        )
    places = {label_key(name): at for at, name in enumerate(names)}
    return names, np.array([places[label_key(value)] for value in by], int)


def _truth(target: Target, labels: Sequence[Labelling | None]) -> tuple[Target, np.ndarray]:
    """Adds the person's classes that the model lacks."""
    rows = [Row(at + 1, (), label) for at, label in enumerate(labels) if label is not None]
    if not target.is_multi_label and any(isinstance(row.label, tuple) for row in rows):
        raise UsageError("The labels are lists, but the model gives one label a text. Give one.")
    target = with_unseen_classes(target, rows, "the labels")
    if len(labels) > (most := MOST_PROBABILITIES // len(target.classes)):
        raise UsageError(f"There are {len(labels):,} rows. Count at most {most:,} at once.")
    truth = np.zeros((len(labels), len(target.classes)), bool)
    truth[[row.number - 1 for row in rows]] = Examples.of(rows, target, "the labels").targets
    return target, truth


def _read(ensemble: Ensemble, texts: Iterable[Text], size: int) -> list[np.ndarray]:
    """Returns probabilities, hashes, and whether each text is empty, or in the model's memory."""
    found: list[np.ndarray] = [np.zeros((size, len(ensemble.target.classes)))]
    found += [np.zeros(size, kind) for kind in (np.int64, bool, bool)]
    with progress.bar("count" if size > _TEXTS_AT_ONCE else None, size, "text") as bar:
        stream = iter(texts)
        for start in range(0, size, _TEXTS_AT_ONCE):
            chunk = list(itertools.islice(stream, _TEXTS_AT_ONCE))
            if not start:
                duration.announce_reading(ensemble, chunk, size)
            logits, vectors = ensemble.logits(chunk)
            novelty = np.full(len(chunk), np.inf)
            if len(ensemble.rows.numbers):
                novelty = ensemble.index.novelty(vectors)
            probabilities = ensemble.predict(logits, vectors, novelty).probabilities
            own = probabilities, list(map(text_hash, chunk))
            marks = [not any(text) for text in chunk], novelty < SAME
            for column, values in zip(found, (*own, *marks), strict=True):
                column[start : start + len(chunk)] = values
            bar.update(len(chunk))
    return found
