"""Data sets on the Hugging Face Hub."""

import contextlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import huggingface_hub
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

    try:
        with _offline_unless_reachable(part.hub):
            return datasets.load_dataset(part.hub, part.subset or None, split=split).to_list()
    except Exception as error:  # Its failures share no base class.
        raise UsageError(
            f"Cannot load {part.hub} from the Hub ({first_line(error)}). {remedy}"
        ) from error


@contextlib.contextmanager
def _offline_unless_reachable(name: str) -> Iterator[None]:
    """Sends `datasets` straight to its cache where it would otherwise retry for minutes."""
    import datasets

    was_offline = datasets.config.HF_HUB_OFFLINE, huggingface_hub.constants.HF_HUB_OFFLINE
    try:
        if not Path(name).is_dir():
            huggingface_hub.dataset_info(name, timeout=_PATIENCE_SECONDS)
    except Exception:
        datasets.config.HF_HUB_OFFLINE = huggingface_hub.constants.HF_HUB_OFFLINE = True
    try:
        yield
    finally:
        datasets.config.HF_HUB_OFFLINE, huggingface_hub.constants.HF_HUB_OFFLINE = was_offline
