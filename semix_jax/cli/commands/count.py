"""`semix count`."""

import argparse
import json
import logging
from typing import Any

import numpy as np

from semix_jax.classifier import count
from semix_jax.classifier.model import storage
from semix_jax.cli import process, reading
from semix_jax.data import periods
from semix_jax.data.tables import sheets, unlabelled
from semix_jax.data.tables.meaning.label_cells import is_empty
from semix_jax.data.tables.writing import writer
from semix_jax.errors import UsageError
from semix_jax.results import counts
from semix_jax.runtime import atomic
from semix_jax.runtime.paths import user_path

_log = logging.getLogger(__name__)


def run(arguments: argparse.Namespace) -> None:
    if arguments.period and not arguments.by:
        raise UsageError("--period needs a column of dates. Name it with --by.")
    if out := arguments.out:
        counts.check_format(out)
        reading.check_apart(out, None if arguments.file == "-" else user_path(arguments.file))
        atomic.check_free(out, arguments.overwrite)
    reading.check_not_terminal(arguments.file)
    process.prepare_to_predict()
    ensemble = storage.load(arguments.model)
    hints = reading.hints_for(arguments, ensemble)
    with unlabelled.checked(arguments.file, hints, ensemble.reads_pairs) as source:
        ensemble.check_size(len(source.columns))
        sheet = sheets.read(source)
        by = _groups(sheet, arguments) if arguments.by else None
        labels = [sheet.labels.get(number) for number in sheet.numbers.tolist()]
        texts = (text for chunk in source.chunks() for text in chunk.texts)
        found = count.count(ensemble, texts, labels, _checks(sheet), by)

    if not found["checked"] and ensemble.evidence.is_checked:
        _log.warning("The older checks, which the model was fitted with, do not cover this sheet.")
    if out:
        counts.write(out, found, user_path(source.name).name, arguments.by)
        _log.info("The counts are in %s.", out)
    print(json.dumps(found, ensure_ascii=False) if arguments.json else counts.render(found))


def _checks(sheet: sheets.Sheet) -> np.ndarray:
    """Checks speak only for the rows that they were drawn from."""
    is_check = np.fromiter((row.is_check for row in sheet.rows()), bool)
    is_new = sheet.has_text & (sheet.order == 0) & ~np.isin(sheet.numbers, [*sheet.labels])
    if sheet.hints.random_labels or not (is_check.any() and is_new.any()):
        return is_check
    _log.warning(
        "The older checks do not cover %d row(s) that have no place in check_order, the first "
        "in row %d. Run `semix predict --out`, and label the new rows that come near the top.",
        *(is_new.sum(), sheet.numbers[is_new][0]),
    )
    return np.zeros_like(is_check)


def _groups(sheet: sheets.Sheet, arguments: argparse.Namespace) -> list[Any]:
    column = sheet.column(arguments.by)
    cells = [(number, cells[column]) for number, cells in sheet.table.rows()]
    if arguments.period:
        return periods.of(cells, arguments.period, arguments.date_order)
    return ["" if is_empty(cell) else writer.scalar(cell) for _, cell in cells]
