"""Data sets on the Hugging Face Hub. A cached one is read with no request."""

import json
from pathlib import Path
from typing import Any

import huggingface_hub
import pyarrow.parquet
from ml_collections import ConfigDict

from semix_jax.errors import UsageError, first_line

TIMEOUT_SECONDS = 10  # For the Hub's first answer. `datasets` would retry for minutes.
Records = list[dict[str, Any]]


def records(part: ConfigDict, split: str) -> Records:
    """Loads one split of `part.hub`, a name on the Hub or a local repository."""
    remedy = (
        f"Pass --config.data.dir=FOLDER (or set $SEMIX_DATA_DIR), where FOLDER holds "
        f"{part.folder}/{split}.jsonl."
    )
    if not part.hub:
        raise UsageError(f"The Hub has no copy of {part.folder}. {remedy}")
    try:
        return _load(part.hub, part.subset or None, split)
    except Exception as error:  # The libraries' failures share no base class.
        raise UsageError(
            f"Cannot load {part.hub} from the Hub ({first_line(error)}). {remedy}"
        ) from error


def _load(name: str, subset: str | None, split: str) -> Records:
    import datasets  # Slow to import, and not needed for local files.

    if not Path(name).is_dir():
        if cached := _cached(name, subset, split):
            return cached
        try:
            huggingface_hub.dataset_info(name, timeout=TIMEOUT_SECONDS)
        except huggingface_hub.errors.HfHubHTTPError:
            # `datasets` needs the listing API, which many mirrors lack.
            if found := _by_file_name(name, subset, split, cached_only=False):
                return found
            raise
    return datasets.load_dataset(name, subset, split=split).to_list()


def _cached(name: str, subset: str | None, split: str) -> Records | None:
    from datasets.packaged_modules.cache.cache import Cache

    try:
        builder = Cache(
            repo_id=name,
            dataset_name=name.rpartition("/")[2],
            config_name=subset or "default",
            version="auto",
            hash="auto",
        )
        return builder.as_dataset(split).to_list()
    except (OSError, ValueError):
        return _by_file_name(name, subset, split, cached_only=True)


def _by_file_name(name: str, subset: str | None, split: str, cached_only: bool) -> Records | None:
    """Reads a split that is one file, with a name that the Hub's conventions give it."""
    files = [f"{subset or 'data'}/{split}-00000-of-00001.parquet"]
    files += [] if subset else [f"{split}.parquet", f"{split}.jsonl"]
    for file in files:
        try:
            path = huggingface_hub.hf_hub_download(
                name, file, repo_type="dataset", local_files_only=cached_only
            )
        except huggingface_hub.errors.EntryNotFoundError:
            continue
        if file.endswith(".parquet"):
            return pyarrow.parquet.read_table(path).to_pylist()
        return [json.loads(line) for line in Path(path).read_bytes().splitlines() if line.strip()]
    return None
