"""`semix evaluate`."""

import argparse
import json
import logging

import numpy as np

from semix_jax.classifier import duration
from semix_jax.classifier.model import storage
from semix_jax.cli import process, reading
from semix_jax.data.examples import Examples, with_unseen_classes
from semix_jax.data.labels import label_name, printable
from semix_jax.errors import UsageError
from semix_jax.results import evaluation, page
from semix_jax.runtime import atomic
from semix_jax.targets import Prediction

_log = logging.getLogger(__name__)


def run(arguments: argparse.Namespace) -> None:
    if path := arguments.report:
        if path.suffix.lower() not in (".html", ".htm"):
            raise UsageError(f"The report is a web page. End {path} with .html.")
        reading.check_apart(path, arguments.file)
        atomic.check_free(path, arguments.overwrite)
    process.prepare_to_predict()
    ensemble = storage.load(arguments.model)
    target = ensemble.target
    hints = reading.hints_for(arguments, ensemble)._replace(multi_label=target.is_multi_label)
    rows = reading.labelled(arguments.file, hints).rows
    # A few training rows seldom hold every rare label, and leaving such rows out would flatter.
    target = with_unseen_classes(target, rows, str(arguments.file))
    if unseen := list(target.classes[len(ensemble.target.classes) :]):
        names = ", ".join(printable(label_name(label)) for label in unseen[:20])
        _log.warning("Warning: the model has no class %s. These labels count as missed.", names)
    examples = Examples.of(rows, target, str(arguments.file))
    duration.announce_reading(ensemble, examples.texts, len(examples))
    (*by_class, confidence), _ = ensemble.read(examples.texts, "evaluate")
    probabilities, chosen = (np.pad(each, [(0, 0), (0, len(unseen))]) for each in by_class)
    prediction = Prediction(probabilities, chosen, confidence)
    ensemble.warn_of_cut(ensemble.count_cut(examples.texts))
    report = evaluation.report(target, examples.targets, prediction, unseen)
    if path:
        title = f"{arguments.model.resolve().name} on {arguments.file.name}"
        numbers = [row.number for row in rows]
        atomic.write_text(path, [page.render(title, report, examples, numbers, prediction)])
        _log.info("The report is in %s.", path)
    print(json.dumps(report, ensure_ascii=False) if arguments.json else evaluation.render(report))
