"""Fitting one view: a head in closed form, any fine-tuning from there, and the head again."""

import dataclasses
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from flax import nnx
from jax.sharding import Mesh

from semix_jax.classifier import names
from semix_jax.classifier.discriminant import Frame, Linear
from semix_jax.classifier.probe import Probe, unit
from semix_jax.data.lengths import Lengths
from semix_jax.data.tasks import Task
from semix_jax.data.tokens import Corpus, tokenize
from semix_jax.encoders.base import Encoder, Model
from semix_jax.encoders.pretrained import Pretrained
from semix_jax.encoders.transformer import Transformer
from semix_jax.encoders.upper import UpperLayers
from semix_jax.pairing.base import Evidence, Outputs
from semix_jax.recipe import Recipe
from semix_jax.training.frozen import keep_states
from semix_jax.training.inference import infer
from semix_jax.training.loop import finish
from semix_jax.training.shapes import Outlook
from semix_jax.training.team import Team


class Fitted(NamedTuple):
    encoder: Encoder
    head: Linear
    held_out: np.ndarray  # The training rows' scores, from before the encoder saw them.


@dataclasses.dataclass(frozen=True)
class Tuner:
    name: str
    pretrained: Pretrained
    task: Task
    seed: int
    mesh: Mesh

    def frozen(self) -> Fitted:
        whole = self._encoder()
        tokens = tokenize(self.pretrained.tokenizer, self.task.train.texts) + self._name_tokens()
        probe = self._probe(whole, self._read(whole, tokens, f"reading with {self.name}"))
        return Fitted(whole, probe.head(probe.vectors), probe.held_out())

    def tuned(self, recipe: Recipe) -> Fitted:
        """Runs the recipe's second stage, on as many top layers as its backbone has."""
        train, tokenizer = self.task.train, self.pretrained.tokenizer
        stage = dataclasses.replace(recipe.stages[1], one_shape=True)
        copies = recipe.augmenter.copies(train, self.seed)
        corpus = Corpus.of(train, tokenizer).with_copies(copies, tokenizer)
        tokens = [*corpus.tokens, *self._name_tokens()]

        whole = self._encoder()
        top: Encoder = whole
        if not stage.objective.mixer.needs_words:
            start, title = whole.depth - recipe.backbone.depth, f"reading with {self.name}"
            states, tokens = keep_states(whole, tokens, start, self.mesh, title)
            top = UpperLayers(whole, start, states)
        corpus = dataclasses.replace(corpus, tokens=tokens[: len(corpus)])
        probe = self._probe(whole, self._read(top, tokens[: len(train)] + tokens[len(corpus) :]))

        centred = probe.vectors - Frame.of(probe.vectors, train.labels).centre
        outputs, margins = Outputs(probe.left_out, centred), np.full(len(corpus), np.nan)
        evidence = Evidence(corpus.labels, corpus.sources, lambda: outputs, margins)
        model, title = Model.with_head(top, *probe.start_head()), f"tuning {self.name}"
        team, outlook = Team(self.mesh), Outlook(Lengths.of(corpus.texts, tokenizer))
        state, feed = stage.start(model, len(corpus), team), stage.feed(corpus, evidence, self.seed)
        top = finish(state, stage.run(state, [feed], outlook, team, title)).model.encoder

        # With the names, the batches are those that are compiled already.
        vectors = self._read(top, tokens[: len(train)] + tokens[len(corpus) :])[: len(train)]
        encoder = top.put_back(whole) if isinstance(top, UpperLayers) else top
        return Fitted(encoder, probe.head(vectors), probe.held_out())

    def _encoder(self) -> Transformer:
        return self.pretrained.checkpoint.encoder(self.pretrained.spec, nnx.Rngs(self.seed))

    def _read(
        self, encoder: Encoder, tokens: Sequence[np.ndarray], title: str | None = None
    ) -> np.ndarray:
        blank = np.zeros((encoder.width, len(self.task.classes)))
        return infer(Model.with_head(encoder, blank, blank[0]), tokens, self.mesh, title).vectors

    def _name_tokens(self) -> list[np.ndarray]:
        """A name is read as a text only by a model that pools single texts."""
        if self.task.has_pairs or self.pretrained.spec.readout.mask_id is not None:
            return []
        words = names.as_words(self.task.classes)
        return tokenize(self.pretrained.tokenizer, [(word,) for word in words])

    def _probe(self, whole: Transformer, reading: np.ndarray) -> Probe:
        """Takes the vectors of the training rows, and then those of `_name_tokens`."""
        vectors, of_names = np.split(reading, [len(self.task.train)])
        words = names.as_words(self.task.classes)
        if words and whole.spec.readout.mask_id is not None:
            rows = names.word_vectors(self.pretrained, whole.word_table.embedding[...], words)
            directions = names.slopes_at_mask(self.pretrained, rows, vectors)
        elif len(of_names):
            directions = unit(of_names)
        else:
            directions = np.zeros((len(self.task.classes), whole.width))
        return Probe.of(vectors, self.task.train.labels, directions)
