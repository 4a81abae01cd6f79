"""A transformer's upper layers, on states that its frozen lower ones computed once."""

import jax
from flax import nnx

from semix_jax.data.packing import Texts
from semix_jax.encoders.dropout import DropoutKey
from semix_jax.encoders.transformer import Transformer


class UpperLayers(Transformer):
    """Its token ids are rows of a table of kept states, so the step needs no change for it."""

    def __init__(self, whole: Transformer, start: int, states: jax.Array):
        self.spec, self.width, self.depth = whole.spec, whole.width, whole.depth - start
        self.states = nnx.Variable(states)
        shared = list(whole.blocks)[start:], whole.pooler, whole.relative_table
        blocks, pooler, table = jax.tree.map(jax.numpy.copy, shared)  # The step uses them up.
        self.blocks, self.pooler = nnx.List(blocks), nnx.data(pooler)
        self.relative_table = nnx.data(table)
        if self.relative_table is not None:  # The frozen layers share it, so it is frozen too.
            self.relative_table.embedding = nnx.Variable(self.relative_table.embedding[...])

    def words(self, ids: jax.Array) -> jax.Array:
        return self.states[ids]

    def embed(self, words: jax.Array, texts: Texts, key: DropoutKey) -> jax.Array:
        return words

    def put_back(self, whole: Transformer) -> Transformer:
        """Replaces the top of the transformer that these layers came from."""
        whole.blocks = nnx.List([*list(whole.blocks)[: whole.depth - self.depth], *self.blocks])
        whole.pooler = nnx.data(self.pooler)
        return whole
