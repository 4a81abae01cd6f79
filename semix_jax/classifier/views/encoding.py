"""Opening views, and what each makes of a fit's texts."""

import dataclasses
import functools
import logging
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from semix_jax.classifier.stats.by_target import statistics_for
from semix_jax.classifier.stats.cross_validation import FOLD_TEXTS, Encoded, Fold
from semix_jax.classifier.stats.rows import Rows
from semix_jax.classifier.views import finetune, names
from semix_jax.classifier.views.reader import Reader
from semix_jax.classifier.views.view import View
from semix_jax.config import get_config
from semix_jax.data import languages
from semix_jax.data.class_names import Names
from semix_jax.data.examples import Examples
from semix_jax.data.labels import Text
from semix_jax.data.tokenization.passages import Passages, mean_tokens
from semix_jax.data.tokenization.windows import are_cut, excerpt
from semix_jax.encoders import backbones
from semix_jax.encoders.checkpoints.pretrained import Pretrained, load
from semix_jax.encoders.checkpoints.saved import SavedEncoder
from semix_jax.encoders.readouts import readers
from semix_jax.runtime import devices

_log = logging.getLogger(__name__)
MAX_TOKENS = 256  # In one window.
# From this share of texts that take several windows, their first and last sentences get heads
# too. A window says too little of its text's label, so only `long_texts` may then fine-tune.
LONG_SHARE = 0.25
MULTILINGUAL_VOCABULARY = 100_000  # Pieces. English encoders have half as many, or fewer.


class OpenView(NamedTuple):
    view: View
    pretrained: Pretrained

    def frozen(self) -> Reader:
        return Reader(SavedEncoder.of(self.pretrained), self.view.parts)

    def operations(self, train: Examples, unlabelled: Sequence[Text], folds: int) -> float:
        """Estimates the floating-point operations of `encode`."""
        view, spec = self.view, self.pretrained.spec
        # From the sizes, since `frozen` would copy every weight.
        weights = spec.depth * spec.width * (4 * spec.width + 2 * spec.mlp_width)
        row, text = (
            2 * weights * mean_tokens(self.pretrained.tokenizer, texts, view.parts)
            for texts in (train.texts, unlabelled)
        )
        once = row * len(train) + text * len(unlabelled)
        if not (new_tuner := finetune.tuner_for(view)):
            return once
        # A gradient takes twice the forward pass, in the layers that are trained.
        share = min(view.layers / spec.depth, 1) or 1
        trained = 3 * share * row * new_tuner.rows_seen(view, self.pretrained, train, folds)
        return once + (1 + folds) * row * len(train) + trained

    def encode(
        self,
        train: Examples,
        unlabelled: Sequence[Text],
        folds: Sequence[Fold],
        class_names: Names,
        method: str | None = None,
        seed: int = 0,
    ) -> tuple[Reader, Encoded]:
        """Returns the reader of the last fold, and the vectors of every fold."""
        (view, pretrained), reader = self, self.frozen()
        frozen = reader(train.texts, title := f"reading with {view.model}")
        directions = names.directions(class_names, pretrained, reader, frozen)
        if not (new_tuner := finetune.tuner_for(view)):
            others = reader(unlabelled, title)
            return reader, Encoded.untuned(frozen, others, directions, view.weight, len(folds))

        for_folds = [*train.texts, *unlabelled[:FOLD_TEXTS]] if folds[:-1] else []
        passages = Passages.of(pretrained.tokenizer, for_folds, view.parts)
        read = dataclasses.replace(train, texts=[excerpt(t, view.parts[0]) for t in train.texts])
        tuner = new_tuner(finetune.Job(view, pretrained, read, passages, method, seed))
        rows, probe = (
            Rows(train.target, train.targets, train.weights),
            statistics_for(train.target).probe,
        )
        samples = [fold.train for fold in folds]
        tops = tuner(samples, [probe(frozen[at], rows.take(at), directions) for at in samples])
        vectors = [tuner.layers.read(next(tops)) for _ in folds[:-1]]
        reader = Reader(tuner.layers.saved(next(tops)), view.parts)
        vectors.append(reader([*train.texts, *unlabelled], title))
        by_fold = [(own[: len(train)], own[len(train) :]) for own in vectors]
        return reader, Encoded(frozen, directions, view.weight, by_fold)


def foreign_vectors(reader: Reader, texts: Sequence[Text]) -> list[np.ndarray]:
    """Returns how an English encoder of English texts reads other languages, or else nothing."""
    is_multilingual = reader.encoder.tokenizer.get_vocab_size() >= MULTILINGUAL_VOCABULARY
    if is_multilingual or languages.foreign_share(texts) >= languages.FOREIGN_SHARE:
        return []
    return [reader([sample * len(texts[0]) for sample in languages.samples()])[:, 0]]


def open_views(
    views: Sequence[View], texts: Sequence[Text], tunes_long_texts: bool = False
) -> list[OpenView]:
    """Fetches and checks every model, so that nothing fails after another has trained."""
    config, opened, load_once = get_config(), [], functools.cache(load)
    dtype = backbones.matmul_dtype(config, devices.data_mesh())
    for view in views:
        if view.two_stage:
            opened.append(OpenView(view, load(view.model, config.max_length, dtype)))
            continue
        loaded = load_once(view.model, MAX_TOKENS, dtype)
        if np.mean(are_cut(loaded.tokenizer, texts)) >= LONG_SHARE:
            parts = ("whole",) if len(texts[0]) == 2 else ("whole", "opening", "ending")
            view = dataclasses.replace(view, parts=parts, layers=view.layers * tunes_long_texts)
        if not view.at_mask:
            opened.append(OpenView(view, readers.pooled(loaded)))
        elif readers.can_fill_masks(loaded):
            opened.append(OpenView(view, readers.cloze(loaded)))
        else:
            _log.info("%s cannot fill in masks, so it is read only by pooling.", view.model)
    return opened
