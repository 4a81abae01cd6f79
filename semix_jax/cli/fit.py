"""`semix fit`."""

import argparse
import logging

from semix_jax.classifier.destination import check_destination
from semix_jax.cli import process, reading

_log = logging.getLogger(__name__)


def run(arguments: argparse.Namespace) -> None:
    headers, rows, *_ = reading.labelled(arguments)
    check_destination(arguments.out, arguments.overwrite)
    process.prepare()
    from semix_jax.classifier import ensemble, estimate, fitting, folder  # They start JAX.

    logging.getLogger("semix_jax.pairing").setLevel(logging.WARNING)  # It reports on each fold.
    settings = ensemble.Settings(
        arguments.preset, arguments.seed, arguments.encoder, arguments.method
    )
    fitted = fitting.fit(rows, settings)
    kept = fitted if arguments.keep_texts else fitted.without_texts()
    folder.save(kept, arguments.out, arguments.overwrite)
    _log.info(
        "Learnt %d classes from %d rows of the columns %s. The model is in %s.",
        *(len(fitted.classes), len(rows), ", ".join(map(repr, headers)), arguments.out),
    )
    print(estimate.render(fitted.estimate()))
