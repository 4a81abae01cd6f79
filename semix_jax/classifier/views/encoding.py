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
from semix_jax.data.tokenization.passages import Passages
from semix_jax.data.tokenization.windows import are_cut
from semix_jax.encoders import backbones
from semix_jax.encoders.checkpoints.pretrained import Pretrained, load
from semix_jax.encoders.checkpoints.saved import SavedEncoder
from semix_jax.encoders.readouts import readers
from semix_jax.runtime import devices

_log = logging.getLogger(__name__)
MAX_TOKENS = 256  # In one window.
# From this share of texts that take several windows, their first and last sentences get heads
# too. Nothing is then fine-tuned, since a window says too little of its text's label.
LONG_SHARE = 0.25
MULTILINGUAL_VOCABULARY = 100_000  # Pieces. English encoders have half as many, or fewer.


class OpenView(NamedTuple):
    view: View
    pretrained: Pretrained

    def frozen(self) -> Reader:
        return Reader(SavedEncoder.of(self.pretrained), self.view.parts)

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
        tuner = new_tuner(finetune.Job(view, pretrained, train, passages, method, seed))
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


def foreign_vectors(readers: Sequence[Reader], texts: Sequence[Text]) -> list[np.ndarray]:
    """Returns how English encoders of English texts read other languages, or else nothing."""
    vocabulary = max(reader.encoder.tokenizer.get_vocab_size() for reader in readers)
    if (
        vocabulary >= MULTILINGUAL_VOCABULARY
        or languages.foreign_share(texts) >= languages.FOREIGN_SHARE
    ):
        return []
    samples = [sample * len(texts[0]) for sample in languages.samples()]
    return [reader(samples)[:, 0] for reader in readers]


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
