"""Checks `--config` and its overrides, whose mistakes would otherwise end in tracebacks."""

import re
import runpy
import sys
from collections.abc import Sequence
from pathlib import Path

from absl import flags
from ml_collections import ConfigDict

from semix_jax.errors import UsageError, first_line, suggest
from semix_jax.paths import user_path
from semix_jax.validation import flatten

HELP = "A config file, or the name of a packaged one, such as rte."
_PACKAGE = Path(__file__).parents[1]
# A wheel has the configs inside the package, and a checkout has them beside it.
CONFIGS = _PACKAGE / "configs" if (_PACKAGE / "configs").is_dir() else _PACKAGE.parent / "configs"


def parse(argv: Sequence[str]) -> list[str]:
    """Parses the flags, with `--config=rte` standing for the packaged `rte.py`."""
    program, *arguments = _joined(argv)
    given = [argument for argument in arguments if argument.startswith("--config=")]
    if given:
        path = _locate(given[-1].removeprefix("--config="))
        _check_fields(arguments, _load(path))
        arguments = [f"--config={path}", *(item for item in arguments if item not in given)]
    elif not any(argument.lstrip("-").startswith("help") for argument in arguments):
        raise UsageError(f"Give --config=FILE or --config=NAME. {suggest('', _packaged())}")
    try:
        sys.argv = [program, *arguments]  # ml_collections looks for its overrides there.
        rest = flags.FLAGS(sys.argv)
    except (flags.Error, TypeError, ValueError, SyntaxError) as error:
        raise UsageError(f"{first_line(error)}. Correct that flag; --help lists them.") from error
    if rest[1:]:
        raise UsageError(f"{rest[1]!r} is not a flag. Write --config.FIELD=VALUE, with no spaces.")
    return rest


def _joined(argv: Sequence[str]) -> list[str]:
    """Turns `--config X` into `--config=X`."""
    joined: list[str] = []
    for argument in argv:
        if joined and joined[-1] == "--config":
            joined[-1] += f"={argument}"
        else:
            joined.append(argument)
    return joined


def _packaged() -> list[str]:
    return sorted(path.stem for path in CONFIGS.glob("*.py"))


def _locate(name: str) -> Path:
    if (path := user_path(name)).is_file():
        return path
    if name not in _packaged():
        raise UsageError(f"There is no config {name!r}. {suggest(path.stem, _packaged())}")
    return CONFIGS / f"{name}.py"


def _load(path: Path) -> dict[str, object]:
    try:
        config: ConfigDict = runpy.run_path(str(path))["get_config"]()
        return flatten(config.to_dict())
    except Exception as error:  # It is the user's own code.
        raise UsageError(
            f"{path} does not give a config ({type(error).__name__}: {first_line(error)}). "
            "Its get_config() should change and return semix_jax.config.get_config()."
        ) from error


def _check_fields(arguments: Sequence[str], fields: dict[str, object]) -> None:
    for argument in arguments:
        if (match := re.match(r"--(?:no)?config\.([^=]*)", argument)) and match[1] not in fields:
            nested = [field for field in fields if field.endswith(f".{match[1]}")]
            hint = suggest(nested[0] if nested else match[1], fields)
            if not hint.startswith("Did"):
                hint = "See docs/configuration.md."
            raise UsageError(f"There is no config field {match[1]!r}. {hint}")
