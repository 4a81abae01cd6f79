"""A model's folder on this machine, by its path or its name on the Hub."""

from pathlib import Path
from typing import Any

import huggingface_hub
import huggingface_hub.utils

from semix_jax.errors import UsageError, first_line
from semix_jax.runtime.paths import stamp, user_path


def descriptions(name: str) -> Path:
    """Fetches the small files, which show whether the weights are worth fetching."""
    return _locate(name, ["*.json", "*.txt", "*.model", "*.spm"])


def weights(name: str) -> Path:
    return _locate(name, ["model.safetensors", "model-*.safetensors"])


def version(name: str) -> str:
    """Changes when the model does: a Hub folder is named for its commit."""
    return f"{descriptions(name).resolve()}@{stamp(name)}"


def _locate(name: str, files: list[str]) -> Path:
    if (folder := user_path(name)).is_dir():
        return folder
    exports = ["onnx/*", "openvino/*", "coreml/*"]
    try:
        snapshot = huggingface_hub.snapshot_download(
            name, allow_patterns=files, ignore_patterns=exports, tqdm_class=_BarIfSlow
        )
    except Exception as error:  # HTTP, validation and cache errors share no base class.
        raise UsageError(
            f"The model {name!r} is not a folder and cannot be had from the Hub "
            f"({first_line(error)}). Check its name, or give a folder."
        ) from error
    return Path(snapshot)


class _BarIfSlow(huggingface_hub.utils.tqdm):
    """Says nothing of files that are already in the cache."""

    def __init__(self, *args: Any, **options: Any):
        super().__init__(*args, **{**options, "delay": 2})
