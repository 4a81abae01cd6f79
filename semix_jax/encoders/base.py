"""What every encoder offers, and the classifier on top of one."""

import abc
from collections.abc import Callable
from typing import NamedTuple, Self

import jax
import jax.numpy as jnp
import numpy as np
import tokenizers
from flax import nnx

from semix_jax.data.tokenization.packing import Packing, Texts
from semix_jax.encoders.layers.dropout import DropoutKey

_HEAD_INIT = nnx.initializers.normal(0.02)


class Encoder(nnx.Module):
    """A text encoder that can be stopped, and mixed, between any two of its steps.

    Hidden states are packed: [tokens, channels]. Each method takes the pass's scalar key.
    """

    depth: int  # The number of layers.
    width: int  # The size of a sentence vector.

    @property
    def has_dropout(self) -> bool:
        return True

    @abc.abstractmethod
    def words(self, ids: jax.Array) -> jax.Array:
        """Looks up word vectors."""

    def embed(self, words: jax.Array, texts: Texts, key: DropoutKey) -> jax.Array:
        """Turns word vectors into the first layer's input."""
        return words

    def layers(
        self, hidden: jax.Array, packing: Packing, key: DropoutKey, start: int, stop: int
    ) -> jax.Array:
        """Runs the layers in `range(start, stop)`.

        After the last layer, tokens that `read` ignores may be left as zeros.
        """
        return hidden

    @abc.abstractmethod
    def read(self, hidden: jax.Array, packing: Packing) -> jax.Array:
        """Turns the last layer's output into [texts, width] sentence vectors."""


class Backbone(NamedTuple):
    """An encoder that has been checked, but whose weights are not yet in memory."""

    tokenizer: tokenizers.Tokenizer
    depth: int
    dropout: float  # Its customary rate on the sentence vector.
    build: Callable[[nnx.Rngs], Encoder]
    revision: str | None = None  # The commit, for a model from the Hub.


class Model(nnx.Module):
    """An encoder with a linear classifier on its sentence vector."""

    def __init__(
        self,
        encoder: Encoder,
        classes: int,
        dropout: float,
        rngs: nnx.Rngs,
        head_init: Callable[..., jax.Array] = _HEAD_INIT,
    ):
        self.encoder = encoder
        self.dropout = dropout
        self.head = nnx.Linear(
            encoder.width, classes, kernel_init=head_init, precision="highest", rngs=rngs
        )

    @classmethod
    def with_head(cls, encoder: Encoder, kernel: np.ndarray, bias: np.ndarray) -> Self:
        model = cls(encoder, len(bias), 0.0, nnx.Rngs(0), lambda *_: jnp.array(kernel, jnp.float32))
        model.head.bias = nnx.Param(jnp.array(bias, jnp.float32))
        return model

    @property
    def has_dropout(self) -> bool:
        return bool(self.dropout) or self.encoder.has_dropout

    def head_weights(self) -> tuple[np.ndarray, np.ndarray]:
        """Returns the kernel and the bias, on the host."""
        assert self.head.bias is not None
        return np.asarray(self.head.kernel[...]), np.asarray(self.head.bias[...])

    def __call__(self, texts: Texts, key: DropoutKey) -> jax.Array:
        return self.finish(self.embed(texts, key), texts.packing, key, start=0)

    def embed(self, texts: Texts, key: DropoutKey) -> jax.Array:
        return self.encoder.embed(self.encoder.words(texts.ids), texts, key)

    def vectors(
        self, hidden: jax.Array, packing: Packing, key: DropoutKey, start: int
    ) -> jax.Array:
        """Returns sentence vectors, given the input of layer `start`."""
        hidden = self.encoder.layers(hidden, packing, key, start, self.encoder.depth)
        return self.encoder.read(hidden, packing)

    def classify(self, vectors: jax.Array, packing: Packing, key: DropoutKey) -> jax.Array:
        """Returns logits, given sentence vectors."""
        return self.head(
            key.fold(self.encoder.depth + 1).by_text(packing).dropout(vectors, self.dropout)
        )

    def finish(self, hidden: jax.Array, packing: Packing, key: DropoutKey, start: int) -> jax.Array:
        """Returns logits, given the input of layer `start`."""
        return self.classify(self.vectors(hidden, packing, key, start), packing, key)
