"""`semix fit`."""

import argparse
import contextlib
import logging
import textwrap

from semix_jax.classifier.model import storage, summary
from semix_jax.classifier.model.settings import Settings
from semix_jax.cli import process
from semix_jax.cli.fit_inputs import FitInputs
from semix_jax.data import pool
from semix_jax.data.tables import class_list
from semix_jax.errors import UsageError

_log = logging.getLogger(__name__)


def run(arguments: argparse.Namespace) -> None:
    classes = None
    if arguments.classes is not None:
        classes = class_list.read(arguments.classes, arguments.encoding)
    if not (arguments.files or classes):
        raise UsageError("Name a file of labelled texts, or name the classes with --classes.")
    process.prepare()
    if names := [name for name, _ in classes or ()]:
        _log.info("The named classes are %s.", textwrap.shorten(repr(names)[1:-1], 300))
    with contextlib.ExitStack() as open_files:
        inputs = FitInputs(arguments, names, open_files)
        unlabelled = pool.sample(inputs.unlabelled(), inputs.rows, arguments.seed)
    from semix_jax.classifier import fit  # It starts JAX.

    storage.check_destination(arguments.out, arguments.overwrite)
    for name in ("training", "pairing"):  # They report on each fold.
        logging.getLogger(f"semix_jax.{name}").setLevel(logging.WARNING)
    settings = Settings(arguments.preset, arguments.seed, arguments.encoder, arguments.method)
    settings = settings._replace(
        classes=classes, class_mix=arguments.class_mix, headers=inputs.headers
    )
    fitted = fit.fit(inputs.rows, settings, None, unlabelled)
    kept = fitted if arguments.keep_texts else fitted.without_texts()
    storage.save(kept, arguments.out, arguments.overwrite)
    texts = len(fitted.evidence.typical.novelty)
    if len(unlabelled) >= pool.FEWEST and (dropped := len(unlabelled) - texts):
        _log.info("%d unlabelled text(s) were too unlike the labelled rows to be used.", dropped)
    _log.info(
        "Learnt %d classes from %d labelled rows and %d unlabelled texts. The model is in %s.",
        *(len(fitted.target.classes), len(inputs.rows), texts, arguments.out),
    )
    print(summary.of_estimate(fitted))
    source = "assumed"
    if fitted.evidence.is_checked:
        source = "estimated from the checks"
    elif texts:
        source = f"{'estimated' if fitted.estimate() else 'guessed'} from the unlabelled texts"
    mix = summary.of_mix(fitted.target.classes, fitted.class_mix)
    print(f"Class mix, {'as given' if arguments.class_mix else source}: {mix}.")
