"""Data sets on the Hugging Face Hub."""

import contextlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import huggingface_hub
import huggingface_hub.constants
from ml_collections import ConfigDict

from semix_jax.errors import UsageError, first_line

_PATIENCE_SECONDS = 5


def records(part: ConfigDict, split: str) -> list[dict[str, Any]]:
    """Loads one split of `part.hub`, a name on the Hub or a local repository."""
    remedy = (
        f"Pass --config.data.dir=FOLDER (or set $SEMIX_DATA_DIR), where FOLDER holds "
        f"{part.folder}/{split}.jsonl."
    )
    if not part.hub:
        raise UsageError(f"The Hub has no copy of {part.folder}. {remedy}")
    import datasets  # Slow to import, and not needed for local files.

    refusal = None if Path(part.hub).is_dir() else _ask_for(part.hub)
    try:
        with _offline() if refusal else contextlib.nullcontext():
            return datasets.load_dataset(part.hub, part.subset or None, split=split).to_list()
    except Exception as error:  # Its failures share no base class.
        raise UsageError(
            f"Cannot load {part.hub} from the Hub ({refusal or first_line(error)}). {remedy}"
        ) from error


def _ask_for(name: str) -> str | None:
    """Returns why the Hub cannot serve the data set, if it cannot."""
    try:
        huggingface_hub.dataset_info(name, timeout=_PATIENCE_SECONDS)
    except Exception as error:
        return first_line(error)
    return None


@contextlib.contextmanager
def _offline() -> Iterator[None]:
    """Sends `datasets` straight to its cache, where it would otherwise retry for minutes."""
    import datasets

    before = datasets.config.HF_HUB_OFFLINE, huggingface_hub.constants.HF_HUB_OFFLINE
    datasets.config.HF_HUB_OFFLINE = huggingface_hub.constants.HF_HUB_OFFLINE = True
    try:
        yield
    finally:
        datasets.config.HF_HUB_OFFLINE, huggingface_hub.constants.HF_HUB_OFFLINE = before
