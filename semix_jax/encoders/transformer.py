"""One post-norm transformer on packed tokens, for BERT and its relatives."""

import dataclasses
import functools
import math
from collections.abc import Callable

import jax
import jax.numpy as jnp
import numpy as np
from flax import nnx

from semix_jax.data.packing import Packing, Texts
from semix_jax.encoders import half_precision
from semix_jax.encoders.attention import Attention, Kernel
from semix_jax.encoders.base import Encoder
from semix_jax.encoders.dropout import DropoutKey
from semix_jax.encoders.readout import Readout

ACTIVATIONS: dict[str, Callable[[jax.Array], jax.Array]] = {
    "gelu": lambda x: 0.5 * x * (1 + jax.lax.erf(x / math.sqrt(2))),  # jax.nn's is the tanh form.
    "gelu_new": jax.nn.gelu,
    "gelu_pytorch_tanh": jax.nn.gelu,
    "relu": jax.nn.relu,
}
_INIT = nnx.initializers.normal(0.02)


@dataclasses.dataclass(frozen=True)
class Spec:
    """The sizes and options by which transformers differ."""

    vocabulary: int
    width: int
    depth: int
    heads: int
    mlp_width: int
    positions: int
    activation: str
    dropout: float
    attention_dropout: float
    epsilon: float = 1e-12
    segments: int = 0
    first_position: int = 0
    relative_buckets: int = 0
    readout: Readout = dataclasses.field(default_factory=Readout)
    matmul_dtype: str = "float32"  # Weights, norms and the softmax stay in float32.
    attention_kernel: Kernel | None = None
    rematerialize: bool = False  # Compute each block again for its gradient, to save memory.


def linear(spec: Spec, inputs: int, outputs: int, rngs: nnx.Rngs) -> nnx.Linear:
    dtype = spec.matmul_dtype
    dot = half_precision.dot_general if dtype == "bfloat16" else jax.lax.dot_general
    return nnx.Linear(inputs, outputs, dtype=dtype, kernel_init=_INIT, dot_general=dot, rngs=rngs)


def layer_norm(spec: Spec, rngs: nnx.Rngs) -> nnx.LayerNorm:
    return nnx.LayerNorm(
        spec.width, epsilon=spec.epsilon, use_fast_variance=False, dtype=jnp.float32, rngs=rngs
    )


def table(rows: int, width: int, rngs: nnx.Rngs) -> nnx.Embed:
    return nnx.Embed(rows, width, embedding_init=_INIT, rngs=rngs)


class Block(nnx.Module):
    def __init__(self, spec: Spec, rngs: nnx.Rngs):
        self.spec = spec
        self.query, self.key, self.value, self.output = (
            linear(spec, spec.width, spec.width, rngs) for _ in range(4)
        )
        self.attention_norm = layer_norm(spec, rngs)
        self.up = linear(spec, spec.width, spec.mlp_width, rngs)
        self.down = linear(spec, spec.mlp_width, spec.width, rngs)
        self.mlp_norm = layer_norm(spec, rngs)

    # The inner jit traces one block for the whole stack.
    @functools.partial(jax.jit, static_argnames="first_only")
    def __call__(
        self,
        hidden: jax.Array,
        packing: Packing,
        bias: jax.Array | None,
        dropout_key: DropoutKey,
        first_only: bool,
    ) -> jax.Array:
        """With `first_only`, computes each text's first token and leaves the rest zero."""
        run = functools.partial(Block._run, first_only=first_only)
        arguments = self, hidden, packing, bias, dropout_key
        return jax.checkpoint(run)(*arguments) if self.spec.rematerialize else run(*arguments)

    def _run(
        self,
        hidden: jax.Array,
        packing: Packing,
        bias: jax.Array | None,
        dropout_key: DropoutKey,
        first_only: bool,
    ) -> jax.Array:
        spec = self.spec
        rows, row_packing = hidden, packing
        if first_only:
            rows, row_packing = packing.first_tokens(hidden), packing.of_first_tokens()
        attention = Attention(spec.heads, spec.attention_dropout, spec.attention_kernel)
        attend = attention.from_first_tokens if first_only else attention.within_texts
        projected = self.query(rows), self.key(hidden), self.value(hidden)
        context = attend(*projected, packing, bias, dropout_key.fold(0))

        by_token = dropout_key.fold(1).by_token(row_packing)
        rows += by_token.fold(0).dropout(self.output(context), spec.dropout)
        rows = self.attention_norm(rows)
        update = self.down(ACTIVATIONS[spec.activation](self.up(rows)))
        rows = self.mlp_norm(rows + by_token.fold(1).dropout(update, spec.dropout))
        return packing.to_tokens(rows[:, None]) if first_only else rows


class Transformer(Encoder):
    def __init__(self, spec: Spec, rngs: nnx.Rngs):
        self.spec = spec
        self.depth = spec.depth
        self.width = spec.width * len(spec.readout.poolings)
        self.word_table = table(spec.vocabulary, spec.width, rngs)
        self.position_table = table(spec.positions, spec.width, rngs)
        self.segment_table = nnx.data(
            table(spec.segments, spec.width, rngs) if spec.segments else None
        )
        self.relative_table = (
            table(spec.relative_buckets, spec.heads, rngs) if spec.relative_buckets else None
        )
        self.embedding_norm = layer_norm(spec, rngs)
        self.blocks = nnx.List([Block(spec, rngs) for _ in range(spec.depth)])
        self.pooler = nnx.data(
            linear(spec, spec.width, spec.width, rngs) if spec.readout.pooler else None
        )

    def words(self, ids: jax.Array) -> jax.Array:
        return self.word_table(ids)

    def embed(self, words: jax.Array, texts: Texts, dropout_key: DropoutKey) -> jax.Array:
        spec, packing = self.spec, texts.packing
        # Only filler can lie past the table, and it must stay finite.
        positions = jnp.minimum(packing.positions + spec.first_position, spec.positions - 1)
        hidden = words + self.position_table(positions)
        if self.segment_table is not None:
            hidden += self.segment_table(texts.segments)
        if (mask_id := spec.readout.mask_id) is not None:
            hidden = packing.lead_with(hidden, (texts.ids == mask_id) & (texts.sentences == 0))
        return (
            dropout_key.fold(0).by_token(packing).dropout(self.embedding_norm(hidden), spec.dropout)
        )

    def layers(
        self, hidden: jax.Array, packing: Packing, dropout_key: DropoutKey, start: int, stop: int
    ) -> jax.Array:
        bias = self._attention_bias(packing.length)
        for index in range(start, stop):
            first_only = index == self.depth - 1 and self.spec.readout.reads_first_token_only
            hidden = self.blocks[index](
                hidden, packing, bias, dropout_key.fold(index + 1), first_only
            )
        return hidden

    def read(self, hidden: jax.Array, packing: Packing) -> jax.Array:
        vectors = self.spec.readout.pool(hidden, packing)
        if self.pooler is None:
            return vectors
        return jnp.tanh(self.pooler(vectors).astype(jnp.float32))

    def _attention_bias(self, length: int) -> jax.Array | None:
        """Returns what is added to [heads, queries, keys] scores in every layer."""
        if self.relative_table is None:
            return None
        buckets = _relative_buckets(length, self.spec.relative_buckets)
        return self.relative_table(jnp.asarray(buckets)).transpose(2, 0, 1)


def _relative_buckets(length: int, count: int, far: int = 128) -> np.ndarray:
    """MPNet's [queries, keys] buckets: exact when near, logarithmic out to `far`, by side."""
    offsets = np.arange(length) - np.arange(length)[:, None]
    side, near = count // 2, count // 4
    distances = np.abs(offsets)
    spread = np.log2(np.maximum(distances, near) / near) / np.log2(far / near) * (side - near)
    buckets = np.where(distances < near, distances, np.minimum(near + spread.astype(int), side - 1))
    return buckets + side * (offsets > 0)
