"""Fitting one view: a head in closed form, any fine-tuning from there, and the head again."""

import dataclasses
from collections.abc import Sequence

import numpy as np
from flax import nnx
from jax.sharding import Mesh

from semix_jax.classifier import names
from semix_jax.classifier.discriminant import Frame
from semix_jax.classifier.folds import Fitted, Fold
from semix_jax.classifier.probe import Probe, unit
from semix_jax.data.lengths import Lengths
from semix_jax.data.tasks import Task
from semix_jax.data.tokens import Corpus, tokenize
from semix_jax.encoders.base import Encoder, Model
from semix_jax.encoders.export import Origin
from semix_jax.encoders.pretrained import Pretrained
from semix_jax.encoders.transformer import Transformer
from semix_jax.encoders.upper import UpperLayers
from semix_jax.pairing.base import Evidence, Outputs
from semix_jax.recipe import Recipe
from semix_jax.training.frozen import keep_states
from semix_jax.training.inference import infer
from semix_jax.training.loop import Schedule, finish
from semix_jax.training.shapes import Outlook
from semix_jax.training.stages import Feed, Stage
from semix_jax.training.team import Team


@dataclasses.dataclass(frozen=True)
class Tuner:
    name: str
    pretrained: Pretrained
    task: Task
    folds: Sequence[Fold]
    seed: int
    mesh: Mesh

    def left_out(self) -> np.ndarray:
        """Scores each row with the frozen encoder, and a head fitted to all the other rows."""
        return self._frozen_probe(self._encoder()).held_out()

    def frozen(self) -> Fitted:
        whole = self._encoder()
        probe = self._frozen_probe(whole)
        vectors, origin = probe.vectors, Origin.of(self.pretrained)
        heads = (probe.take(seen).head(vectors[seen]) for seen, _ in self.folds)
        by_fold = [Outputs(head(vectors), vectors) for head in heads]
        return Fitted(self.name, origin, whole, probe.head(vectors), vectors, by_fold)

    def tuned(self, recipe: Recipe) -> Fitted:
        """Runs the recipe's second stage, on as many top layers as its backbone has."""
        train, tokenizer = self.task.train, self.pretrained.tokenizer
        stage = dataclasses.replace(recipe.stages[1], one_shape=True)
        copies = recipe.augmenter.copies(train, self.seed)
        corpus = Corpus.of(train, tokenizer).with_copies(copies, tokenizer)
        tokens = [*corpus.tokens, *self._name_tokens()]

        whole = self._encoder()
        start, states = whole.depth - recipe.backbone.depth, None
        if not stage.objective.mixer.needs_words:
            title = f"reading with {self.name}"
            states, tokens = keep_states(whole, tokens, start, self.mesh, title)

        def untrained() -> Transformer:
            return self._encoder() if states is None else UpperLayers(whole, start, states)

        # The names are read each time, so that the batches are those that are compiled already.
        to_read = tokens[: len(train)] + tokens[len(corpus) :]
        corpus = dataclasses.replace(corpus, tokens=tokens[: len(corpus)])
        probe = self._probe(whole, self._read(untrained(), to_read))

        # The folds come first, and all the rows last.
        samples = [*(fold.seen for fold in self.folds), np.arange(len(train))]
        stages = [*[_hurried(stage)] * len(self.folds), stage]
        probes = list(map(probe.take, samples))
        feeds = list(map(self._feed, stages, map(corpus.of_sources, samples), probes))
        team, outlook = Team(self.mesh), Outlook(Lengths.of(corpus.texts, tokenizer))
        outputs = []
        for run, (rows, own) in enumerate(zip(samples, probes, strict=True)):
            title = f"tuning {self.name}, {run + 1} of {len(samples)}"
            model = Model.with_head(untrained(), *own.start_head())
            state = stages[run].start(model, len(corpus), team)
            pauses = stages[run].run(state, [feeds[run]], outlook, team, title, shaped_like=feeds)
            top = finish(state, pauses).model.encoder
            if isinstance(top, UpperLayers):
                states = top.states[...]  # The step took over the table, which may be large.
            vectors = self._read(top, to_read)[: len(train)]
            head = own.head(vectors[rows])
            outputs.append(Outputs(head(vectors), vectors))
        encoder = top.put_back(whole) if isinstance(top, UpperLayers) else top
        return Fitted(self.name, Origin.of(self.pretrained), encoder, head, vectors, outputs[:-1])

    def _feed(self, stage: Stage, corpus: Corpus, probe: Probe) -> Feed:
        centred = probe.vectors - Frame.of(probe.vectors, probe.labels).centre
        outputs, margins = Outputs(probe.left_out, centred), np.full(len(corpus), np.nan)
        evidence = Evidence(corpus.labels, corpus.sources, lambda: outputs, margins)
        return stage.feed(corpus, evidence, self.seed)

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

    def _frozen_probe(self, whole: Transformer) -> Probe:
        tokens = tokenize(self.pretrained.tokenizer, self.task.train.texts) + self._name_tokens()
        return self._probe(whole, self._read(whole, tokens, f"reading with {self.name}"))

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


def _hurried(stage: Stage) -> Stage:
    """Half the updates at twice the rate take a fold about as far, in half the time."""

    def schedule(examples: int) -> Schedule:
        full = stage.schedule(examples)
        updates, rate = -(-full.updates // 2), 2 * full.learning_rate
        return dataclasses.replace(full, updates=updates, learning_rate=rate)

    return dataclasses.replace(stage, schedule=schedule)
