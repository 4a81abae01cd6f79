"""A transformer encoder on packed tokens: embeddings, a stack of blocks, and pooling."""

import jax
import jax.numpy as jnp
import numpy as np
from flax import nnx

from semix_jax.data.tokenization.packing import Packing, Texts
from semix_jax.encoders.base import Encoder
from semix_jax.encoders.layers.blocks import INIT, Spec, layer_norm, linear
from semix_jax.encoders.layers.dropout import DropoutKey

_FAR = 128  # Tokens any further apart share a bucket of relative position.


def table(rows: int, width: int, rngs: nnx.Rngs) -> nnx.Embed:
    return nnx.Embed(rows, width, embedding_init=INIT, rngs=rngs)


class Transformer(Encoder):
    def __init__(self, spec: Spec, rngs: nnx.Rngs):
        self.spec = spec
        self.depth = spec.depth
        self.width = spec.readout.width(spec.width)
        self.word_table = table(spec.vocabulary, spec.width, rngs)
        self.position_table = nnx.data(
            table(spec.positions, spec.width, rngs) if spec.position_embeddings else None
        )
        self.segment_table = nnx.data(
            table(spec.segments, spec.width, rngs) if spec.segments else None
        )
        self.relative_table = (
            table(spec.relative_buckets, spec.heads, rngs) if spec.relative_buckets else None
        )
        self.embedding_norm = layer_norm(spec, rngs)
        self.blocks = nnx.List([spec.block(spec, index, rngs) for index in range(spec.depth)])
        self.pooler = nnx.data(
            linear(spec, spec.width, spec.width, rngs) if spec.readout.pooler else None
        )

    @property
    def has_dropout(self) -> bool:
        return bool(self.spec.dropout or self.spec.attention_dropout)

    def words(self, ids: jax.Array) -> jax.Array:
        return self.word_table(ids)

    def placed(self, words: jax.Array, positions: jax.Array, segments: jax.Array) -> jax.Array:
        """Adds the vectors of each token's position and segment."""
        if self.position_table is not None:
            # Only padding can have a position past the table, and its state must stay finite.
            first, last = self.spec.first_position, self.spec.positions - 1
            words += self.position_table(jnp.minimum(positions + first, last))
        return words if self.segment_table is None else words + self.segment_table(segments)

    def embed(self, words: jax.Array, texts: Texts, dropout_key: DropoutKey) -> jax.Array:
        spec, packing = self.spec, texts.packing
        hidden = self.placed(words, packing.positions, texts.segments)
        if (mask_id := spec.readout.mask_id) is not None:
            hidden = packing.lead_with(hidden, (texts.ids == mask_id) & (texts.sentences == 0))
        return (
            dropout_key.fold(0).by_token(packing).dropout(self.embedding_norm(hidden), spec.dropout)
        )

    def layers(
        self, hidden: jax.Array, packing: Packing, dropout_key: DropoutKey, start: int, stop: int
    ) -> jax.Array:
        bias = self.attention_bias(packing.length)
        for index in range(start, stop):
            first_only = index == self.depth - 1 and self.spec.readout.reads_first_token_only
            hidden = self.blocks[index](
                hidden, packing, bias, dropout_key.fold(index + 1), first_only
            )
        return hidden

    def read(self, hidden: jax.Array, packing: Packing) -> jax.Array:
        length = 1 if self.spec.readout.reads_first_token_only else packing.length
        return self.pool(packing.to_texts(hidden, length), packing.mask[:, :length])

    def pool(self, states: jax.Array, mask: jax.Array) -> jax.Array:
        """Does what `read` does, for [texts, length, width] states."""
        vectors = self.spec.readout.pool(states, mask)
        if self.pooler is None:
            return vectors
        return jnp.tanh(self.pooler(vectors).astype(jnp.float32))

    def attention_bias(self, length: int) -> jax.Array | None:
        """Returns what is added to [heads, queries, keys] scores in every layer."""
        if self.relative_table is None:
            return None
        queries, keys = (jax.lax.broadcasted_iota(jnp.int32, (length, length), at) for at in (0, 1))
        by_offset = self.relative_table(jnp.asarray(_relative_buckets(self.spec.relative_buckets)))
        offsets = jnp.clip(keys - queries, -_FAR, _FAR)
        return jnp.take(by_offset, offsets + _FAR, axis=0).transpose(2, 0, 1)


def _relative_buckets(count: int) -> np.ndarray:
    """MPNet's bucket for each offset from -`_FAR` to `_FAR`. Each direction has half of them.

    Short distances have a bucket each. Longer ones share them logarithmically.
    """
    offsets = np.arange(-_FAR, _FAR + 1)
    side, near = count // 2, count // 4
    distances = np.abs(offsets)
    spread = np.log2(np.maximum(distances, near) / near) / np.log2(_FAR / near) * (side - near)
    buckets = np.where(distances < near, distances, np.minimum(near + spread.astype(int), side - 1))
    return buckets + side * (offsets > 0)
