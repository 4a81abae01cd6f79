"""BERT on a padded batch, with no short cuts, to check the packed one against."""

import jax
import jax.numpy as jnp
import numpy as np


def pad(tokens, length=64):
    """Returns ids, segments and the mask."""
    ids, segments, mask = np.zeros((3, len(tokens), length), np.int32)
    for row, text in enumerate(tokens):
        ids[row, : len(text)], segments[row, : len(text)] = text["id"], text["segment"]
        mask[row, : len(text)] = 1
    return ids, segments, mask.astype(bool)


def embed(encoder, words, segments):
    positions = encoder.position_table(jnp.arange(words.shape[1]))
    return encoder.embedding_norm(words + positions + encoder.segment_table(segments))


def layers(encoder, hidden, mask, start=0, stop=None):
    for block in list(encoder.blocks)[start:stop]:
        heads = (*hidden.shape[:2], encoder.spec.heads, -1)
        qkv = (dense(hidden).reshape(heads) for dense in (block.query, block.key, block.value))
        context = jax.nn.dot_product_attention(*qkv, mask=mask[:, None, None])
        hidden = block.attention_norm(hidden + block.output(context.reshape(hidden.shape)))
        inner = jax.nn.gelu(block.up(hidden), approximate=False)
        hidden = block.mlp_norm(hidden + block.down(inner))
    return hidden


def vectors(encoder, hidden, mask, start=0):
    return jnp.tanh(encoder.pooler(layers(encoder, hidden, mask, start)[:, 0]))


def logits(model, tokens):
    return _logits(model, *pad(tokens))


@jax.jit
def _logits(model, ids, segments, mask):
    hidden = embed(model.encoder, model.encoder.word_table(ids), segments)
    return model.head(vectors(model.encoder, hidden, mask))
