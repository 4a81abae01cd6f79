"""Sheets whose every label is known, as frozen vectors, on which a person can be simulated."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from semix_jax.classifier import presets
from semix_jax.classifier.model.settings import Settings
from semix_jax.classifier.stats import cross_validation, learning
from semix_jax.classifier.stats.cross_validation import Encoded
from semix_jax.classifier.stats.rows import TrainingRows
from semix_jax.classifier.views import encoding
from semix_jax.data import near_copies, tables
from semix_jax.data.class_names import Names
from semix_jax.data.examples import Examples
from semix_jax.data.labels import Row, Text, find_classes, text_hash
from semix_jax.targets import Target, target_for

SPLITS = 3


class Sheet(NamedTuple):
    """The sheet's rows come first, and then the examples of each split."""

    name: str
    target: Target
    texts: list[Text]
    truth: np.ndarray
    vectors: np.ndarray
    names: np.ndarray
    groups: np.ndarray  # Of near-copies.
    rows: np.ndarray  # Of the sheet. A repeated text is listed again.
    examples: list[np.ndarray]

    @classmethod
    def of(cls, name: str, rows: list[Row], examples: list[list[Row]]) -> "Sheet":
        """Reads the texts with the frozen encoder of `fast`."""
        every = [*rows, *(row for split in examples for row in split)]
        classes = find_classes(row.label for row in every)
        labelled = Examples.of(every, target_for(classes, rows[0].label), name)
        chosen = [view.frozen() for view in presets.choose_views(Settings("fast"), labelled)]
        (view,) = encoding.open_views(chosen, labelled.texts)
        vectors, names, *_ = view.encode(labelled, [], [], Names.of(classes, labelled.has_pairs))[1]
        own, *splits = np.split(
            np.arange(len(every)), np.cumsum([*map(len, [rows, *examples])])[:-1]
        )
        groups = near_copies.groups(labelled.texts, labelled.strata)
        texts = list(labelled.texts)
        return cls(
            name, labelled.target, texts, labelled.targets, vectors, names, groups, own, splits
        )

    @property
    def hashes(self) -> np.ndarray:
        return np.array(list(map(text_hash, self.texts)))

    def learn(
        self,
        examples: np.ndarray,
        checks: np.ndarray | None = None,
        picked: np.ndarray | None = None,
        unlabelled: np.ndarray | None = None,
        seed: int = 0,
    ) -> tuple[learning.Learnt, np.ndarray]:
        """Returns the fit, and its probabilities for every text: held out, where it saw one."""
        checks, picked, unlabelled = (
            np.arange(0) if each is None else each for each in (checks, picked, unlabelled)
        )
        rows = np.unique(np.r_[examples, checks, picked])
        is_check = np.isin(rows, checks)
        origins = np.isin(rows, picked) & ~is_check, is_check, self.groups[rows]
        train = TrainingRows(self.target, self.truth[rows], np.ones(len(rows)), *origins)
        folds, others = cross_validation.split(train, seed), np.setdiff1d(unlabelled, rows)
        others = self.vectors[np.random.default_rng(seed).permutation(others)]
        view = Encoded.untuned(self.vectors[rows], others, self.names, 1.0, len(folds))
        learnt = learning.learn(train, folds, [view])
        probabilities = self.target.predict(learnt.heads[0](self.vectors)).probabilities
        if doubt := learnt.evidence.doubt:
            probabilities = doubt(probabilities, learnt.neighbours.novelty([self.vectors[:, 0]]))
        was_held_out = learnt.probabilities.any(axis=1)
        probabilities[rows[was_held_out]] = learnt.probabilities[was_held_out]
        return learnt, probabilities


def read(path: Path, multi_label: bool | None = None) -> list[Row]:
    return tables.read(path, tables.Hints(multi_label=multi_label)).rows


def task(folder: Path) -> Sheet:
    """Takes a folder of `benchmarks.fewshot`, whose evaluation rows are the sheet."""
    examples = [read(folder / f"train_{split}.jsonl") for split in range(SPLITS)]
    rows = read(folder / "eval.jsonl", isinstance(examples[0][0].label, tuple))
    return Sheet.of(folder.name, rows, examples)


def banking(data: Path) -> Sheet:
    """Returns 1,500 Banking77 messages in 13 uneven classes. One is of 1%, and one is "other"."""
    by_class: dict[object, list[Row]] = {}
    for row in shuffled(read(data / "banking77/train.jsonl")):
        by_class.setdefault(row.label, []).append(row)
    kept = sorted(by_class.values(), key=len, reverse=True)
    other = [row._replace(label="other") for rows in kept[12:] for row in rows]
    classes, sizes = (
        [*kept[:12], shuffled(other)],
        [*[150] * 5, 140, 120, 100, 70, 50, 30, 15, 225],
    )
    rows = [row for own, size in zip(classes, sizes, strict=True) for row in own[:size]]
    spare = [own[size:] for own, size in zip(classes, sizes, strict=True)]
    examples = [[row for own in spare for row in own[10 * at :][:10]] for at in range(SPLITS)]
    return Sheet.of("banking, 13 classes", shuffled(rows), examples)


def variations(sheet: Sheet, rng: np.random.Generator) -> Iterator[Sheet]:
    """Yields the sheet with its second class cut to 1%, and with some texts repeated often."""
    is_rare = (truth := sheet.truth[sheet.rows])[:, np.argsort(truth.sum(axis=0))[-2]]
    kept = np.r_[sheet.rows[~is_rare], sheet.rows[is_rare][: max(np.sum(~is_rare) // 99, 1)]]
    yield sheet._replace(name=f"{sheet.name}, a class of 1%", rows=kept)
    repeats = np.repeat(rng.choice(sheet.rows, 40, replace=False), 96 // np.arange(2, 42))
    yield sheet._replace(name=f"{sheet.name}, repeats", rows=np.r_[sheet.rows, repeats])


def of_classes(sheet: Sheet, columns: np.ndarray) -> Sheet:
    """Returns the sheet as a model sees it that has labels of only those classes."""
    target = type(sheet.target)(tuple(sheet.target.classes[at] for at in columns))
    return sheet._replace(target=target, truth=sheet.truth[:, columns], names=sheet.names[columns])


def shuffled(rows: list[Row]) -> list[Row]:
    return [rows[at] for at in np.random.default_rng(0).permutation(len(rows))]
