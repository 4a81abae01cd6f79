"""`semix predict`: label texts with a saved model."""

import argparse
import functools
import json
import logging
import sys
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from semix_jax.classifier.presets import ABSTAIN_RATE
from semix_jax.cli import process, reading
from semix_jax.data.labels import Text
from semix_jax.data.tables import Hints, unlabelled, writer
from semix_jax.data.tables.header import Cells, header_key, names_label
from semix_jax.runtime import progress

if TYPE_CHECKING:
    from semix_jax.classifier.model import Ensemble

_log = logging.getLogger(__name__)
_Answer = Callable[[Sequence[Text]], list[dict[str, Any]]]


def run(arguments: argparse.Namespace) -> None:
    reading.check_texts_and_out(arguments)
    process.prepare()
    from semix_jax.classifier import storage  # It starts JAX.

    ensemble, rate = storage.load(arguments.model), arguments.abstain_rate
    rate = ABSTAIN_RATE if rate is None and arguments.abstain else rate
    limits = None if rate is None else ensemble.held_out.limits(rate)
    answerer = functools.partial(ensemble.answers, limits=limits, explain=arguments.explain)
    with unlabelled.checked(arguments.file, reading.hints(arguments), ensemble.reads_pairs) as rows:
        ensemble.check_size(len(rows.columns))
        if arguments.out:
            _write(arguments.out, ensemble, answerer, rows, reading.hints(arguments))
            _log.info("Wrote %d rows to %s.", rows.size, arguments.out)
            return
        title = None if sys.stdout.isatty() else "predict"  # A bar would run into the lines.
        for _, answer in _answers(ensemble, answerer, rows, title):
            print(json.dumps(answer, ensure_ascii=False))


def _answers(
    ensemble: "Ensemble", answerer: _Answer, rows: unlabelled.Unlabelled, title: str | None
) -> Iterator[tuple[Cells, dict[str, Any]]]:
    cut, empty = 0, 0
    with progress.bar(title, rows.size, "text") as bar:
        for _, texts, cells in rows.chunks():
            yield from zip(cells, answerer(texts), strict=True)
            cut += ensemble.count_cut(texts)
            empty += sum(not any(text) for text in texts)
            bar.update(len(texts))
    ensemble.warn_of_cut(cut)
    if empty:
        _log.warning("Warning: %d row(s) have no text, so their labels mean nothing.", empty)


def _write(
    path: Path, ensemble: "Ensemble", answerer: _Answer, rows: unlabelled.Unlabelled, hints: Hints
) -> None:
    kept = list(map(str, rows.table.header))
    shape: Callable[[dict[str, Any]], dict[str, Any]] = _flat
    if not writer.is_flat(path):
        kept, shape = _apart(kept, [], "_"), dict  # An object's keys cannot repeat.
    (blank,) = answerer([("",) * len(rows.columns)])  # Every answer has the same fields.
    # Beside the user's own labels, a plain `label` would pass for them.
    taken = [*kept, "label", "labels"] if names_label(kept, hints) else kept
    header = [*kept, *_apart(list(shape(blank)), taken, "predicted_")]
    writer.check_room(path, header, (cells for _, cells in rows.table.rows()))
    answers = _answers(ensemble, answerer, rows, "predict")
    writer.write(path, header, ([*cells, *shape(answer).values()] for cells, answer in answers))


def _flat(answer: dict[str, Any]) -> dict[str, Any]:
    """Gives each probability, and each field of a near row, its own column."""
    flat = {k: v for k, v in answer.items() if k in ("label", "labels", "confidence")}
    flat |= {f"probability_{name}": chance for name, chance in answer["probabilities"].items()}
    flat["novelty"] = answer["novelty"]
    for rank, near in enumerate(answer.get("nearest", []), 1):
        flat |= {f"nearest_{rank}_{name}": value for name, value in near.items()}
    return flat


def _apart(names: Sequence[str], others: Sequence[str], prefix: str) -> list[str]:
    """Prefixes each name until it differs from the others and from those before it."""
    taken, renamed = set(map(header_key, others)), []
    for name in names:
        while header_key(name) in taken:
            name = prefix + name
        taken.add(header_key(name))
        renamed.append(name)
    return renamed
