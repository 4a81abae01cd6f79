import jax
import numpy as np
from flax import nnx

from semix_jax.classifier.views import names
from semix_jax.data.tokenization.tokens import tokenize
from semix_jax.data.tokenization.windows import are_cut
from semix_jax.encoders.checkpoints import pretrained
from semix_jax.encoders.layers.dropout import NO_DROPOUT
from semix_jax.encoders.readouts import readers
from semix_jax.encoders.transformers import masked_lm
from tests.support import tiny


def spelt(loaded, *text):
    (tokens,) = tokenize(loaded.tokenizer, [text])
    return " ".join(map(loaded.tokenizer.id_to_token, tokens["id"]))


def test_the_template_outlasts_truncation_and_a_users_mask_is_text(tiny_bert):
    loaded = readers.cloze(pretrained.load(tiny_bert, 8))
    assert spelt(loaded, "my order is late") == "[CLS] my order it was [MASK] . [SEP]"
    assert spelt(loaded, "my order", "late") == "[CLS] my order ? [MASK] , late [SEP]"
    assert spelt(loaded, "[MASK]").count("[MASK]") == 1
    assert are_cut(loaded.tokenizer, [("my order",), ("my order is",)]) == [False, True]


def test_the_state_at_the_mask_and_its_slopes_are_the_language_models(tiny_bert):
    plain = pretrained.load(tiny_bert, 64)
    loaded = readers.cloze(plain)
    tokens = tiny.corpus(loaded.tokenizer, rows=5, pairs=True).tokens
    texts, slots = tiny.pack(tokens, shards=2)
    model = tiny.model(loaded.backbone())
    states = model.vectors(model.embed(texts, NO_DROPOUT), texts.packing, NO_DROPOUT, 0)[slots]

    whole = masked_lm.MaskedLanguageModel(plain, nnx.Rngs(0))
    masks = texts.packing.starts[slots] + [list(t["id"]).index(loaded.mask_id) for t in tokens]
    table = whole.encoder.word_table.embedding[...]

    def logits(states):
        return whole.head(states) @ table.T + whole.head.output.bias[...]

    np.testing.assert_allclose(logits(states), whole(texts, NO_DROPOUT)[masks], atol=1e-4)
    step = 1e-2 * np.eye(tiny.WIDTH)
    rises = (logits(states[0] + step) - logits(states[0] - step)) / 2e-2
    expected = rises[:, [tiny.VOCABULARY.index(word) for word in ("order", "late")]].T
    found = names.at_mask(
        loaded,
        np.asarray(whole.encoder.word_table.embedding[...]),
        ["order", "late"],
        np.asarray(states[:1]),
    )
    np.testing.assert_allclose(found, expected, atol=2e-3)


def test_the_language_models_head_computes_in_float32(tiny_bert):
    loaded = pretrained.load(tiny_bert, 64)
    texts, _ = tiny.pack(tiny.corpus(loaded.tokenizer).tokens)
    model = masked_lm.MaskedLanguageModel(loaded, nnx.Rngs(0))
    text = jax.jit(lambda model: model(texts, NO_DROPOUT)).lower(model).as_text()
    assert text.count("stablehlo.dot_general") == text.count("[HIGHEST, HIGHEST]") > 0


def test_a_model_is_read_where_it_was_trained(tiny_bert, tmp_path):
    judge = tiny.write_bert(tmp_path, architectures=["BertForSequenceClassification"])
    for name, pooling in ((tiny_bert, "mean"), (judge, "cls")):
        readout = readers.pooled(pretrained.load(name, 64)).spec.readout
        assert (readout.poolings, readout.pooler) == ((pooling,), False)
