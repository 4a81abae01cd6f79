import jax
import jax.numpy as jnp
import numpy as np
import pytest

from semix_jax.mixers.ssmix import SSMix, saliency
from semix_jax.pairing.base import Pairs
from tests.support import plain, tiny


@pytest.fixture(scope="module")
def case(tiny_bert):
    backbone = tiny.backbone(tiny_bert)
    corpus = tiny.corpus(backbone.tokenizer, rows=2, pairs=True)
    pairs = Pairs.of(np.array([0]), np.array([1]), 0.5)
    inputs = tiny.inputs(corpus, SSMix(), pairs)
    return tiny.model(backbone), corpus, inputs


def test_saliency_is_the_size_of_the_gradient_at_the_embeddings(case):
    model, corpus, inputs = case
    ids, segments, mask = plain.pad(corpus.tokens, inputs.batch.texts.packing.length)

    def loss(hidden):
        logits = model.head(plain.vectors(model.encoder, hidden, mask))
        return -jax.nn.log_softmax(logits)[np.nonzero(corpus.targets)].mean()

    hidden = plain.embed(model.encoder, model.encoder.word_table(ids), segments)
    expected = jnp.sqrt(jnp.mean(jax.jit(jax.grad(loss))(hidden) ** 2, axis=-1))
    found = inputs.batch.texts.packing.to_texts(jax.jit(saliency)(model, inputs.batch))
    np.testing.assert_allclose(found, expected[inputs.rows], atol=1e-6)


def test_each_sentence_swaps_with_its_like_and_special_tokens_stay(case):
    _, corpus, inputs = case
    anchor, partner = corpus.tokens
    # Saliency rises along a text: its first tokens go, and the partner's last ones come.
    ids, shares = SSMix(ratio=0.25).swap(inputs.batch, 1.0 * inputs.batch.texts.packing.positions)
    expected, swapped = anchor["id"].copy(), 0
    for sentence in (1, 2):
        own = np.flatnonzero(anchor["sentence"] == sentence)
        size = len(own) // 4
        expected[own[:size]] = partner["id"][partner["sentence"] == sentence][-size:]
        swapped += size
    np.testing.assert_array_equal(ids[: len(anchor)], expected)
    np.testing.assert_allclose(shares[0], 1 - swapped / (len(anchor) - 3), atol=1e-6)
