"""A transformer's upper layers, to be trained on top of lower ones that stay frozen."""

import jax
from flax import nnx

from semix_jax.data.tokenization.packing import Texts
from semix_jax.encoders.layers.dropout import NO_DROPOUT, DropoutKey
from semix_jax.encoders.transformers.transformer import Transformer
from semix_jax.runtime.devices import TreeT


class CachedLayers(nnx.Module):
    """Lower layers that ran once. Token ids are rows of the table of their outputs."""

    def __init__(self, states: jax.Array):
        self.states = nnx.Variable(states)

    def __call__(self, texts: Texts) -> jax.Array:
        return self.states[texts.ids]


class FrozenLayers(nnx.Module):
    """Lower layers that run for each batch, where their outputs are too many to keep."""

    def __init__(self, whole: Transformer, stop: int):
        self.whole, self.stop = _frozen(whole), stop

    def __call__(self, texts: Texts) -> jax.Array:
        hidden = self.whole.embed(self.whole.words(texts.ids), texts, NO_DROPOUT)
        return self.whole.layers(hidden, texts.packing, NO_DROPOUT, 0, self.stop)


class UpperLayers(Transformer):
    """To the step, the lower layers' output is the embedding."""

    def __init__(self, whole: Transformer, start: int, lower: CachedLayers | FrozenLayers):
        self.spec, self.width, self.depth = whole.spec, whole.width, whole.depth - start
        self.lower, self.pooler = lower, nnx.data(whole.pooler)
        self.blocks = nnx.List(list(whole.blocks)[start:])
        self.relative_table = nnx.data(_frozen(whole.relative_table))  # All layers share it.

    def words(self, ids: jax.Array) -> jax.Array:
        return ids

    def embed(self, words: jax.Array, texts: Texts, key: DropoutKey) -> jax.Array:
        return self.lower(texts)

    def on_top_of(self, whole: Transformer) -> Transformer:
        """Returns the transformer that these layers came from, with them in place of its own."""
        joined = nnx.clone(whole)
        joined.blocks = nnx.List([*list(whole.blocks)[: whole.depth - self.depth], *self.blocks])
        joined.pooler = nnx.data(self.pooler)
        return joined


def _frozen(tree: TreeT) -> TreeT:
    """The step trains only what is an `nnx.Param`."""
    return jax.tree.map(
        lambda param: nnx.Variable(param[...]), tree, is_leaf=lambda x: isinstance(x, nnx.Param)
    )
