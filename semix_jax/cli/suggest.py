"""`semix suggest`: choose the texts to label next."""

import argparse
import logging
import sys
from collections.abc import Iterator

from semix_jax.cli import process, reading
from semix_jax.data.labels import Text
from semix_jax.data.tables import unlabelled, writer
from semix_jax.errors import UsageError
from semix_jax.runtime import atomic, progress

_log = logging.getLogger(__name__)


def run(arguments: argparse.Namespace) -> None:
    reading.check_texts_and_out(arguments)
    process.prepare()
    from semix_jax.classifier import storage, suggest  # They start JAX.

    ensemble = storage.load(arguments.model)
    with unlabelled.checked(arguments.file, reading.hints(arguments), ensemble.reads_pairs) as rows:
        chosen = suggest.suggest(ensemble, _numbered(rows), arguments.count)
    if not chosen:
        raise UsageError("Every text is empty or was trained on. Give new texts.")
    if not arguments.out:
        sys.stdout.writelines(atomic.json_lines(chosen))
        return
    header, lines = [*chosen[0], "label"], [[*row.values(), None] for row in chosen]
    writer.check_room(arguments.out, header, lines)
    writer.write(arguments.out, header, lines)
    _log.info("Wrote %d rows to %s. Fill in their labels.", len(lines), arguments.out)


def _numbered(rows: unlabelled.Unlabelled) -> Iterator[tuple[list[int], list[Text]]]:
    with progress.bar("suggest", rows.size, "text") as bar:
        for numbers, texts, _ in rows.chunks():
            yield numbers, texts
            bar.update(len(texts))
