"""`semix predict`: label texts with a saved model."""

import argparse
import functools
import json
import logging
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from semix_jax.classifier import duration
from semix_jax.classifier.model import storage
from semix_jax.classifier.model.ensemble import Ensemble
from semix_jax.classifier.model.settings import ABSTAIN_RATE
from semix_jax.classifier.tally import Tally
from semix_jax.cli import process, reading
from semix_jax.data.labels import Labelling, Text
from semix_jax.data.tables import sheets, unlabelled
from semix_jax.data.tables.writing import answer_sheets
from semix_jax.runtime import progress

_log = logging.getLogger(__name__)
_Answer = Callable[[Sequence[Text]], list[dict[str, Any]]]


def run(arguments: argparse.Namespace) -> None:
    reading.check_texts_and_out(arguments, keeps_macros=True)
    process.prepare_to_predict()
    ensemble, rate = storage.load(arguments.model), arguments.abstain_rate
    rate = ABSTAIN_RATE if rate is None and arguments.abstain else rate
    limits = None if rate is None else ensemble.evidence.limits(rate)
    answerer = functools.partial(ensemble.answers, limits=limits, explain=arguments.explain)
    hints = reading.hints_for(arguments, ensemble)
    with unlabelled.checked(arguments.file, hints, ensemble.reads_pairs) as rows:
        ensemble.check_size(len(rows.columns))
        counted = Tally(ensemble.evidence)
        if arguments.out:
            sheet, seed = sheets.read(rows), ensemble.settings.seed
            answers = _answers(ensemble, answerer, rows, counted, "predict", sheet.labels)
            answer_sheets.write_predictions(arguments.out, sheet, answers, seed=seed)
            _log.info("Wrote %d rows to %s.", rows.size, arguments.out)
        else:
            title = None if sys.stdout.isatty() else "predict"  # A bar would run into the lines.
            for answer in _answers(ensemble, answerer, rows, counted, title, {}):
                print(json.dumps(answer, ensure_ascii=False))
    if counted.texts > 1:
        _log.info("%s", counted.render())


def _answers(
    ensemble: Ensemble,
    answerer: _Answer,
    rows: unlabelled.Unlabelled,
    counted: Tally,
    title: str | None,
    labels: Mapping[int, Labelling],
) -> Iterator[dict[str, Any]]:
    cut, empty = 0, 0
    with progress.bar(title, rows.size, "text") as bar:
        for number, (numbers, texts, _) in enumerate(rows.chunks()):
            if not number:
                duration.announce_reading(ensemble, texts, rows.size)
            yield from (answers := answerer(texts))
            kept = [at for at, text in enumerate(texts) if any(text)]
            counted.add([answers[at] for at in kept], [labels.get(numbers[at]) for at in kept])
            cut += ensemble.count_cut(texts)
            empty += sum(not any(text) for text in texts)
            bar.update(len(texts))
    ensemble.warn_of_cut(cut)
    if empty:
        _log.warning("Warning: %d row(s) have no text, so their labels mean nothing.", empty)
