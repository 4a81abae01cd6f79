"""Fitting one view: a head in closed form, fine-tuning from there, and the head again."""

import dataclasses
from typing import NamedTuple

import numpy as np
from flax import nnx
from jax.sharding import Mesh

from semix_jax.classifier import names
from semix_jax.classifier.discriminant import Frame, Linear, discriminant
from semix_jax.classifier.presets import View
from semix_jax.classifier.weighing import agreement, size
from semix_jax.data.tasks import Task
from semix_jax.data.tokens import Corpus, tokenize
from semix_jax.encoders.base import Encoder, Model
from semix_jax.encoders.pretrained import Pretrained
from semix_jax.encoders.upper import UpperLayers
from semix_jax.pairing.base import Evidence, Outputs
from semix_jax.recipe import Recipe
from semix_jax.training.frozen import keep_states
from semix_jax.training.inference import infer

_START_LENGTH = 5.0  # Of each class's direction in the head that fine-tuning starts from.
_NAMES_AT_START = 2.0
_BENEFIT_OF_DOUBT = 0.3  # Twenty rows measure a view's agreement only to about this much.


class Tuned(NamedTuple):
    encoder: Encoder
    head: Linear
    held_out: np.ndarray  # The training rows' scores, from before the encoder saw them.


def tune(
    view: View, pretrained: Pretrained, recipe: Recipe, task: Task, seed: int, mesh: Mesh
) -> Tuned:
    """Returns scores that are weighted, ready to be added to those of other views."""
    labels, stage = task.train.labels, dataclasses.replace(recipe.stages[1], one_shape=True)
    copies = recipe.augmenter.copies(task.train, seed)
    corpus = Corpus.of(task.train, pretrained.tokenizer).with_copies(copies, pretrained.tokenizer)
    words = names.as_words(task.classes) if view.at_mask or not task.has_pairs else []
    tokens = [*corpus.tokens, *tokenize(pretrained.tokenizer, [(word,) for word in words])]

    whole = pretrained.checkpoint.encoder(pretrained.spec, nnx.Rngs(seed))
    top: Encoder = whole
    if not stage.objective.mixer.needs_words:
        start = whole.depth - recipe.backbone.depth
        states, tokens = keep_states(whole, tokens, start, mesh, f"reading with {view.model}")
        top = UpperLayers(whole, start, states)

    def read(encoder: Encoder) -> np.ndarray:
        blank = np.zeros((encoder.width, len(task.classes)))
        return infer(Model.with_head(encoder, blank, blank[0]), tokens, mesh).vectors

    first_reading = read(top)
    vectors, directions = first_reading[: len(labels)], first_reading[len(corpus) :]
    if words and view.at_mask:
        word_vectors = names.word_vectors(pretrained, whole.word_table.embedding[...], words)
        directions = names.slopes_at_mask(pretrained, word_vectors, vectors)
    else:
        directions = _unit(directions) if words else np.zeros((len(task.classes), top.width))

    frame = Frame.of(vectors, labels)
    held_out = discriminant(vectors, labels)[1]
    held_out /= size(held_out, labels)
    by_name = _name_head(vectors, labels, directions)
    trust = _BENEFIT_OF_DOUBT + agreement(held_out, labels)
    trust_in_names = agreement(by_name(vectors), labels) ** 2

    outputs = Outputs(held_out, vectors - frame.centre)
    evidence = Evidence(
        corpus.labels, corpus.sources, lambda: outputs, np.full(len(corpus), np.nan)
    )
    start_head = _start_head(frame, vectors, labels, by_name.times(trust_in_names))
    corpus = dataclasses.replace(corpus, tokens=tokens[: len(corpus)])
    model = Model.with_head(top, *start_head)
    top = stage.run(model, corpus, evidence, seed, mesh, f"tuning {view.model}").encoder

    tuned = read(top)[: len(labels)]
    head, seen = discriminant(tuned, labels)
    head = head.times(trust / size(seen, labels))
    head = head.plus(_name_head(tuned, labels, directions).times(trust_in_names))
    return Tuned(
        top.put_back(whole) if isinstance(top, UpperLayers) else top,
        head.times(view.weight),
        view.weight * (trust * held_out + trust_in_names * by_name(vectors)),
    )


def _name_head(vectors: np.ndarray, labels: np.ndarray, directions: np.ndarray) -> Linear:
    head = Frame.of(vectors, labels).head(directions)
    return head.times(1 / size(head(vectors), labels))


def _start_head(frame: Frame, vectors: np.ndarray, labels: np.ndarray, by_name: Linear) -> Linear:
    """Points at each class's mean, and towards its name."""
    head = frame.head(_unit(frame.means))
    head = head.plus(by_name.times(_NAMES_AT_START * size(head(vectors), labels)))
    length = np.linalg.norm(head.kernel, axis=0).mean() * frame.spread
    return head.times(_START_LENGTH / max(length, 1e-6))


def _unit(rows: np.ndarray) -> np.ndarray:
    return rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-6)
