"""Whole-word tokens and their vectors, for the CNN and the LSTM."""

import dataclasses
import logging
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path

import jax
import jax.numpy as jnp
import numpy as np
import tokenizers
from flax import nnx

from semix_jax.encoders.base import Backbone, Encoder
from semix_jax.errors import UsageError, first_line
from semix_jax.runtime.paths import user_path

_log = logging.getLogger(__name__)
_UNKNOWN, _SEPARATOR = "[UNK]", "[SEP]"
# A word, a clitic ("do n't", "it 's") or one mark.
_WORD = r"(?i)\w+(?=n't\b)|n't\b|'(?:s|ve|re|d|ll|m)\b|\w+|[^\w\s]"


class FrozenTable(nnx.Variable):
    """Not an `nnx.Param`, so the optimiser leaves it alone."""


class WordEncoder(Encoder):
    """An encoder with a table of word vectors and no layers to mix between."""

    depth = 0

    def __init__(self, table: nnx.Variable, width: int):
        self.table = table
        self.width = width

    def words(self, ids: jax.Array) -> jax.Array:
        return self.table[...][ids]


@dataclasses.dataclass(frozen=True)
class WordOptions:
    vectors: str | None  # A file in GloVe's format.
    width: int  # Of random vectors; a file brings its own.
    frozen: bool
    lowercase: bool


def backbone(
    encoder: Callable[[nnx.Variable, nnx.Rngs], WordEncoder],
    sentences: Iterable[str],
    options: WordOptions,
    max_length: int,
) -> Backbone:
    """Gives every word of `sentences` a vector: the file's, or else one from U(-0.25, 0.25)."""
    tokenizer = word_tokenizer(sentences, options.lowercase)
    tokenizer.enable_truncation(max_length)
    vocabulary = tokenizer.get_vocab()
    known = read_vectors(user_path(options.vectors), vocabulary) if options.vectors else {}
    width = len(next(iter(known.values()))) if known else options.width

    def build(rngs: nnx.Rngs) -> WordEncoder:
        table = jax.random.uniform(rngs(), (len(vocabulary), width), minval=-0.25, maxval=0.25)
        if known:
            table = table.at[jnp.array(list(known))].set(np.stack(list(known.values())))
        return encoder(FrozenTable(table) if options.frozen else nnx.Param(table), rngs)

    return Backbone(tokenizer, depth=0, dropout=0.5, build=build)


def word_tokenizer(sentences: Iterable[str], lowercase: bool) -> tokenizers.Tokenizer:
    normalizer = tokenizers.normalizers.BertNormalizer(strip_accents=False, lowercase=lowercase)
    splitter = tokenizers.pre_tokenizers.Split(tokenizers.Regex(_WORD), "removed", invert=True)
    vocabulary = {_UNKNOWN: 0, _SEPARATOR: 1}
    for sentence in sentences:
        for word, _ in splitter.pre_tokenize_str(normalizer.normalize_str(sentence)):
            vocabulary.setdefault(word, len(vocabulary))
    tokenizer = tokenizers.Tokenizer(tokenizers.models.WordLevel(vocabulary, _UNKNOWN))
    tokenizer.normalizer, tokenizer.pre_tokenizer = normalizer, splitter
    tokenizer.post_processor = tokenizers.processors.TemplateProcessing(
        single="$A", pair=f"$A {_SEPARATOR} $B:1", special_tokens=[(_SEPARATOR, 1)]
    )
    return tokenizer


def read_vectors(path: Path, vocabulary: Mapping[str, int]) -> dict[int, np.ndarray]:
    """Returns vectors by token id. A word that the file lacks is tried in lower case."""
    wanted = {*vocabulary, *map(str.lower, vocabulary)}
    try:
        found = dict(_entries(path, wanted))
    except (OSError, ValueError) as error:
        raise UsageError(
            f"Cannot read word vectors from {path} ({first_line(error)}). Give a UTF-8 file "
            "with a word and its numbers on each line."
        ) from error
    vectors = {
        index: found[word if word in found else word.lower()]
        for word, index in vocabulary.items()
        if word in found or word.lower() in found
    }
    if not vectors:
        raise UsageError(f"{path} has none of the task's words. Give vectors for its language.")
    _log.info("%s has vectors for %d of %d words.", path.name, len(vectors), len(vocabulary))
    return vectors


def _entries(path: Path, wanted: set[str]) -> Iterator[tuple[str, np.ndarray]]:
    width = 0
    with path.open(encoding="utf-8-sig") as file:
        for number, line in enumerate(file, 1):
            # Not split(), since a word may hold a no-break space.
            word, _, rest = line.replace("\t", " ").strip(" \n").partition(" ")
            if number == 1 and word.isdigit() and rest.isdigit():
                continue  # word2vec's text format opens with its size.
            width = width or len(rest.split())
            if word not in wanted:
                continue
            values = rest.split()
            if len(values) > width and not _is_number(values[-width - 1]):
                continue  # A few of GloVe's entries hold spaces, such as ". . .".
            vector = np.array(values, np.float32)
            if not width or len(vector) != width or not np.isfinite(vector).all():
                raise ValueError(f"line {number} does not have {width or 'any'} finite numbers")
            yield word, vector


def _is_number(field: str) -> bool:
    return field.lstrip("+-.")[:1].isdigit()
