"""A task's rows, from a named source or from the user's files."""

import dataclasses
import hashlib
import json
import logging
from pathlib import Path

import numpy as np
from ml_collections import ConfigDict

from semix_jax.data import hub, tables
from semix_jax.data.examples import Examples
from semix_jax.data.labels import Label, Labelling, Row, find_classes
from semix_jax.errors import UsageError
from semix_jax.runtime.paths import user_path
from semix_jax.runtime.seeding import generator
from semix_jax.targets import Target, target_for

_log = logging.getLogger(__name__)
MAX_CLASSES = 10_000
_FLAG = "--config.data."


@dataclasses.dataclass(frozen=True)
class Task:
    name: str
    train: Examples
    dev: Examples | None
    evaluation: Examples | None  # None under cross-validation.

    @property
    def target(self) -> Target:
        return self.train.target

    @property
    def scorable(self) -> Examples:
        """The rows that scores come from."""
        return self.train if self.evaluation is None else self.evaluation

    @property
    def parts(self) -> list[Examples]:
        return [part for part in (self.train, self.dev, self.evaluation) if part is not None]

    def fingerprint(self) -> str:
        """Changes when a text, a label or their order does."""
        digest = hashlib.sha256(json.dumps(classes := self.target.classes).encode())
        for part in self.parts:
            ids = self.target.decode(part.targets, range(len(classes)))
            digest.update(json.dumps([part.texts, ids]).encode())
        return digest.hexdigest()


def name_of(config: ConfigDict) -> str:
    return Path(config.data.train_file).stem if config.data.train_file else config.task


def load(config: ConfigDict) -> Task:
    data, source = config.data, config.source
    dev = evaluation = None
    if data.train_file:
        rows = _read_file(data.train_file, data)
        target = _target(find_classes(row.label for row in rows), rows[0].label, data.train_file)
        train = Examples.of(rows, target, data.train_file)
    elif not source.train.splits:
        raise UsageError("The config names no task. Give --config.data.train_file.")
    else:
        target = _target(tuple(source.classes), 0, config.task)
        train = _read_source(source.train, config, target)
        dev = _read_source(source.dev, config, target) if source.dev.splits else None

    if data.eval_file:
        evaluation = Examples.of(_read_file(data.eval_file, data, target), target, data.eval_file)
    elif data.eval_fraction:
        train, evaluation = _hold_out(train, data.eval_fraction)
    elif not data.folds:
        if data.train_file or not source.eval.splits:
            raise UsageError(
                "There are no rows to evaluate on. Give --config.data.eval_file, hold some out "
                "with --config.data.eval_fraction=0.2, or cross-validate with "
                "--config.data.folds=10."
            )
        evaluation = _read_source(source.eval, config, target)
    if evaluation is not None and evaluation.has_pairs != train.has_pairs:
        raise UsageError(
            "Only one of the training and evaluation sets holds sentence pairs. "
            "Give both the same text columns."
        )
    return Task(name_of(config), train, dev, evaluation)


def _hold_out(rows: Examples, fraction: float) -> tuple[Examples, Examples]:
    """Sets that fraction of each class aside, the same rows for every seed."""
    order = np.lexsort((generator(0, "held out").permutation(len(rows)), rows.strata))
    is_held = np.diff(np.floor(np.arange(len(rows) + 1) * fraction)) > 0
    if not is_held.any():
        raise UsageError(f"data.eval_fraction holds out none of the {len(rows)} rows. Raise it.")
    return rows.take(np.sort(order[~is_held])), rows.take(np.sort(order[is_held]))


def _target(classes: tuple[Label, ...], labelling: Labelling, origin: str) -> Target:
    if not 2 <= len(classes) <= MAX_CLASSES:
        raise UsageError(
            f"{origin} has {len(classes)} class(es), but training needs 2 to {MAX_CLASSES:,}. "
            "Check the label column."
        )
    return target_for(classes, labelling)


def _read_file(path: str, data: ConfigDict, target: Target | None = None) -> list[Row]:
    """Given the training rows' target, it reads the labels as theirs were read."""
    columns = (data.text_column, data.pair_column, data.label_column)
    hints = tables.Hints(*columns, data.encoding, _FLAG)
    hints = hints._replace(sheet=data.sheet, label_separator=data.label_separator)
    if target:
        hints = hints._replace(classes=target.classes, multi_label=target.is_multi_label)
    found = tables.read(user_path(path), hints)
    for note in found.notes():
        _log.warning("%s: %s", path, note)
    return found.rows


def _read_source(part: ConfigDict, config: ConfigDict, target: Target) -> Examples:
    """Reads one part of a named task, from a folder if there is one and else from the Hub."""
    hints = tables.Hints(
        label=config.source.label_column, flag=_FLAG, classes=target.classes, multi_label=False
    )
    rows = []
    if config.data.dir or Path(part.folder).is_absolute():
        origin = user_path(config.data.dir or "") / part.folder
        for split in part.splits:
            if not (path := origin / f"{split}.jsonl").is_file():
                raise UsageError(
                    f"{path} is missing. Point --config.data.dir (or $SEMIX_DATA_DIR) at the "
                    f"folder that holds {part.folder}/{split}.jsonl."
                )
            rows += tables.read(path, hints).rows
    else:
        origin = part.hub
        for split in part.splits:
            rows += tables.from_records(hub.records(part, split), hints, origin).rows
    classes = target.classes
    # A source may number its classes, in the order of `source.classes`, or name them.
    named = [
        row._replace(label=classes[row.label])
        if type(row.label) is int and 0 <= row.label < len(classes)
        else row
        for row in rows
    ]
    return Examples.of(named, target, str(origin))
