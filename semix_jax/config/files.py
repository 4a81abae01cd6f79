"""Finding and running config files, the user's or the packaged ones."""

import runpy
from pathlib import Path

from ml_collections import ConfigDict

from semix_jax.config.validation import flatten
from semix_jax.errors import UsageError, first_line, suggest
from semix_jax.runtime.paths import user_path

_PACKAGE = Path(__file__).parents[1]
# A wheel has the configs inside the package, and a checkout has them beside it.
CONFIGS = _PACKAGE / "configs" if (_PACKAGE / "configs").is_dir() else _PACKAGE.parent / "configs"
SWEEPS = CONFIGS / "sweeps"


def packaged(folder: Path = CONFIGS) -> list[str]:
    return sorted(path.stem for path in folder.glob("*.py"))


def locate(name: str, folder: Path = CONFIGS) -> Path:
    if (path := user_path(name)).is_file():
        return path
    if name not in packaged(folder):
        raise UsageError(f"There is no config {name!r}. {suggest(path.stem, packaged(folder))}")
    return folder / f"{name}.py"


def load(path: Path) -> ConfigDict:
    try:
        config = runpy.run_path(str(path))["get_config"]()
        config.to_dict()
    except Exception as error:  # It is the user's own code.
        raise UsageError(
            f"{path} does not give a config ({type(error).__name__}: {first_line(error)}). "
            "Its get_config() should change and return semix_jax.config.get_config()."
        ) from error
    return config


def check_field(name: str, config: ConfigDict) -> None:
    if name not in (fields := flatten(config.to_dict())):
        nested = [field for field in fields if field.endswith(f".{name}")]
        hint = suggest(nested[0] if nested else name, fields)
        if not hint.startswith("Did"):
            hint = "See docs/configuration.md."
        raise UsageError(f"There is no config field {name!r}. {hint}")
