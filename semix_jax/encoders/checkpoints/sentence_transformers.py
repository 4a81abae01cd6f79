"""The pooling, length limit and prompt that a sentence-transformers model is saved with."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from semix_jax.encoders.readouts.readout import POOLINGS, Readout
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


class EmbeddingConfig(NamedTuple):
    readout: Readout
    max_length: int | None = None
    lowercase: bool = False
    prompt: str | None = None  # Put before every text. None if the folder has no default.
    pools_prompt: bool = True


def settings(name: str, find: Callable[[str], Path | None]) -> EmbeddingConfig | None:
    """Reads a model's settings from the files that `find` gives. A plain checkpoint has none."""

    def read(file: str) -> Any:
        return json.loads(path.read_bytes()) if (path := find(file)) else {}

    modules = {each["type"].rpartition(".")[2]: each["path"] for each in read("modules.json")}
    if "Pooling" not in modules:
        return None
    pooling = read(f"{modules['Pooling']}/config.json")
    modes = pooling.get("pooling_mode") or [
        mode for flag, mode in _POOLING_FLAGS.items() if pooling.get(flag)
    ]
    modes = (modes,) if isinstance(modes, str) else tuple(modes)
    unsupported = {*modules, *modes} - {"Transformer", "Pooling", "Normalize", *POOLINGS}
    if unsupported or not modes:
        raise UsageError(
            f"{name} makes its sentence vectors with {', '.join(sorted(unsupported)) or 'nothing'}"
            f". Choose a model that only pools ({', '.join(POOLINGS)}) and normalises."
        )
    options, model = read("sentence_bert_config.json"), read("config_sentence_transformers.json")
    # Older versions saved the limit as `max_seq_length`. Newer ones leave it to the tokenizer.
    max_length = (
        options.get("processing_kwargs", {}).get("text", {}).get("max_length")
        or options.get("max_seq_length")
        or read("tokenizer_config.json").get("model_max_length")
    )
    default = model.get("default_prompt_name")
    normalized, dimensions = "Normalize" in modules, model.get("truncate_dim")
    return EmbeddingConfig(
        Readout(modes, pooler=False, normalized=normalized, dimensions=dimensions),
        max_length,
        options.get("do_lower_case", False),
        model["prompts"][default] if default else None,
        pooling.get("include_prompt", True),
    )
