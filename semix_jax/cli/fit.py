"""`semix fit`."""

import argparse
import logging

from semix_jax.classifier.presets import Settings
from semix_jax.cli import process, reading

_log = logging.getLogger(__name__)


def run(arguments: argparse.Namespace) -> None:
    headers, rows, unlabelled, *_ = reading.labelled(arguments)
    process.prepare()
    from semix_jax.classifier import calibration, fit, storage  # They start JAX.

    storage.check_destination(arguments.out, arguments.overwrite)
    logging.getLogger("semix_jax.training").setLevel(logging.WARNING)  # It reports on each fold.
    settings = Settings(arguments.preset, arguments.seed, arguments.encoder, arguments.method)
    fitted = fit.fit(rows, settings, unlabelled=unlabelled)
    kept = fitted if arguments.keep_texts else fitted.without_texts()
    storage.save(kept, arguments.out, arguments.overwrite)
    _log.info(
        "Learnt %d classes from %d rows of the columns %s. The model is in %s.",
        *(len(fitted.target.classes), len(rows), ", ".join(map(repr, headers)), arguments.out),
    )
    print(calibration.render(fitted.estimate()))
