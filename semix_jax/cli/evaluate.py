"""`semix evaluate`."""

import argparse
import json
import logging

from semix_jax.cli import process, reading
from semix_jax.errors import UsageError
from semix_jax.runtime import atomic

_log = logging.getLogger(__name__)


def run(arguments: argparse.Namespace) -> None:
    if path := arguments.report:
        if path.suffix.lower() not in (".html", ".htm"):
            raise UsageError(f"The report is a web page. End {path} with .html.")
        reading.check_apart(path, arguments.file)
        atomic.check_free(path, arguments.overwrite)
    process.prepare()
    from semix_jax.classifier import storage  # These start JAX.
    from semix_jax.data.examples import Examples
    from semix_jax.results import evaluation, page
    from semix_jax.targets import MultiLabel

    ensemble = storage.load(arguments.model)
    is_multi_label = isinstance(ensemble.target, MultiLabel)
    rows = reading.labelled(arguments, ensemble.target.classes, is_multi_label).rows
    examples = Examples.of(rows, ensemble.target, str(arguments.file))
    prediction, _ = ensemble.read(examples.texts, "evaluate")
    ensemble.warn_of_cut(ensemble.count_cut(examples.texts))
    report = evaluation.report(ensemble.target, examples.targets, prediction)
    if path:
        title = f"{arguments.model.resolve().name} on {arguments.file.name}"
        numbers = [row.number for row in rows]
        atomic.write_text(path, [page.render(title, report, examples, numbers, prediction)])
        _log.info("The report is in %s.", path)
    print(json.dumps(report, ensure_ascii=False) if arguments.json else evaluation.render(report))
