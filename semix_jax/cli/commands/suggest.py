"""`semix suggest`: choose the texts to label next."""

import argparse
import logging
import sys
from collections.abc import Iterator
from itertools import compress

from semix_jax.cli import process, reading
from semix_jax.data.labels import Text
from semix_jax.data.tables import answer_sheets, unlabelled
from semix_jax.errors import UsageError
from semix_jax.runtime import atomic

_log = logging.getLogger(__name__)


def run(arguments: argparse.Namespace) -> None:
    reading.check_texts_and_out(arguments)
    process.prepare_to_predict()
    from semix_jax.classifier import storage, suggest  # scikit-learn is slow to import.

    ensemble = storage.load(arguments.model)
    hints = reading.hints_for(arguments, ensemble)
    with unlabelled.checked(arguments.file, hints, ensemble.reads_pairs) as rows:
        labels = _label_columns(rows)
        chosen = suggest.suggest(ensemble, _without_labels(rows, labels), arguments.count)
        if not chosen:
            raise UsageError(
                "Every text is empty, has a label or was trained on. Give new texts, or name a "
                "new column for the labels with --label_column."
            )
        if not arguments.out:
            sys.stdout.writelines(atomic.json_lines(chosen))
            return
        header = answer_sheets.write_suggestions(arguments.out, rows, chosen, labels)
    _log.info("Wrote %d rows to %s. Label them under %r.", len(chosen), arguments.out, header)


def _label_columns(rows: unlabelled.Unlabelled) -> list[int]:
    if len(choices := rows.label_choices()) == 1:
        return choices[0]
    if choices:
        _log.warning(
            "Warning: more than one column could be the label, so no row counts as labelled. "
            "Name one with --label_column."
        )
    elif rows.hints.label:
        _log.warning("Warning: there is no column %r, so no row has a label.", rows.hints.label)
    return []


def _without_labels(rows: unlabelled.Unlabelled, labels: list[int]) -> Iterator[tuple[int, Text]]:
    for numbers, texts, cells in rows.chunks():
        are_open = [not is_done for is_done in rows.are_labelled(cells, labels)]
        yield from compress(zip(numbers, texts, strict=True), are_open)
