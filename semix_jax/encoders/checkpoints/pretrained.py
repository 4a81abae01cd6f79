"""Opening a pretrained transformer by its Hub name or its folder."""

import contextlib
import dataclasses
import functools
import logging
from collections.abc import Iterator
from typing import Any, NamedTuple

import tokenizers

from semix_jax.encoders.base import Backbone
from semix_jax.encoders.checkpoints import fetch, published, sentence_transformers
from semix_jax.encoders.checkpoints.checkpoint import Checkpoint
from semix_jax.encoders.checkpoints.families import FAMILIES
from semix_jax.encoders.checkpoints.sentence_transformers import EmbeddingConfig
from semix_jax.encoders.layers.blocks import ACTIVATIONS, Spec
from semix_jax.encoders.readouts import templates
from semix_jax.encoders.readouts.readout import Readout
from semix_jax.errors import UsageError, first_line

_log = logging.getLogger(__name__)


class Pretrained(NamedTuple):
    """A model that has been downloaded and checked. Its weights are not yet in memory."""

    spec: Spec
    checkpoint: Checkpoint
    tokenizer: tokenizers.Tokenizer
    mask_id: int | None
    config: dict[str, Any]  # As transformers reads it, with every default filled in.
    special_tokens: dict[str, str]
    revision: str | None  # The commit that was loaded, or None for a folder.

    def backbone(self) -> Backbone:
        build = functools.partial(self.checkpoint.encoder, self.spec)
        return Backbone(self.tokenizer, self.spec.depth, self.spec.dropout, build, self.revision)


def load(name: str, max_length: int, matmul_dtype: str = "float32") -> Pretrained:
    """Opens a folder, or a Hub name with an optional `@REVISION`.

    The tokenizer adds the model's prompt, and cuts texts at `max_length` or the model's own limit.
    """
    import transformers  # Slow to import, and not needed by the word-level encoders.

    source = fetch.locate(name)
    with _file_errors(name):
        config = transformers.AutoConfig.from_pretrained(source.folder, trust_remote_code=False)
        spec = _spec(name, config)
        if not source.is_complete():  # An unsupported model is refused before the large files.
            sentence_transformers.settings(name, source.fetch_optional)
        source.download()
        wrapper = transformers.AutoTokenizer.from_pretrained(source.folder, trust_remote_code=False)
        # Given no files, transformers quietly builds a tokenizer of special tokens alone.
        if not len(set(wrapper.all_special_ids)) < len(wrapper) <= spec.vocabulary:
            raise UsageError(
                f"The tokenizer of {name} has {len(wrapper)} tokens, but the model has "
                f"{spec.vocabulary}. Save the model's own tokenizer beside it."
            )
        checkpoint = Checkpoint(source.folder, FAMILIES[config.model_type])
        checkpoint.check(spec)
        settings = _settings(name, source, checkpoint, spec)
        limit = min(settings.max_length or max_length, spec.positions - spec.first_position)
        tokenizer, readout = _apply(settings, wrapper.backend_tokenizer, min(max_length, limit))

    spec = dataclasses.replace(spec, readout=readout, matmul_dtype=matmul_dtype)
    described = wrapper.mask_token_id, config.to_dict(), wrapper.special_tokens_map
    return Pretrained(spec, checkpoint, tokenizer, *described, source.commit)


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


def _settings(
    name: str, source: fetch.Source, checkpoint: Checkpoint, spec: Spec
) -> EmbeddingConfig:
    """Returns the model's own settings, or those known for its weights, or else BERT's."""
    known = published.SETTINGS.get(checkpoint.fingerprint(spec))
    # transformers caches a model without sentence-transformers' files. They are worth a request
    # unless the weights are known, or have a task's head, which that library does not save.
    if not known and not checkpoint.has_head:
        try:
            sentence_transformers.settings(name, source.fetch_optional)
        except fetch.HubError:
            _log.warning(
                "The Hub cannot be asked whether %s has its own pooling or prompt. "
                "Using only the files that are cached.",
                name,
            )
    own = sentence_transformers.settings(name, source.cached)
    if own and known and own.prompt is None:
        return own._replace(prompt=known.prompt)
    return own or known or EmbeddingConfig(Readout())


def _apply(
    settings: EmbeddingConfig, tokenizer: tokenizers.Tokenizer, max_length: int
) -> tuple[tokenizers.Tokenizer, Readout]:
    # A tokenizer.json may bring a fixed length of its own.
    tokenizer.no_padding()
    tokenizer.no_truncation()
    if settings.lowercase:
        steps = [tokenizers.normalizers.Lowercase(), tokenizer.normalizer]
        tokenizer.normalizer = tokenizers.normalizers.Sequence([step for step in steps if step])
    readout = settings.readout
    if settings.prompt:
        if not settings.pools_prompt:  # sentence-transformers skips the start token too.
            skipped = len(tokenizer.encode(settings.prompt)) - 1
            readout = dataclasses.replace(readout, skipped_tokens=skipped)
        tokenizer = templates.with_prompt(tokenizer, settings.prompt)
        if max_length < (needed := tokenizer.num_special_tokens_to_add(is_pair=True) + 2):
            raise UsageError(
                f"The model's prompt, {settings.prompt!r}, leaves no room for text in "
                f"{max_length} tokens. Raise the maximum length to more than {needed}."
            )
    tokenizer.enable_truncation(max_length)
    return tokenizer, readout


@contextlib.contextmanager
def _file_errors(name: str) -> Iterator[None]:
    try:
        yield
    except UsageError:
        raise
    except Exception as error:  # transformers and tokenizers raise bare Exceptions too.
        raise UsageError(
            f"Cannot read the model {name} ({first_line(error)}). "
            "It needs a config.json, a tokenizer and a model.safetensors."
        ) from error
