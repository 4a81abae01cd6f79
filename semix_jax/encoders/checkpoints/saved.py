"""A trained transformer as a standard checkpoint. Loading one does not import JAX."""

from __future__ import annotations

import dataclasses
import functools
import hashlib
import json
import types
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy
import tokenizers
from etils import epy

from semix_jax.data.tokenization.windows import max_length
from semix_jax.encoders.readouts.readout import Readout

with epy.lazy_imports():
    from semix_jax.encoders.checkpoints import checkpoint, families, pretrained
    from semix_jax.encoders.transformers import transformer

# These tell of the file that the model came from, and of its head.
_STALE_FIELDS = ("_name_or_path", "architectures", "auto_map", "id2label", "label2id")
WORD_TABLES = "embeddings.word_embeddings.weight", "embeddings.tok_embeddings.weight"
Tensors = dict[str, np.ndarray]


@dataclasses.dataclass(frozen=True)
class SavedEncoder:
    config: dict[str, Any]  # With all of transformers' defaults written out.
    readout: Readout
    tensors: Tensors  # With any pooler, which transformers expects even where nothing reads it.
    tokenizer: tokenizers.Tokenizer
    special_tokens: dict[str, str]
    revision: str | None  # The commit, for a model from the Hub.

    @classmethod
    def of(
        cls, source: pretrained.Pretrained, trained: transformer.Transformer | None = None
    ) -> SavedEncoder:
        config = {k: v for k, v in source.config.items() if k not in _STALE_FIELDS}
        if trained is None:
            own = source.checkpoint.tensors(source.spec)
        else:
            own = checkpoint.encoder_tensors(trained, source.checkpoint.family)
        return cls(
            config | {"dtype": "float32"},
            source.spec.readout,
            source.checkpoint.pooler() | own,
            source.tokenizer,
            source.special_tokens,
            source.revision,
        )

    @classmethod
    def load(cls, folder: Path, readout: Readout, revision: str | None) -> SavedEncoder:
        config, tokenizer_config = (
            json.loads((folder / f"{name}.json").read_bytes())
            for name in ("config", "tokenizer_config")
        )
        tensors = read_tensors(folder / "model.safetensors")
        tokenizer = tokenizers.Tokenizer.from_file(str(folder / "tokenizer.json"))
        special_tokens = {k: v for k, v in tokenizer_config.items() if k.endswith("_token")}
        return cls(config, readout, tensors, tokenizer, special_tokens, revision)

    def save(self, folder: Path) -> None:
        folder.mkdir()
        write_tensors(self.tensors, folder / "model.safetensors")
        segments = ["token_type_ids"] if self.config.get("type_vocab_size") else []
        tokenizer_config = {
            # The generic class takes tokenizer.json as it is, with any template.
            "tokenizer_class": "PreTrainedTokenizerFast",
            "model_input_names": ["input_ids", *segments, "attention_mask"],
            "model_max_length": max_length(self.tokenizer),
            "split_special_tokens": True,
            **self.special_tokens,
        }
        (folder / "tokenizer.json").write_text(self.tokenizer.to_str(), "utf-8")
        for name, contents in (("config", self.config), ("tokenizer_config", tokenizer_config)):
            (folder / f"{name}.json").write_text(json.dumps(contents, indent=2))

    def checksum(self) -> str:
        """The SHA-256 of its `model.safetensors`."""
        return hashlib.sha256(_serialized(self.tensors)).hexdigest()

    @property
    def word_table(self) -> str:
        """The name of the word vectors' tensor."""
        return next(name for name in WORD_TABLES if name in self.tensors)

    @property
    def width(self) -> int:
        """The size of a sentence vector."""
        return self.readout.width(self.tensors[self.word_table].shape[1])

    @property
    def architecture(self) -> dict[str, Any]:
        """All but the weights that its vectors depend on, as JSON."""
        return {"config": self.config, "readout": dataclasses.asdict(self.readout)}

    @property
    def weights(self) -> Tensors:
        """The tensors that are read."""
        unread = () if self.readout.pooler else ("pooler.",)
        return {name: own for name, own in self.tensors.items() if not name.startswith(unread)}

    def module(self) -> transformer.Transformer:
        return builder(self.config, self.readout)(self.weights)


def builder(
    config: Mapping[str, Any], readout: Readout
) -> Callable[[Mapping[str, Any]], transformer.Transformer]:
    """Returns a function that takes the weights, which may be traced."""
    family = families.FAMILIES[config["model_type"]]
    spec = dataclasses.replace(family.spec(types.SimpleNamespace(**config)), readout=readout)
    return functools.partial(checkpoint.with_tensors, checkpoint.skeleton_of(spec), family=family)


def read_tensors(path: Path) -> Tensors:
    tensors = safetensors.numpy.load_file(path)
    if not all(np.isfinite(tensor).all() for tensor in tensors.values()):
        raise ValueError(f"{path.name} holds numbers that are not finite")
    return tensors


def write_tensors(tensors: Tensors, path: Path) -> None:
    """Unlike `save_file`, it gives the file the usual permissions and raises `OSError`."""
    path.write_bytes(_serialized(tensors))


def _serialized(tensors: Tensors) -> bytes:
    arrays = {name: np.ascontiguousarray(tensor) for name, tensor in tensors.items()}
    return safetensors.numpy.save(arrays, {"format": "pt"})
