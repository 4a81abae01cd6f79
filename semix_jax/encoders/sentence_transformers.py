"""The extra files of a sentence-transformers folder."""

import json
from pathlib import Path
from typing import Any, NamedTuple

from semix_jax.encoders.readout import POOLINGS, Readout
from semix_jax.errors import UsageError

# Older folders have one flag for each pooling. They are concatenated in this order.
_POOLING_FLAGS = {
    "pooling_mode_cls_token": "cls",
    "pooling_mode_max_tokens": "max",
    "pooling_mode_mean_tokens": "mean",
    "pooling_mode_mean_sqrt_len_tokens": "mean_sqrt_len_tokens",
    "pooling_mode_weightedmean_tokens": "weightedmean",
    "pooling_mode_lasttoken": "lasttoken",
}


class Settings(NamedTuple):
    readout: Readout
    max_length: int | None = None
    lowercase: bool = False


def settings(folder: Path) -> Settings:
    """Returns what the folder asks for, or BERT's read-out if it is a plain checkpoint."""
    stages = {
        stage["type"].rpartition(".")[2]: stage["path"]
        for stage in _read(folder / "modules.json") or []
    }
    if "Pooling" not in stages:
        return Settings(Readout())
    pooling = _read(folder / stages["Pooling"] / "config.json") or {}
    modes = pooling.get("pooling_mode") or [
        mode for flag, mode in _POOLING_FLAGS.items() if pooling.get(flag)
    ]
    modes = (modes,) if isinstance(modes, str) else tuple(modes)
    unsupported = {*stages, *modes} - {"Transformer", "Pooling", "Normalize", *POOLINGS}
    if unsupported or not modes:
        raise UsageError(
            f"{folder} reads its sentences out with {', '.join(sorted(unsupported)) or 'nothing'}. "
            f"Choose a model that only pools ({', '.join(POOLINGS)}) and normalises."
        )
    options = _read(folder / "sentence_bert_config.json") or {}
    return Settings(
        Readout(modes, pooler=False, normalized="Normalize" in stages),
        options.get("max_seq_length"),
        options.get("do_lower_case", False),
    )


def _read(path: Path) -> Any:
    return json.loads(path.read_bytes()) if path.is_file() else None
