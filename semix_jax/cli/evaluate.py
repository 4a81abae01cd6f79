"""`semix evaluate`."""

import argparse
import json

from semix_jax.cli import process, reading
from semix_jax.data import tables
from semix_jax.data.examples import Examples
from semix_jax.results import evaluation


def run(arguments: argparse.Namespace) -> None:
    rows = tables.read(arguments.file, reading.hints(arguments)).rows
    process.prepare()
    from semix_jax.classifier import folder  # It starts JAX.

    ensemble = folder.load(arguments.model)
    examples = Examples.of(rows, ensemble.classes, str(arguments.file))
    probabilities = ensemble.probabilities(examples.texts, "evaluate")
    ensemble.warn_of_cut(ensemble.count_cut(examples.texts))
    report = evaluation.report(examples.labels, probabilities, ensemble.classes)
    print(json.dumps(report, ensure_ascii=False) if arguments.json else evaluation.render(report))
