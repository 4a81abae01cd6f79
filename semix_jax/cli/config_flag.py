"""Checks `--config` and its overrides, whose mistakes would otherwise end in tracebacks."""

import re
import sys
import textwrap
from collections.abc import Sequence

from absl import flags
from ml_collections import ConfigDict

from semix_jax.config import files as config_files
from semix_jax.config import get_config, validation
from semix_jax.errors import UsageError, first_line, suggest

HELP = "A config file, or the name of a packaged one, such as rte."
_REPEATABLE = ("local_device_ids", "flagfile")


def parse(argv: Sequence[str]) -> list[str]:
    """Parses the flags, with `--config=rte` standing for the packaged `rte.py`."""
    program, *arguments = _joined(argv)
    _refuse_repeats(arguments)
    given = [argument for argument in arguments if argument.startswith("--config=")]
    path = config_files.locate(given[0].removeprefix("--config=")) if given else None
    config = config_files.load(path) if path else get_config()
    if any(re.fullmatch(r"--?(h|help(full|short)?)(=.*)?", argument) for argument in arguments):
        print(_help(config))
        sys.exit(0)
    if not path:
        choices = suggest("", config_files.packaged())
        raise UsageError(f"Give --config=FILE or --config=NAME. {choices}")
    for argument in arguments:
        if match := re.match(r"--(?:no)?config\.([^=]*)", argument):
            config_files.check_field(match[1], config)
    arguments = [f"--config={path}", *(item for item in arguments if item not in given)]
    try:
        sys.argv = [program, *arguments]  # ml_collections looks for its overrides there.
        rest = flags.FLAGS(sys.argv)
    except (flags.Error, TypeError, ValueError, SyntaxError) as error:
        raise UsageError(f"{first_line(error)}. Correct that flag; --help lists them.") from error
    if rest[1:]:
        raise UsageError(f"{rest[1]!r} is not a flag. Write --config.FIELD=VALUE, with no spaces.")
    return rest


def _help(config: ConfigDict) -> str:
    """Abseil's own help lists no fields, and ends with an exit code of 1."""
    lines = [sys.modules["__main__"].__doc__ or "", f"  --config\n      {HELP}"]
    for module, defined in flags.FLAGS.flags_by_module_dict().items():
        if module == sys.argv[0] or module.startswith("semix_jax"):
            lines += [f"  --{f.name}\n      {f.help}" for f in defined if f.name != "config"]
    packaged = f"Packaged configs: {', '.join(config_files.packaged())}."
    lines += ["", textwrap.fill(packaged), "", "Fields, which docs/configuration.md explains:"]
    for name, value in validation.flatten(config.to_dict()).items():
        if not name.startswith("source."):
            flag = f"--config.{name}{'' if value is None else f'={value}'}"
            lines.append(f"  {flag:44} {validation.allowed(name)}".rstrip())
    return "\n".join(lines)


def _refuse_repeats(arguments: Sequence[str]) -> None:
    """Abseil would keep a flag's last value, and drop the others without a word."""
    first: dict[str, str] = {}
    for argument in arguments:
        if not (match := re.match(r"--?(?:no(?=config\.|distributed))?([a-z][^=]*)", argument)):
            continue
        earlier = first.setdefault(match[1], argument)
        if earlier != argument and match[1] not in _REPEATABLE:
            raise UsageError(f"--{match[1]} is given twice: {earlier} and {argument}. Keep one.")


def _joined(argv: Sequence[str]) -> list[str]:
    """Turns `--flag VALUE` into `--flag=VALUE`. The commands take no other arguments."""
    joined: list[str] = []
    for argument in argv:
        if joined and re.fullmatch(r"--?[a-z][^=]*", joined[-1]) and not argument.startswith("-"):
            joined[-1] += f"={argument}"
        else:
            joined.append(argument)
    return joined
