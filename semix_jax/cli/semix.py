"""The `semix` command. Each subcommand is a module here, imported only when it runs."""

import argparse
import importlib
from collections.abc import Sequence
from typing import NoReturn

from semix_jax import __version__
from semix_jax.classifier.presets import DEFAULT_PRESET, PRESETS
from semix_jax.cli import process
from semix_jax.errors import UsageError
from semix_jax.paths import user_path

_TABLE = "CSV, TSV, XLSX, JSON, JSON Lines or Parquet"


def main(argv: Sequence[str] | None = None) -> None:
    with process.reporting_faults():
        arguments = _parser().parse_args(argv)
        importlib.import_module(f"semix_jax.cli.{arguments.command}").run(arguments)


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise UsageError(f"{message}. See `{self.prog} --help`.")


def _parser() -> argparse.ArgumentParser:
    # An abbreviated flag would stop working when a later one shared its start.
    parser = _Parser("semix", description="Classify texts from a few examples.", allow_abbrev=False)
    parser.add_argument("--version", action="version", version=__version__)
    commands = parser.add_subparsers(dest="command", required=True)
    inspect, fit, predict, evaluate = (
        commands.add_parser(name, help=summary, description=summary, allow_abbrev=False)
        for name, summary in {
            "inspect": "Show what is read from a labelled file.",
            "fit": "Fit a classifier to a labelled file.",
            "predict": "Label texts, as JSON Lines on standard output.",
            "evaluate": "Score a classifier on a labelled file.",
        }.items()
    )
    for command in (predict, evaluate):
        command.add_argument("model", metavar="DIR", type=user_path, help="a model folder")
    for command in (inspect, fit, evaluate):
        command.add_argument("file", metavar="FILE", type=user_path, help=_TABLE)
    for command in (inspect, evaluate):
        command.add_argument("--json", action="store_true", help="print JSON")

    fit.add_argument("--out", metavar="DIR", type=user_path, required=True, help="a new folder")
    fit.add_argument("--preset", choices=PRESETS, default=DEFAULT_PRESET, help="(%(default)s)")
    fit.add_argument("--encoder", metavar="NAME", help="a Hub name or folder, for the preset's")
    fit.add_argument("--method", metavar="M", help="the training method (tmix+se)")
    fit.add_argument("--seed", metavar="N", type=int, default=0, help="fixes the model (0)")

    what = f"{_TABLE}; one text a line; or - for standard input (the default)"
    predict.add_argument("file", metavar="FILE", nargs="?", default="-", help=what)
    what = "write the input's columns and the predictions to .csv, .xlsx or .jsonl"
    predict.add_argument("--out", metavar="FILE", type=user_path, help=what)
    for command in (fit, predict):
        command.add_argument("--overwrite", action="store_true", help="replace what is at --out")

    for command in (inspect, fit, predict, evaluate):
        reading = command.add_argument_group("reading the file")
        for role, holds in (("text", "texts"), ("pair", "second texts"), ("label", "labels")):
            flags = f"--{role}_column", f"--{role}-column"
            reading.add_argument(*flags, metavar="NAME", help=f"the header over the {holds}")
        reading.add_argument("--encoding", metavar="NAME", default="utf-8", help="(%(default)s)")
    return parser
