"""`semix export`."""

import argparse

from semix_jax.classifier.model import storage
from semix_jax.classifier.ship import export
from semix_jax.cli import process, reading

_LEAST_AGREEMENT = 0.95


def run(arguments: argparse.Namespace) -> None:
    process.prepare_to_predict()
    export.check_destination(arguments.out, arguments.overwrite)
    ensemble, texts = storage.load(arguments.model), None
    if arguments.texts:
        drawn = reading.drawn(arguments, arguments.texts, ensemble, export.MOST_TEXTS)
        texts = [text for _, text in drawn]
    options = arguments.overwrite, arguments.int8, arguments.abstain_rate
    report = export.export(ensemble, arguments.out, *options, texts)
    print(f"Wrote {report['megabytes']:,.1f} MB to {arguments.out}. Its README says how to run it.")
    if not report["texts"]:
        return
    source = "of your texts" if texts else "packaged support messages"
    print(
        f"It agrees with the model on {report['agreement']:.1%} of {report['texts']:,} {source}. "
        f"No probability differs by more than {report['difference']:.2g}."
    )
    if not texts:
        print("For a figure that holds for your own texts, give --texts FILE.")
    elif report["agreement"] < _LEAST_AGREEMENT:
        print("Quantising changes this model a good deal. Export it without --int8, or distil it.")
