"""`semix suggest`: choose the texts to label next."""

import argparse
import logging
import sys

from semix_jax.cli import process, reading
from semix_jax.data.tables import sheets, unlabelled
from semix_jax.data.tables.writing import answer_sheets
from semix_jax.errors import UsageError
from semix_jax.runtime import atomic

_log = logging.getLogger(__name__)


def run(arguments: argparse.Namespace) -> None:
    reading.check_texts_and_out(arguments)
    process.prepare_to_predict()
    from semix_jax.classifier import suggest  # scikit-learn is slow to import.
    from semix_jax.classifier.model import storage

    ensemble = storage.load(arguments.model)
    like = None if arguments.like is None else (arguments.like,)
    if like and ensemble.reads_pairs:
        raise UsageError("--like takes one text, and this model reads pairs. Use --label.")
    hints = reading.hints_for(arguments, ensemble)
    with unlabelled.checked(arguments.file, hints, ensemble.reads_pairs) as rows:
        sheet = sheets.read(rows)
        texts = ((row.number, row.text) for row in sheet.rows() if row.label is None)
        chosen = suggest.suggest(ensemble, texts, arguments.count, like, arguments.label)
        if not chosen:
            raise UsageError(
                "Every text is empty, has a label or was trained on. Give new texts, or name a "
                "new column for the labels with --label_column."
            )
        if not arguments.out:
            sys.stdout.writelines(atomic.json_lines(chosen))
            return
        header = answer_sheets.write_suggestions(arguments.out, sheet, chosen)
    _log.info("Wrote %d rows to %s. Label them under %r.", len(chosen), arguments.out, header)
