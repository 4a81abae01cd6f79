"""A stage's largest step, as shapes alone: to size a team, or to compile for absent devices."""

import logging
from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import numpy as np
from flax import nnx

from semix_jax.data.tokens import Corpus
from semix_jax.encoders.base import Model
from semix_jax.pairing.base import Evidence, Outputs
from semix_jax.runtime.seeding import generator
from semix_jax.training.executables import Executables, abstract
from semix_jax.training.objective import Inputs
from semix_jax.training.shapes import Outlook
from semix_jax.training.stages import Feed, Stage
from semix_jax.training.step import State
from semix_jax.training.team import Team


class Sketch(NamedTuple):
    stage: Stage
    team: Team
    state: State
    inputs: Inputs

    def trace(self) -> jax.stages.Traced:
        state = abstract(self.state, self.team.state_shardings(self.state))
        return Executables(self.stage.objective, self.team).trace(state, self.inputs)

    def estimate_bytes(self) -> int:
        """Adds up one device's state, gradients and saved activations, without compiling.

        The compiler keeps fewer activations than are counted here. The team must be one seed.
        """

        def residuals(state: State, inputs: Inputs) -> Any:
            def loss(params: nnx.State) -> jax.Array:
                return self.stage.objective(state.replace(params=params).module, inputs)[0]

            return jax.vjp(loss, state.params)[1]

        weights = _bytes(self.state.params)
        kept = _bytes(self.state) // (self.team.shards if self.team.shards_state else 1)
        saved = _bytes(jax.eval_shape(residuals, self.state, self.inputs))
        return kept + 2 * weights + max(saved - weights, 0) // self.team.shards


class Sketcher:
    """Pairs the examples by made-up evidence, which gives batches of the real size."""

    def __init__(self, stage: Stage, new_model: Callable[[int], Model], corpus: Corpus):
        self._stage, self._model = stage, jax.eval_shape(lambda: new_model(0))
        noise = generator(0).normal(size=(2, len(corpus), self._model.head.out_features))
        outputs, margins = Outputs(*noise.astype(np.float32)), np.full(len(corpus), np.nan)
        logging.disable(logging.INFO)  # The pairer would describe that evidence.
        try:
            evidence = Evidence(corpus.labels, corpus.sources, lambda: outputs, margins)
            self._feed: Feed = stage.feed(corpus, evidence, 0)
        finally:
            logging.disable(logging.NOTSET)

    def __call__(self, outlook: Outlook, team: Team) -> Sketch:
        stage, feed = self._stage, self._feed
        state = jax.eval_shape(
            lambda model: stage.start(team.stack([model]), len(feed.corpus), team), self._model
        )
        batcher, shapes = stage.batcher(feed, team), stage.shapes(state, [feed], outlook, team)
        largest = max([shapes.of([batcher.plan(feed.updates[0])]), *shapes.foreseen()])
        return Sketch(stage, team, state, team.join([batcher.blank(largest)]))


def _bytes(tree: Any) -> int:
    return sum(leaf.size * leaf.dtype.itemsize for leaf in jax.tree.leaves(tree))
