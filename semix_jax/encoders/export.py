"""Writing a trained transformer as a standard checkpoint, and reading that back."""

import dataclasses
import json
import types
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import safetensors.numpy
import tokenizers
from flax import nnx

from semix_jax.data.tokens import max_length
from semix_jax.encoders.checkpoint import Checkpoint, encoder_tensors
from semix_jax.encoders.families import FAMILIES
from semix_jax.encoders.pretrained import Pretrained
from semix_jax.encoders.readout import Readout
from semix_jax.encoders.transformer import Transformer

# These tell of the file that the model came from, and of its head.
_STALE_FIELDS = ("_name_or_path", "architectures", "auto_map", "id2label", "label2id")


class Origin(NamedTuple):
    """All of a checkpoint but the weights that an encoder holds."""

    config: dict[str, Any]
    tokenizer: tokenizers.Tokenizer
    special_tokens: dict[str, str]
    pooler: dict[str, np.ndarray]  # transformers expects it, even where nothing reads it.
    revision: str | None  # The commit, for a model from the Hub.

    @classmethod
    def of(cls, pretrained: Pretrained) -> "Origin":
        config = {k: v for k, v in pretrained.config.items() if k not in _STALE_FIELDS}
        config["dtype"] = "float32"
        pooler = pretrained.checkpoint.pooler()
        return cls(
            config,
            pretrained.tokenizer,
            pretrained.special_tokens,
            pooler,
            pretrained.revision,
        )


def save(encoder: Transformer, origin: Origin, folder: Path) -> None:
    folder.mkdir()
    tensors = origin.pooler | encoder_tensors(encoder, FAMILIES[origin.config["model_type"]])
    write_tensors(tensors, folder / "model.safetensors")
    segments = ["token_type_ids"] if encoder.spec.segments else []
    tokenizer_config = {
        # The generic class takes tokenizer.json as it is, with any template.
        "tokenizer_class": "PreTrainedTokenizerFast",
        "model_input_names": ["input_ids", *segments, "attention_mask"],
        "model_max_length": max_length(origin.tokenizer),
        "split_special_tokens": True,
        **origin.special_tokens,
    }
    (folder / "tokenizer.json").write_text(origin.tokenizer.to_str(), "utf-8")
    for name, contents in (("config", origin.config), ("tokenizer_config", tokenizer_config)):
        (folder / f"{name}.json").write_text(json.dumps(contents, indent=2))


def load(folder: Path, readout: Readout, revision: str | None) -> tuple[Transformer, Origin]:
    """Needs no network, and none of transformers' defaults, since `save` wrote them all out."""
    config, tokenizer_config = (
        json.loads((folder / f"{name}.json").read_bytes())
        for name in ("config", "tokenizer_config")
    )
    family = FAMILIES[config["model_type"]]
    spec = dataclasses.replace(family.spec(types.SimpleNamespace(**config)), readout=readout)
    checkpoint = Checkpoint(folder, family)
    checkpoint.check(spec)
    tokenizer = tokenizers.Tokenizer.from_file(str(folder / "tokenizer.json"))
    special_tokens = {k: v for k, v in tokenizer_config.items() if k.endswith("_token")}
    origin = Origin(config, tokenizer, special_tokens, checkpoint.pooler(), revision)
    return checkpoint.encoder(spec, nnx.Rngs(0)), origin


def write_tensors(tensors: dict[str, Any], path: Path) -> None:
    """Unlike `save_file`, it gives the file the usual permissions and raises `OSError`."""
    arrays = {name: np.ascontiguousarray(tensor) for name, tensor in tensors.items()}
    path.write_bytes(safetensors.numpy.save(arrays, {"format": "pt"}))
