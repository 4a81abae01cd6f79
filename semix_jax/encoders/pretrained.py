"""Opening a pretrained transformer by its Hub name or its folder."""

import dataclasses
import functools
from typing import Any, NamedTuple

import tokenizers

from semix_jax.encoders import fetch, sentence_transformers
from semix_jax.encoders.base import Backbone
from semix_jax.encoders.checkpoint import Checkpoint
from semix_jax.encoders.families import FAMILIES
from semix_jax.encoders.transformer import ACTIVATIONS, Spec
from semix_jax.errors import UsageError, first_line


class Pretrained(NamedTuple):
    spec: Spec
    checkpoint: Checkpoint
    tokenizer: tokenizers.Tokenizer
    mask_id: int | None
    config: dict[str, Any]  # As transformers reads it, with every default filled in.
    special_tokens: dict[str, str]

    def backbone(self) -> Backbone:
        build = functools.partial(self.checkpoint.encoder, self.spec)
        return Backbone(self.tokenizer, self.spec.depth, self.spec.dropout, build)


def load(name: str, max_length: int, matmul_dtype: str = "float32") -> Pretrained:
    """Fetches and checks a model. Texts are cut at `max_length` or the model's own limit."""
    import transformers  # Slow to import, and not needed by the word-level encoders.

    folder = fetch.descriptions(name)
    try:
        config = transformers.AutoConfig.from_pretrained(folder, trust_remote_code=False)
        spec = _spec(name, config)
        settings = sentence_transformers.settings(folder)
        wrapper = transformers.AutoTokenizer.from_pretrained(folder, trust_remote_code=False)
        tokenizer = wrapper.backend_tokenizer
    except UsageError:
        raise
    except Exception as error:  # transformers and tokenizers raise bare Exceptions too.
        raise UsageError(
            f"Cannot read the model {name} ({first_line(error)}). "
            "It needs a config.json, a tokenizer and a model.safetensors."
        ) from error
    # Given no files, transformers quietly builds a tokenizer of special tokens alone.
    if not len(set(wrapper.all_special_ids)) < len(wrapper) <= spec.vocabulary:
        raise UsageError(
            f"The tokenizer of {name} has {len(wrapper)} tokens, but the model has "
            f"{spec.vocabulary}. Save the model's own tokenizer beside it."
        )

    spec = dataclasses.replace(spec, readout=settings.readout, matmul_dtype=matmul_dtype)
    checkpoint = Checkpoint(fetch.weights(name), FAMILIES[config.model_type])
    checkpoint.check(spec)

    # A tokenizer.json may bring a fixed length of its own.
    tokenizer.no_padding()
    tokenizer.enable_truncation(
        min(max_length, settings.max_length or max_length, spec.positions - spec.first_position)
    )
    if settings.lowercase:
        steps = [tokenizers.normalizers.Lowercase(), tokenizer.normalizer]
        tokenizer.normalizer = tokenizers.normalizers.Sequence([step for step in steps if step])
    described = config.to_dict(), wrapper.special_tokens_map
    return Pretrained(spec, checkpoint, tokenizer, wrapper.mask_token_id, *described)


def _spec(name: str, config: Any) -> Spec:
    if config.model_type not in FAMILIES:
        raise UsageError(
            f"{name} is a {config.model_type} model. Choose one of type {', '.join(FAMILIES)}."
        )
    spec = FAMILIES[config.model_type].spec(config)
    if spec.activation not in ACTIVATIONS or getattr(config, "is_decoder", False):
        raise UsageError(
            f"{name} is a decoder, or its activation ({spec.activation}) is not supported. "
            f"Choose an encoder with {', '.join(ACTIVATIONS)}."
        )
    return spec
