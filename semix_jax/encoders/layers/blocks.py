"""A transformer's blocks: the sizes that describe them, what they all share, and BERT's."""

import abc
import dataclasses
import functools
import math
from collections.abc import Callable
from typing import NamedTuple

import jax
import jax.numpy as jnp
from flax import nnx

from semix_jax.data.tokenization.packing import Packing
from semix_jax.encoders.layers import half_precision
from semix_jax.encoders.layers.attention import Attention, Kernel
from semix_jax.encoders.layers.dropout import DropoutKey
from semix_jax.encoders.readouts.readout import Readout

ACTIVATIONS: dict[str, Callable[[jax.Array], jax.Array]] = {
    "gelu": lambda x: 0.5 * x * (1 + jax.lax.erf(x / math.sqrt(2))),  # jax.nn's is the tanh form.
    "gelu_new": jax.nn.gelu,
    "gelu_pytorch_tanh": jax.nn.gelu,
    "relu": jax.nn.relu,
    "silu": jax.nn.silu,
}
INIT = nnx.initializers.normal(0.02)


@dataclasses.dataclass(frozen=True)
class Spec:
    """The sizes and options by which transformers differ. Subclass it for a block's own."""

    vocabulary: int
    width: int
    depth: int
    heads: int
    mlp_width: int
    positions: int  # The most tokens in a text, plus `first_position`.
    activation: str
    dropout: float
    attention_dropout: float
    epsilon: float = 1e-12
    segments: int = 0
    first_position: int = 0
    relative_buckets: int = 0
    position_embeddings: bool = True  # Whether a learned vector is added for each position.
    norm_bias: bool = True
    head_bias: bool = True  # In the dense layer of the masked-language-model head.
    head_activation: str | None = None  # That head's, if it has its own.
    block: type["Block"] = dataclasses.field(default_factory=lambda: PostNormBlock)
    readout: Readout = dataclasses.field(default_factory=Readout)
    matmul_dtype: str = "float32"  # Weights, norms and the softmax stay in float32.
    float32_states: bool = False  # Between the dense layers too, which is quicker on a CPU.
    attention_kernel: Kernel | None = None
    rematerialize: bool = False  # Compute each block again for its gradient, to save memory.

    @property
    def precision(self) -> str | None:
        """By default JAX multiplies float32 matrices in TF32 on a GPU and bfloat16 on a TPU."""
        return "highest" if self.matmul_dtype == "float32" else None


def linear(spec: Spec, inputs: int, outputs: int, rngs: nnx.Rngs, bias: bool = True) -> nnx.Linear:
    return nnx.Linear(
        inputs,
        outputs,
        use_bias=bias,
        dtype="float32" if spec.float32_states else spec.matmul_dtype,
        precision=spec.precision,
        kernel_init=INIT,
        dot_general=(
            half_precision.dot_general if spec.matmul_dtype == "bfloat16" else jax.lax.dot_general
        ),
        rngs=rngs,
    )


def layer_norm(spec: Spec, rngs: nnx.Rngs) -> nnx.LayerNorm:
    return nnx.LayerNorm(
        spec.width,
        epsilon=spec.epsilon,
        use_bias=spec.norm_bias,
        use_fast_variance=False,
        dtype=jnp.float32,
        rngs=rngs,
    )


class Tokens(NamedTuple):
    states: jax.Array  # [tokens, width]
    positions: jax.Array  # [tokens] each one's index within its text.


class Block(nnx.Module):
    """One layer of a transformer. An architecture subclasses it, and names that in its `Spec`.

    The subclass creates its modules and writes `forward`. This class deals with packing,
    compilation and rematerialisation.
    """

    def __init__(self, spec: Spec, index: int, rngs: nnx.Rngs):
        self.spec = spec

    @abc.abstractmethod
    def forward(
        self, targets: Tokens, sources: Tokens, attend: Callable[..., jax.Array], key: DropoutKey
    ) -> jax.Array:
        """Returns the new states of `targets`.

        Args:
            targets: the tokens that give the queries: all of them, or each text's first.
            sources: all the tokens, which give the keys and values.
            attend: multi-head attention within each text, on projected queries, keys and values.
                With a `window`, a token sees only so many others each way.
            key: a dropout seed for each target.
        """

    # The inner jit traces one block for the whole stack.
    @functools.partial(jax.jit, static_argnames="first_only")
    def __call__(
        self,
        hidden: jax.Array,
        packing: Packing,
        bias: jax.Array | None,
        key: DropoutKey,
        first_only: bool,
    ) -> jax.Array:
        """With `first_only`, computes each text's first token and leaves the rest zero."""
        run = functools.partial(Block._run, first_only=first_only)
        arguments = self, hidden, packing, bias, key
        return jax.checkpoint(run)(*arguments) if self.spec.rematerialize else run(*arguments)

    def _run(
        self,
        hidden: jax.Array,
        packing: Packing,
        bias: jax.Array | None,
        key: DropoutKey,
        first_only: bool,
    ) -> jax.Array:
        spec, key = self.spec, key.stored()
        attention = Attention(
            spec.heads, spec.attention_dropout, spec.attention_kernel, spec.precision
        )
        states, kept, attend = hidden, packing, attention.within_texts
        if first_only:
            states, kept = packing.first_tokens(hidden), packing.of_first_tokens()
            attend = attention.from_first_tokens
        states = self.forward(
            Tokens(states, kept.positions),
            Tokens(hidden, packing.positions),
            functools.partial(attend, packing=packing, bias=bias, dropout_key=key.fold(0)),
            key.fold(1).by_token(kept),
        )
        return packing.to_tokens(states[:, None]) if first_only else states


class PostNormBlock(Block):
    """BERT's block: attention, then an MLP, each followed by a residual sum and a layer norm."""

    def __init__(self, spec: Spec, index: int, rngs: nnx.Rngs):
        super().__init__(spec, index, rngs)
        self.query, self.key, self.value, self.output = (
            linear(spec, spec.width, spec.width, rngs) for _ in range(4)
        )
        self.attention_norm = layer_norm(spec, rngs)
        self.up = linear(spec, spec.width, spec.mlp_width, rngs)
        self.down = linear(spec, spec.mlp_width, spec.width, rngs)
        self.mlp_norm = layer_norm(spec, rngs)

    def forward(
        self, targets: Tokens, sources: Tokens, attend: Callable[..., jax.Array], key: DropoutKey
    ) -> jax.Array:
        states, rate = targets.states, self.spec.dropout
        context = attend(self.query(states), self.key(sources.states), self.value(sources.states))
        states = self.attention_norm(states + key.fold(0).dropout(self.output(context), rate))
        update = self.down(ACTIVATIONS[self.spec.activation](self.up(states)))
        return self.mlp_norm(states + key.fold(1).dropout(update, rate))
