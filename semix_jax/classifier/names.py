"""What the names of classes say of them."""

import re
from collections.abc import Sequence

import jax
import jax.numpy as jnp
import numpy as np

from semix_jax.data.labels import Label
from semix_jax.encoders import masked_lm
from semix_jax.encoders.pretrained import Pretrained

_SAMPLE = 64  # Rows over which a slope is averaged.


def as_words(classes: Sequence[Label]) -> list[str]:
    """Spells `card_arrival` as "card arrival". Returns none unless every name has a letter."""
    if not all(isinstance(name, str) and any(map(str.isalpha, name)) for name in classes):
        return []
    return [re.sub(r"[\s_-]+", " ", str(name)).strip().lower() for name in classes]


def word_vectors(pretrained: Pretrained, table: jax.Array, names: Sequence[str]) -> np.ndarray:
    """Returns the mean of each name's rows in a table of word vectors."""
    rows = np.asarray(table)
    spaced = [f" {name}" for name in names]
    encodings = pretrained.tokenizer.encode_batch(spaced, add_special_tokens=False)
    return np.stack([rows[encoding.ids].mean(axis=0) for encoding in encodings])


def slopes_at_mask(pretrained: Pretrained, words: np.ndarray, states: np.ndarray) -> np.ndarray:
    """Returns [classes, width] directions in which a mask's state makes each word likelier.

    They are the mean gradients of the language model's logits, so a linear head can hold them.
    """
    sample = states[np.linspace(0, len(states) - 1, _SAMPLE).astype(int)]
    return np.asarray(_slopes(masked_lm.load_head(pretrained), words, sample), float)


@jax.jit
def _slopes(head: masked_lm.Head, words: jax.Array, states: jax.Array) -> jax.Array:
    return jax.jacrev(lambda shift: words @ head(states + shift).mean(axis=0))(
        jnp.zeros(states.shape[1])
    )
