"""From a preset's views to vectors: of the training texts, and of the classes' names."""

import dataclasses
import functools
import logging
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from flax import nnx

from semix_jax.classifier import presets
from semix_jax.classifier.heads import unit
from semix_jax.classifier.presets import Settings, View
from semix_jax.config import get_config
from semix_jax.data import languages
from semix_jax.data.examples import Examples
from semix_jax.data.labels import Label, Text, class_finder
from semix_jax.data.tokenization.passages import Passages
from semix_jax.data.tokenization.tokens import Corpus, are_cut, tokenize
from semix_jax.encoders import backbones
from semix_jax.encoders.checkpoints.pretrained import Pretrained, load
from semix_jax.encoders.readouts import readers
from semix_jax.encoders.transformers import masked_lm
from semix_jax.encoders.transformers.transformer import Transformer
from semix_jax.encoders.transformers.upper import CachedLayers, FrozenLayers, UpperLayers
from semix_jax.errors import UsageError
from semix_jax.inference import Embedder, cache_lower_layers
from semix_jax.runtime import devices

_log = logging.getLogger(__name__)
_MOST_CACHED_BYTES = 2**29  # Past this, the frozen layers run again for each batch.
_SLOPE_ROWS = 64  # Over which the slope of a name's logit is averaged.


def choose_views(
    settings: Settings, train: Examples, unlabelled: Sequence[Text] = ()
) -> list[View]:
    """Returns the preset's views for the texts' languages.

    The user's encoder takes the place of the preset's, once for each way of reading.
    """
    names = dict.fromkeys(description(label, said) for label, said in settings.classes or ())
    examples = [text for text in train.texts if text not in names]
    by_names = not examples
    if by_names and not unlabelled:  # A single word says too little of its language.
        examples = [(" ".join(name for (name,) in names),)]
    share = max(map(languages.foreign_share, (examples, unlabelled)))
    is_foreign, preset = share >= presets.FOREIGN_SHARE, presets.table_for(share)[settings.preset]
    if by_names and not preset.names:
        raise UsageError(f"The preset {settings.preset} needs examples. Choose another.")
    distinct: dict[tuple[str, bool], View] = {}
    singles = (train.target.is_multi_label and preset.multi_label) or preset.singles
    for view in preset.names if by_names else preset.pairs if train.has_pairs else singles:
        view = dataclasses.replace(view, model=settings.encoder or view.model)
        distinct.setdefault((view.model, view.at_mask), view)
    found = f"About {max(share, 0.01):.0%} of the texts seem not" if share else "The texts seem"
    models = ", ".join(dict.fromkeys(model for model, _ in distinct))
    kind = "" if settings.encoder else "multilingual models: " if is_foreign else "English models: "
    _log.info("%s to be in English. They are read with %s%s.", found, kind, models)
    return list(distinct.values())


def open_views(
    views: Sequence[View], texts: Sequence[Text], settings: Settings
) -> list[tuple[View, Pretrained]]:
    """Fetches and checks every model, so that nothing fails after another has trained."""
    config, opened, load_once = get_config(), [], functools.cache(load)
    dtype = backbones.matmul_dtype(config, devices.data_mesh())
    for view in views:
        if view.two_stage:
            opened.append((view, load(view.model, config.max_length, dtype)))
            continue
        loaded = load_once(view.model, presets.MAX_TOKENS, dtype)
        if np.mean(are_cut(loaded.tokenizer, texts)) >= presets.LONG_SHARE:
            parts = ("whole",) if len(texts[0]) == 2 else ("whole", "opening", "ending")
            view = dataclasses.replace(
                view, parts=parts, layers=view.layers * bool(settings.method)
            )
        if not view.at_mask:
            opened.append((view, readers.pooled(loaded)))
        elif readers.can_fill_masks(loaded):
            opened.append((view, readers.cloze(loaded)))
        else:
            _log.info("%s cannot fill in masks, so it is read only by pooling.", view.model)
    return opened


class TrainedPart(NamedTuple):
    """What fine-tuning needs of the features."""

    layers: int | None  # The top layers that it trains; None for the whole encoder.
    copies: Sequence[tuple[int, Text]]  # Augmented texts.


class Features:
    """The training rows and unlabelled texts, as one view's frozen encoder reads them.

    Attributes:
        whole: the encoder.
        top: the part of it that fine-tuning trains.
        corpus: the texts as `top` takes them.
        vectors: [rows, parts, width] of the training rows.
        unlabelled: the same of the unlabelled texts, unless `top` is to be trained.
        names: [classes, width] the direction in which each class's name points.
    """

    def __init__(
        self,
        view: View,
        pretrained: Pretrained,
        train: Examples,
        settings: Settings,
        trained: TrainedPart | None = None,
        unlabelled: Sequence[Text] = (),
    ):
        tokenizer, (layers, copies) = pretrained.tokenizer, trained or (None, ())
        self.whole = pretrained.checkpoint.encoder(pretrained.spec, nnx.Rngs(settings.seed))
        self.top, self._mesh, title = self.whole, devices.data_mesh(), f"reading with {view.model}"
        corpus, self._rows = Corpus.tokenized(train, tokenizer, copies), len(train)
        self._passages = Passages.of(tokenizer, [*train.texts, *unlabelled], view.parts)
        words = as_words(train.target.classes, settings.class_names)
        as_texts = [] if train.has_pairs or view.at_mask else _described(words, train, settings)
        # Training takes the first windows. The names are read with the texts each time, so that
        # the batches are those that are compiled already.
        others = self._passages.tokens[len(train) :] + tokenize(tokenizer, as_texts)
        tokens = [*corpus.tokens, *others]
        if layers:
            self.top, tokens = self._split(layers, tokens, title)
        self.corpus = dataclasses.replace(corpus, tokens=tokens[: len(corpus)])
        self._to_read = tokens[: len(train)] + tokens[len(corpus) :]

        # What is trained reads the unlabelled texts afterwards.
        self.vectors, self.unlabelled, of_names = self._read(
            self.top, 0 if trained else len(unlabelled), None if layers else title
        )
        if words and view.at_mask:
            self.names = names_at_mask(pretrained, self.whole, words, self.vectors[:, 0])
        elif as_texts:
            self.names = unit(of_names)
        else:
            self.names = np.zeros((len(train.target.classes), self.whole.width))

    def read(self, top: Transformer, unlabelled: int) -> tuple[np.ndarray, np.ndarray]:
        """Gives the rows, and so many unlabelled texts, to a trained copy of `self.top`."""
        return self._read(top, unlabelled)[:2]

    def first_windows(self, texts: np.ndarray) -> list[np.ndarray]:
        """Returns tokens as `top` takes them. The unlabelled texts count on from the rows."""
        return [self._to_read[text] for text in texts]

    def with_top(self, top: Transformer) -> Transformer:
        return top.on_top_of(self.whole) if isinstance(top, UpperLayers) else top

    def _read(
        self, top: Transformer, unlabelled: int, title: str | None = None
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        passages, kept = self._passages.of_first(self._rows + unlabelled)
        tokens = [self._to_read[at] for at in kept] + self._to_read[len(self._passages.tokens) :]
        vectors = Embedder(top, self._mesh)(tokens, title)
        pooled = passages.pool(vectors[: len(kept)])
        return pooled[: self._rows], pooled[self._rows :], vectors[len(kept) :]

    def _split(
        self, layers: int, tokens: list[np.ndarray], title: str
    ) -> tuple[UpperLayers, list[np.ndarray]]:
        start = self.whole.depth - layers
        if 4 * self.whole.spec.width * sum(map(len, tokens)) > _MOST_CACHED_BYTES:
            return UpperLayers(self.whole, start, FrozenLayers(self.whole, start)), tokens
        states, tokens = cache_lower_layers(self.whole, tokens, start, self._mesh, title)
        return UpperLayers(self.whole, start, CachedLayers(states)), tokens


def as_words(classes: Sequence[Label], names: Sequence[str] | None = None) -> list[str]:
    """Spells `card_arrival` as "card arrival". Returns none unless every name has a letter."""
    if names and (numbers := [label for label in classes if type(label) is int]):
        if not 0 <= min(numbers) <= max(numbers) < len(names):
            raise UsageError(f"class_names names only the labels 0 to {len(names) - 1}. Add more.")
        classes = [names[label] if type(label) is int else label for label in classes]
    if not all(isinstance(name, str) and any(map(str.isalpha, name)) for name in classes):
        return []
    return [re.sub(r"[\s_-]+", " ", str(name)).strip().lower() for name in classes]


def description(label: Label, said: str) -> Text:
    """Returns the text that stands for a class: its name, and what the user said of it."""
    return (": ".join([*as_words([label]), *filter(None, [said])]),)


def _described(words: Sequence[str], train: Examples, settings: Settings) -> list[Text]:
    texts, column_of = dict[Any, Text](enumerate(zip(words))), class_finder(train.target.classes)
    texts |= {column_of(c): description(c, said) for c, said in settings.classes or () if said}
    return [texts[at] for at in sorted(texts)] if len(texts) == len(train.target.classes) else []


def names_at_mask(
    pretrained: Pretrained, encoder: Transformer, words: Sequence[str], states: np.ndarray
) -> np.ndarray:
    """Returns [classes, width] directions in which a mask's state makes each name likelier.

    They are the mean gradients of the language model's logits, so a linear head can hold them.
    """
    table, spaced = np.asarray(encoder.word_table.embedding[...]), [f" {word}" for word in words]
    encodings = pretrained.tokenizer.encode_batch(spaced, add_special_tokens=False)
    vectors = np.stack([table[encoding.ids].mean(axis=0) for encoding in encodings])
    sample = states[np.linspace(0, len(states) - 1, _SLOPE_ROWS).astype(int)]
    return np.asarray(_slopes(masked_lm.load_head(pretrained), vectors, sample), float)


@jax.jit
def _slopes(head: masked_lm.Head, words: jax.Array, states: jax.Array) -> jax.Array:
    def logits(shift: jax.Array) -> jax.Array:
        return jnp.matmul(words, head(states + shift).mean(axis=0), precision="highest")

    return jax.jacrev(logits)(jnp.zeros(states.shape[1]))
