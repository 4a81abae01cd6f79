"""Running a model over many texts, with dropout off."""

import collections
import functools
from collections.abc import Hashable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

import jax
import numpy as np
from jax.sharding import Mesh

from semix_jax.data.packing import Texts
from semix_jax.encoders.base import Model
from semix_jax.encoders.dropout import NO_DROPOUT
from semix_jax.pairing.base import Outputs
from semix_jax.runtime import progress
from semix_jax.runtime.devices import replicate, replicated
from semix_jax.training.executables import shape_of
from semix_jax.training.sorting import sorted_batches


@functools.partial(jax.jit, static_argnames=("structure", "mesh"))
def _forward(
    weights: list[jax.Array], texts: Texts, structure: Any, mesh: Mesh
) -> tuple[jax.Array, jax.Array]:
    model = jax.tree.unflatten(structure, weights)
    vectors = model.vectors(model.embed(texts, NO_DROPOUT), texts.packing, NO_DROPOUT, start=0)
    outputs = model.classify(vectors, texts.packing, NO_DROPOUT), vectors
    return jax.lax.with_sharding_constraint(outputs, replicated(mesh))


class Reader:
    """A model on the devices. Sending and flattening it take longer than one short text does."""

    def __init__(self, model: Model, mesh: Mesh):
        weights, self._structure = jax.tree.flatten(model)
        self._weights, self._mesh = replicate(weights, mesh), mesh
        self._widths = model.head.out_features, model.encoder.width
        self._by_shape: dict[Hashable, jax.stages.Compiled] = {}

    def __call__(
        self, tokens: Sequence[np.ndarray], title: str | None = None, lane: int | None = None
    ) -> Outputs:
        """Returns logits and sentence vectors in the order given. A title shows a progress bar."""
        outputs = Outputs(*(np.empty((len(tokens), width), np.float32) for width in self._widths))

        def read(forward: Any, rows: np.ndarray, texts: Texts, slots: np.ndarray) -> int:
            for whole, part in zip(outputs, forward(self._weights, texts), strict=True):
                whole[rows] = np.asarray(part)[slots]
            return len(rows)

        # A second batch fills the gaps that the first leaves on a device, which gains an eighth
        # on CPU. Several devices must get their work in one order.
        threads, running = 2 if self._mesh.size == 1 else 1, collections.deque[Future[int]]()
        with progress.bar(title, len(tokens), "text") as bar, ThreadPoolExecutor(threads) as pool:
            for rows, texts, slots in sorted_batches(tokens, self._mesh, lane):
                running.append(pool.submit(read, self._compiled(texts), rows, texts, slots))
                if len(running) > threads:
                    bar.update(running.popleft().result())
            bar.update(sum(job.result() for job in running))
        return outputs

    def _compiled(self, texts: Texts) -> jax.stages.Compiled:
        if (shape := shape_of(texts)) not in self._by_shape:
            lowered = _forward.lower(self._weights, texts, self._structure, self._mesh)
            self._by_shape[shape] = lowered.compile()
        return self._by_shape[shape]


def infer(
    model: Model,
    tokens: Sequence[np.ndarray],
    mesh: Mesh,
    title: str | None = None,
    lane: int | None = None,
) -> Outputs:
    return Reader(model, mesh)(tokens, title, lane)
