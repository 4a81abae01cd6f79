"""The flags of `semix`, and the command that they name."""

import argparse
import importlib
import re
import sys
from collections.abc import Callable, Sequence
from typing import Any, NoReturn

from semix_jax import __version__
from semix_jax.classifier.model.settings import ABSTAIN_RATE, DEFAULT_PRESET, SUGGESTIONS
from semix_jax.classifier.presets import PRESETS
from semix_jax.cli import manual, process
from semix_jax.data.periods import PERIODS
from semix_jax.errors import UsageError
from semix_jax.runtime.paths import user_path

_TABLE = "a table (CSV, XLSX, JSON, Parquet), a labelling tool's export or a folder of classes"
_RANDOM = "you drew the labelled rows at random yourself, so all of them are checks"
_Adder = Callable[[str, str], argparse.ArgumentParser]


def main(argv: Sequence[str] | None = None) -> None:
    with process.reporting_faults():
        arguments = _parse(sys.argv[1:] if argv is None else argv)
        importlib.import_module(f"semix_jax.cli.commands.{arguments.command}").run(arguments)


class _StoreOnce(argparse.Action):
    """Refuses a second value for a flag. argparse's own action would drop the first."""

    _is_given = False

    def __call__(self, parser: Any, arguments: Any, value: Any, flag: str | None = None) -> None:
        if self._is_given:
            raise _given_twice(flag)
        self._is_given = True
        setattr(arguments, self.dest, value)


def _given_twice(flag: str | None) -> UsageError:
    return UsageError(f"{flag} is given twice. Give it once.")


class _Parser(argparse.ArgumentParser):
    def __init__(self, prog: str, **options: Any):
        # An abbreviated flag would stop working when a later one shared its start.
        super().__init__(prog, allow_abbrev=False, **options)
        self.register("action", None, _StoreOnce)

    def error(self, message: str) -> NoReturn:
        raise UsageError(f"{message}. See `{self.prog} --help`.")


def _parse(argv: Sequence[str]) -> argparse.Namespace:
    """A sweep's overrides have open-ended names, which argparse cannot declare."""
    overrides: dict[str, str] = {}
    others = []
    for word in argv:
        if argv[0] == "sweep" and (match := re.fullmatch(r"--config\.([^=]+)(?:=(.*))?", word)):
            if match[1] in overrides:
                raise _given_twice(f"--config.{match[1]}")
            overrides[match[1]] = "true" if match[2] is None else match[2]
        else:
            others.append(word)
    arguments, rest = _parser().parse_known_args(others, argparse.Namespace(overrides=overrides))
    # Python 3.11 gives up on an optional FILE that follows a flag.
    if getattr(arguments, "file", "") is None:
        arguments.file = rest.pop(0) if rest and not re.match("-.", rest[0]) else "-"
    if rest:
        hint = f"See `semix {arguments.command} --help`."
        raise UsageError(f"unrecognized arguments: {' '.join(rest)}. {hint}")
    return arguments


def _parser() -> argparse.ArgumentParser:
    parser = _Parser(
        "semix",
        description="Classify texts from a few examples.",
        epilog="Start with `semix label tickets.xlsx`. Each command has its own --help.",
    )
    parser.add_argument("--version", action="version", version=__version__)
    commands = parser.add_subparsers(dest="command", required=True)

    def add(name: str, summary: str) -> argparse.ArgumentParser:
        return commands.add_parser(
            name,
            help=summary,
            description=summary,
            epilog=manual.EPILOGS[name],
            formatter_class=argparse.RawDescriptionHelpFormatter,
        )

    _add_label_command(add)
    _add_discover_command(add)
    _add_classifier_commands(add)
    _add_count_command(add)
    _add_shipping_commands(add)
    _add_study_commands(add)
    store = add("store", "Show the size of the store of vectors, or clear it.")
    store.add_argument("--clear", action="store_true", help="delete every stored vector")
    return parser


def _add_label_command(add: _Adder) -> None:
    label = add("label", "Label a sheet in the browser, from no classes to counts and a model.")
    label.add_argument("file", metavar="FILE", type=user_path, help=_TABLE)
    label.add_argument("--port", metavar="N", type=int, default=0, help="to listen on (any free)")
    what = "only print the address"
    label.add_argument(*_spellings("no_browser"), action="store_true", help=what)
    what = "a Hub name or folder, in place of the presets' models"
    label.add_argument("--encoder", metavar="NAME", help=what)
    _add_reading_flags(label.add_argument_group("reading the file").add_argument)


def _add_discover_command(add: _Adder) -> None:
    discover = add("discover", "Group the texts of a sheet, to find out what classes it has.")
    discover.add_argument("file", metavar="FILE", help="in any form that predict reads")
    discover.add_argument("--count", metavar="K", type=int, help="how many groups (chosen for you)")
    reader = discover.add_mutually_exclusive_group()
    what = "show only the groups that this model does not know"
    reader.add_argument("--model", metavar="DIR", type=user_path, help=what)
    what = "a Hub name or folder, in place of the model of the preset fast"
    reader.add_argument("--encoder", metavar="NAME", help=what)
    what = "write the groups to .csv, .xlsx or .jsonl, to edit for fit --classes"
    discover.add_argument("--out", metavar="FILE", type=user_path, help=what)
    discover.add_argument("--overwrite", action="store_true", help="replace an earlier output")
    discover.add_argument("--json", action="store_true", help="print JSON")
    _add_reading_flags(discover.add_argument_group("reading the file").add_argument)


def _add_classifier_commands(add: _Adder) -> None:
    inspect, audit, fit, predict, evaluate, suggest = (
        add(name, summary)
        for name, summary in {
            "inspect": "Show what is read from a file.",
            "audit": "List labelled rows by falling difficulty, so that wrong labels come first.",
            "fit": "Learn from a few labels or from class names, and estimate the accuracy.",
            "predict": "Label texts, as JSON Lines on standard output.",
            "evaluate": "Score a classifier on a labelled file.",
            "suggest": "Choose the texts that are most worth labelling next.",
        }.items()
    )
    for command in (predict, evaluate, suggest):
        command.add_argument("model", metavar="DIR", type=user_path, help="a model folder")
    for command in (inspect, audit, evaluate):
        command.add_argument("file", metavar="FILE", type=user_path, help=_TABLE)
    what = f"{_TABLE}; if several files label a text, the last wins"
    fit.add_argument("files", metavar="FILE", nargs="*", type=user_path, help=what)
    for command in (predict, suggest):
        what = f"{_TABLE}; one text a line; or - for standard input (the default)"
        command.add_argument("file", metavar="FILE", nargs="?", help=what)
    for command in (inspect, audit, evaluate):
        command.add_argument("--json", action="store_true", help="print JSON")

    for command in (audit, fit):
        what = "see below (%(default)s)"
        command.add_argument("--preset", choices=PRESETS, default=DEFAULT_PRESET, help=what)
        what = "a Hub name or folder, in place of the preset's models"
        command.add_argument("--encoder", metavar="NAME", help=what)
    fit.add_argument("--out", metavar="DIR", type=user_path, required=True, help="a new folder")
    what = "more texts to learn from, in any form that predict reads; it may be repeated"
    fit.add_argument("--unlabelled", metavar="FILE", action="append", help=what)
    what = "names with commas between them, or a file of names and descriptions; no FILE is needed"
    fit.add_argument("--classes", metavar="NAMES|FILE", help=what)
    what = "how common the classes are: even, labelled, or as in spam=0.1,ham=0.9 (estimated)"
    fit.add_argument(*_spellings("class_mix"), metavar="MIX", help=what)
    fit.add_argument(*_spellings("random_labels"), action="store_true", help=_RANDOM)
    fit.add_argument("--method", metavar="M", help="the training method (tmix+se)")
    fit.add_argument("--seed", metavar="N", type=int, default=0, help="fixes the model (0)")
    what = "store the training texts in the model folder, for --explain"
    fit.add_argument(*_spellings("keep_texts"), action="store_true", help=what)

    predict.add_argument("--abstain", action="store_true", help="give odd or unsure texts no label")
    what = f"abstain, on about this share of texts like the training rows ({ABSTAIN_RATE})"
    predict.add_argument(*_spellings("abstain_rate"), metavar="R", type=float, help=what)
    predict.add_argument("--explain", action="store_true", help="add the nearest training rows")
    what = "write a copy of the input, with the predictions, to .csv, .xlsx or .jsonl"
    predict.add_argument("--out", metavar="FILE", type=user_path, help=what)

    evaluate.add_argument("--report", metavar="FILE", type=user_path, help="write an .html page")
    what = "how many rows (%(default)s)"
    suggest.add_argument("--count", metavar="N", type=int, default=SUGGESTIONS, help=what)
    suggest.add_argument("--like", metavar="TEXT", help="choose the rows nearest to this text")
    what = "choose the rows likeliest to be of this class"
    suggest.add_argument("--label", metavar="CLASS", help=what)
    what = "write those rows to .csv, .xlsx or .jsonl, with a label column to fill in"
    suggest.add_argument("--out", metavar="FILE", type=user_path, help=what)
    for command in (fit, predict, evaluate, suggest):
        command.add_argument("--overwrite", action="store_true", help="replace an earlier output")

    for command in (inspect, audit, fit, predict, evaluate, suggest):
        _add_reading_flags(command.add_argument_group("reading the file").add_argument)


def _add_count_command(add: _Adder) -> None:
    count = add("count", "Count each class in a sheet, with error bars from your random checks.")
    count.add_argument("model", metavar="DIR", type=user_path, help="a model folder")
    count.add_argument("file", metavar="FILE", help="the whole sheet, with your labels in it")
    count.add_argument("--by", metavar="COLUMN", help="also count for each value of this column")
    count.add_argument("--period", choices=PERIODS, help="group that column's dates")
    what = "how dates such as 01/02/2025 are written, if the column does not show it"
    count.add_argument(*_spellings("date_order"), choices=("dmy", "mdy"), help=what)
    count.add_argument(*_spellings("random_labels"), action="store_true", help=_RANDOM)
    what = "write a page with a chart (.html), or a table (.xlsx, .csv, .jsonl)"
    count.add_argument("--out", metavar="FILE", type=user_path, help=what)
    count.add_argument("--overwrite", action="store_true", help="replace an earlier output")
    count.add_argument("--json", action="store_true", help="print JSON")
    _add_reading_flags(count.add_argument_group("reading the file").add_argument)


def _add_shipping_commands(add: _Adder) -> None:
    distill = add("distill", "Teach one small encoder a model's answers on unlabelled texts.")
    export = add("export", "Write a model as ONNX, to run without JAX or PyTorch.")
    for command in (distill, export):
        command.add_argument("model", metavar="DIR", type=user_path, help="a model folder")
        what = "a new folder"
        command.add_argument("--out", metavar="DIR", type=user_path, required=True, help=what)
        command.add_argument("--overwrite", action="store_true", help="replace an earlier output")

    distill.add_argument("texts", metavar="TEXTS", help="in any form that predict reads")
    what = "a Hub name or folder, in place of the usual student"
    distill.add_argument("--encoder", metavar="NAME", help=what)
    what = "how many of its layers to keep (3 if those prove enough, or else all)"
    distill.add_argument("--layers", metavar="N", type=int, help=what)

    export.add_argument("--int8", action="store_true", help="quantise, to a quarter of the size")
    what = "compare the export with the model on these texts, in any form that predict reads"
    export.add_argument("--texts", metavar="FILE", help=what)
    what = "the share of usual texts on which it abstains (%(default)s)"
    rate = _spellings("abstain_rate")
    export.add_argument(*rate, metavar="R", type=float, default=ABSTAIN_RATE, help=what)
    for command in (distill, export):
        _add_reading_flags(command.add_argument_group("reading the texts").add_argument)


def _add_reading_flags(add: Callable[..., object]) -> None:
    what = "the header over the texts; repeat it to join several columns"
    add(*_spellings("text_column"), metavar="NAME", action="append", help=what)
    add(*_spellings("pair_column"), metavar="NAME", help="the header over the second texts")
    what = "the header over the labels, or several with commas between them"
    add(*_spellings("label_column"), metavar="NAME", help=what)
    what = "what stands between the labels in a cell, or `none`"
    add(*_spellings("label_separator"), metavar="SEP", help=what)
    add("--sheet", metavar="NAME", help="the sheet of a workbook")
    add("--encoding", metavar="NAME", default="utf-8", help="of a text file (%(default)s)")


def _add_study_commands(add: _Adder) -> None:
    sweep = add("sweep", "Run a grid of experiments. --config.FIELD=VALUE changes every cell.")
    what = "a sweep's file, or the name of a packaged one"
    sweep.add_argument("sweeps", metavar="CONFIG", nargs="+", help=what)
    what = "holds each cell's files, to go on from (%(default)s)"
    sweep.add_argument("--workdir", metavar="DIR", type=user_path, default="runs/sweeps", help=what)
    sweep.add_argument("--out", metavar="DIR", type=user_path, help="gets the lines (the workdir)")
    what = "do only this part of the cells, counting from 0"
    sweep.add_argument("--part", metavar="I/N", default="0/1", help=what)

    report = add("report", "Make tables and figures from sweeps or experiments.")
    report.add_argument("folder", metavar="FOLDER", type=user_path, help="holds their results")
    report.add_argument(
        "--out", metavar="DIR", type=user_path, required=True, help="gets the files"
    )
    report.add_argument("--overwrite", action="store_true", help="replace an earlier report")


def _spellings(name: str) -> tuple[str, str]:
    return f"--{name}", f"--{name.replace('_', '-')}"
