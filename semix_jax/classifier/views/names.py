"""The direction in which each class's name points, among a view's vectors."""

from collections.abc import Sequence

import jax
import jax.numpy as jnp
import numpy as np

from semix_jax.classifier.stats.heads import unit
from semix_jax.classifier.views.reader import Reader
from semix_jax.data.class_names import Names
from semix_jax.encoders.checkpoints.pretrained import Pretrained
from semix_jax.encoders.transformers import masked_lm

_SLOPE_ROWS = 64  # Over which the slope of a name's logit is averaged.


def directions(
    names: Names, pretrained: Pretrained, reader: Reader, vectors: np.ndarray
) -> np.ndarray:
    """Takes the training rows' vectors. Returns [classes, width], or zeros if names are no use."""
    if pretrained.spec.readout.mask_id is None:
        if names.texts:
            return unit(reader(names.texts)[:, 0])
    elif names.words:
        table = reader.encoder.tensors[reader.encoder.word_table]
        return at_mask(pretrained, table, names.words, vectors[:, 0])
    return np.zeros((names.classes, reader.encoder.width))


def at_mask(
    pretrained: Pretrained, table: np.ndarray, words: Sequence[str], states: np.ndarray
) -> np.ndarray:
    """Returns [classes, width] directions in which a mask's state makes each name likelier.

    They are the mean gradients of the language model's logits, so a linear head can hold them.
    """
    spaced = [f" {word}" for word in words]
    encodings = pretrained.tokenizer.encode_batch(spaced, add_special_tokens=False)
    vectors = np.stack([table[encoding.ids].mean(axis=0) for encoding in encodings])
    sample = states[np.linspace(0, len(states) - 1, _SLOPE_ROWS).astype(int)]
    return np.asarray(_slopes(masked_lm.load_head(pretrained), vectors, sample), float)


@jax.jit
def _slopes(head: masked_lm.Head, words: jax.Array, states: jax.Array) -> jax.Array:
    def logits(shift: jax.Array) -> jax.Array:
        return jnp.matmul(words, head(states + shift).mean(axis=0), precision="highest")

    return jax.jacrev(logits)(jnp.zeros(states.shape[1]))
