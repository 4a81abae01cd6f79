"""The model behind the page: a head on frozen vectors, fitted again after every answer."""

import dataclasses
import functools
import itertools
from collections.abc import Sequence
from typing import Any

import numpy as np

from semix_jax.classifier import count
from semix_jax.classifier.model.ensemble import Ensemble, Member, Memory, Seen
from semix_jax.classifier.model.settings import Settings
from semix_jax.classifier.stats import cross_validation, learning, selection
from semix_jax.classifier.stats.by_target import statistics_for
from semix_jax.classifier.stats.cross_validation import Encoded
from semix_jax.classifier.stats.heads import unit
from semix_jax.classifier.training_set import DESCRIPTION_ROW, TrainingSet
from semix_jax.data import pool
from semix_jax.data.class_names import Names, as_words
from semix_jax.data.labels import Label, Row, text_hash
from semix_jax.page import sheet_labels
from semix_jax.page.labels import Labels, Offered, Status
from semix_jax.page.source import Source
from semix_jax.page.vectors import Vectors

MOST_ROWS = 2000  # It learns from so many labels, or it could not keep up with the person.
_UNLABELLED, _CANDIDATES, _PICKS = 1000, 2000, 10


@dataclasses.dataclass(frozen=True)
class QuickModel:
    """One fit, which never changes.

    Attributes:
        labels: those that it was fitted to.
        numbers: the class of each column of its probabilities.
        picks: the texts that it would most like to have labelled.
    """

    source: Source
    labels: Labels
    ensemble: Ensemble
    train: TrainingSet
    encoded: Encoded
    numbers: list[int]
    picks: list[int]

    @property
    def size(self) -> int:
        return int(np.sum(self.train.numbers != DESCRIPTION_ROW))

    def guess(self, text: int) -> list[dict[str, Any]]:
        """Returns the classes, the likeliest first."""
        (chances,), (chosen,), _ = self.ensemble.read([self.source.text(text)])[0]
        return [
            {"id": self.numbers[at], "chance": float(chances[at]), "chosen": bool(chosen[at])}
            for at in np.argsort(-chances, kind="stable")
        ]

    def count(self, by: Sequence[Label] | None = None) -> dict[str, Any]:
        """Gives what `semix count` would."""
        source, is_check = self.source, np.zeros(len(self.source.rows), bool)
        is_check[source.drawn[: source.checked(self.labels)]] = True
        pairs = zip(source.rows, source.hashes, strict=True)
        texts = (source.text(key) if key in source.first else row.text for row, key in pairs)
        labels = sheet_labels.of_rows(source, self.labels)
        return count.count(self.ensemble, texts, labels, is_check, by)

    @functools.cached_property
    def doubts(self) -> dict[int, tuple[float, list[int]]]:
        """For each text that it learnt: the chance that its label is wrong, and a likelier one."""
        rows, (vectors, names, weight, _) = self.train.rows, self.encoded
        statistics = statistics_for(rows.target)
        scores = statistics.probe(vectors, rows, names, weight).fit(vectors)[1]
        scaling = statistics.scaling(scores, rows, rows)
        logits, target = scaling(scores), scaling.target
        chances = -np.expm1(target.log_likelihood(logits, rows.targets))
        found = zip(self.train.examples.texts, chances, target.predict(logits).chosen, strict=True)
        return {
            text_hash(text): (float(chance), list(itertools.compress(self.numbers, chosen)))
            for text, chance, chosen in found
        }


def training_rows(source: Source, labels: Labels, most: int | None = None) -> list[Row]:
    """Under a limit, one text of each class comes first, and the sheet's own labels last."""
    checks = {source.hashes[at] for at in source.drawn[: source.checked(labels)]}
    texts = [text for text in labels.by_status[Status.LABELLED] if text in source.first]
    if most and len(texts) > most:
        texts.sort(key=lambda t: (labels.answers[t].is_from_sheet, source.order[source.first[t]]))
        each = {number: text for text in texts[::-1] for number in labels.answers[text].classes}
        texts = list(dict.fromkeys([*each.values(), *texts]))[:most]
    rows = []
    for text in sorted(texts, key=source.first.__getitem__):
        row, label = source.rows[source.first[text]], labels.labelling(text)
        assert label is not None
        is_picked = text not in checks and labels.answers[text].offered != Offered.SHEET
        rows.append(Row(row.number, row.text, label, is_picked, text in checks))
    return rows


def named_classes(source: Source, labels: Labels) -> list[tuple[Label, str]]:
    """Returns the classes that have no example yet, and whose names can stand for one."""
    names = [own.name for number, own in labels.classes.items() if not labels.sizes[number]]
    return [(name, "") for name in names if as_words([name]) and not source.has_pairs]


def fit(source: Source, labels: Labels, vectors: Vectors, seed: int) -> QuickModel | None:
    """Returns nothing until there are two classes to tell apart, and some texts are read."""
    rows, named = training_rows(source, labels, MOST_ROWS), named_classes(source, labels)
    used = {n for row in rows for n in labels.answers[text_hash(row.text)].classes}
    if len(used) + len(named) < 2 or not vectors.ready or (labels.several and not rows):
        return None
    train, reader = TrainingSet.of(rows, None, named), vectors.reader
    texts, target = train.examples.texts, train.examples.target
    open_texts = [text for text in vectors.ready[:] if not labels.is_given(text)]
    others = vectors.of(open_texts[: _UNLABELLED if len(open_texts) >= pool.FEWEST else 0])
    directions = np.zeros((len(target.classes), reader.encoder.width))
    if names := Names.of(target.classes, source.has_pairs).texts:
        directions = unit(reader(names)[:, 0])

    folds = cross_validation.split(train.rows, seed)
    encoded = Encoded.untuned(reader(texts), others, directions, 1.0, len(folds))
    learnt = learning.learn(train.rows, folds, [encoded], None, train.has_names, source.has_pairs)
    ensemble = Ensemble(
        Settings("fast", seed),
        source.has_pairs,
        (Member(vectors.model or "", reader, learnt.heads[0]),),
        Memory(train.numbers, train.examples.targets, learnt.neighbours, None),
        Seen.of(texts, learnt.probabilities),
        learnt.evidence,
        learnt.mix,
    )
    numbers = [labels.named(name) or 0 for name in target.classes]
    # The end of the random order is furthest from the checks to come.
    candidates = [text for text in open_texts[-_CANDIDATES:] if not _is_skipped(labels, text)]
    picks = []
    if candidates:
        found = pool_of(ensemble, vectors.of(candidates))
        picks = [candidates[at] for at in selection.instructive(found, _PICKS, seed + len(rows))]
    return QuickModel(source, labels, ensemble, train, encoded, numbers, picks)


def pool_of(ensemble: Ensemble, vectors: np.ndarray) -> selection.Pool:
    logits = ensemble.members[0].head(vectors)
    index, probabilities = ensemble.index, ensemble.predict(logits, [vectors[:, 0]]).probabilities
    points, labelled = index.points([vectors[:, 0]]), index.points(index.vectors)
    return selection.Pool(ensemble.target, points, probabilities, labelled, ensemble.rows.targets)


def _is_skipped(labels: Labels, text: int) -> bool:
    return text in labels.answers and labels.answers[text].status == Status.SKIPPED
