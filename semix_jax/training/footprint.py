"""A stage's largest step, as shapes alone: to estimate memory, or to compile for absent devices."""

from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import numpy as np
from flax import nnx

from semix_jax.data.tokenization.tokens import Corpus
from semix_jax.encoders.base import Model
from semix_jax.pairing.base import Outputs
from semix_jax.runtime.seeding import generator
from semix_jax.training.monitor import MarginLog
from semix_jax.training.objective import Inputs
from semix_jax.training.seed_group import SeedGroup
from semix_jax.training.shapes import LengthStats
from semix_jax.training.stage import Stage
from semix_jax.training.step import CompiledStep, State


class AbstractStep(NamedTuple):
    stage: Stage
    group: SeedGroup
    state: State
    inputs: Inputs

    def trace(self) -> jax.stages.Traced:
        step = CompiledStep(self.stage.method.objective, self.group)
        return step.call(self.state, self.inputs).trace()

    def estimate_bytes(self) -> int:
        """Adds up one device's state, gradients and saved activations, without compiling.

        The compiler keeps fewer activations than are counted here. The group must be one seed.
        """

        def residuals(state: State, inputs: Inputs) -> Any:
            def loss(params: nnx.State) -> jax.Array:
                return self.stage.method.objective(state.replace(params=params).module, inputs)[0]

            return jax.vjp(loss, state.params)[1]

        weights = _bytes(self.state.params)
        kept = _bytes(self.state) // (self.group.shards if self.group.shards_state else 1)
        saved = _bytes(jax.eval_shape(residuals, self.state, self.inputs))
        return kept + 2 * weights + max(saved - weights, 0) // self.group.shards


def largest_step(
    stage: Stage, new_model: Callable[[int], Model], corpus: Corpus, lengths: LengthStats
) -> Callable[[SeedGroup], AbstractStep]:
    """Returns the step for any group. Pairing by random outputs gives batches of the real size."""
    model = jax.eval_shape(lambda: new_model(0))
    outputs = Outputs(*generator(0).normal(size=(2, *corpus.targets.shape)).astype(np.float32))
    plan = stage.plan(corpus, lambda: outputs, MarginLog.empty(len(corpus)), seed=0)

    def for_group(group: SeedGroup) -> AbstractStep:
        state = jax.eval_shape(lambda m: stage.state(group.stack([m]), len(corpus), group), model)
        batcher, shapes = stage.batcher(plan, group), stage.shapes(state, [plan], lengths, group)
        largest = max([shapes.of([batcher.draft(plan.pairs[0])]), *shapes.foreseen()])
        return AbstractStep(stage, group, state, group.join([batcher.blank(largest)]))

    return for_group


def _bytes(tree: Any) -> int:
    return sum(leaf.size * leaf.dtype.itemsize for leaf in jax.tree.leaves(tree))
