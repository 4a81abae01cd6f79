"""`semix predict`."""

import argparse
import json
import logging
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from semix_jax import progress
from semix_jax.cli import process, reading
from semix_jax.data.examples import label_name
from semix_jax.data.tables import unlabelled, writer
from semix_jax.data.tables.columns import Cells, header_key
from semix_jax.errors import UsageError
from semix_jax.paths import user_path

if TYPE_CHECKING:
    from semix_jax.classifier.ensemble import Ensemble

_log = logging.getLogger(__name__)
_FIELDS = ("label", "confidence", "probabilities")


def run(arguments: argparse.Namespace) -> None:
    if arguments.out:
        if arguments.out.resolve() == user_path(arguments.file).resolve():
            raise UsageError(f"--out is the input, {arguments.out}. Choose another name.")
        writer.check_destination(arguments.out, arguments.overwrite)
    if arguments.file == "-" and sys.stdin.isatty():
        raise UsageError("There are no texts to label. Name a file, or pipe lines in.")
    process.prepare()
    from semix_jax.classifier import folder  # It starts JAX.

    ensemble = folder.load(arguments.model)
    with unlabelled.checked(arguments.file, reading.hints(arguments), ensemble.reads_pairs) as rows:
        ensemble.check_size(len(rows.columns))
        if arguments.out:
            _write(arguments.out, ensemble, rows)
            _log.info("Wrote %d rows to %s.", rows.size, arguments.out)
            return
        title = None if sys.stdout.isatty() else "predict"  # A bar would run into the lines.
        for _, prediction in _predictions(ensemble, rows, title):
            print(json.dumps(dict(zip(_FIELDS, prediction, strict=True)), ensure_ascii=False))


def _predictions(
    ensemble: "Ensemble", rows: unlabelled.Unlabelled, title: str | None
) -> Iterator[tuple[Cells, tuple[Any, ...]]]:
    """Yields each row's cells and the values of its `_FIELDS`."""
    names, cut, empty = list(map(label_name, ensemble.classes)), 0, 0
    with progress.bar(title, rows.size, "text") as bar:
        for texts, cells in rows.chunks():
            for row, chances in zip(cells, ensemble.probabilities(texts), strict=True):
                by_class = dict(zip(names, chances.tolist(), strict=True))
                yield row, (ensemble.classes[chances.argmax()], float(chances.max()), by_class)
            cut += ensemble.count_cut(texts)
            empty += sum(not any(text) for text in texts)
            bar.update(len(texts))
    ensemble.warn_of_cut(cut)
    if empty:
        _log.warning("Warning: %d row(s) have no text, so their labels mean nothing.", empty)


def _write(path: Path, ensemble: "Ensemble", rows: unlabelled.Unlabelled) -> None:
    kept, predictions = list(map(str, rows.table.header)), _predictions(ensemble, rows, "predict")
    if writer.is_flat(path):
        added = [*_FIELDS[:-1], *(f"probability_{label_name(c)}" for c in ensemble.classes)]
        lines = ([*cells, *rest, *by_class.values()] for cells, (*rest, by_class) in predictions)
    else:
        kept, added = _apart(kept, [], "_"), list(_FIELDS)  # An object's keys cannot repeat.
        lines = ([*cells, *prediction] for cells, prediction in predictions)
    header = [*kept, *_apart(added, kept, "predicted_")]
    writer.check_room(path, header, (cells for _, cells in rows.table.rows()))
    writer.write(path, header, lines)


def _apart(names: Sequence[str], others: Sequence[str], prefix: str) -> list[str]:
    """Prefixes each name until it differs from the others and from those before it."""
    taken, renamed = set(map(header_key, others)), []
    for name in names:
        while header_key(name) in taken:
            name = prefix + name
        taken.add(header_key(name))
        renamed.append(name)
    return renamed
