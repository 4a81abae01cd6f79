import jax
import jax.numpy as jnp
import numpy as np
import pytest
from flax import nnx

from semix_jax.data.tokenization.tokens import tokenize
from semix_jax.encoders.word_level import words
from semix_jax.encoders.word_level.cnn import CNN
from semix_jax.encoders.word_level.lstm import LSTM
from semix_jax.errors import UsageError
from tests.support import tiny

SENTENCES = ["Who wrote it ?", "it", "", "Who didn't write the Iliad, and why not?"]


def build(encoder, vectors=None):
    options = words.WordOptions(vectors, 6, frozen=False, lowercase=False)
    backbone = words.backbone(encoder, SENTENCES, options, 64)
    return backbone.build(nnx.Rngs(0)), backbone.tokenizer


def read_and_split(encoder_class):
    encoder, tokenizer = build(encoder_class)
    encoder = jax.tree.map(lambda leaf: leaf + 0.05, encoder)  # So that biases count.
    tokens = tokenize(tokenizer, [(sentence,) for sentence in SENTENCES])
    texts, slots = tiny.pack(tokens)
    vectors = encoder.read(encoder.words(texts.ids), texts.packing)[slots]
    return encoder, vectors, [np.asarray(encoder.table[...])[text["id"]] for text in tokens]


def test_words_clitics_and_marks_are_tokens():
    tokenizer = words.word_tokenizer(["It's Bob's café, isn't it?"], lowercase=True)
    assert " ".join(tokenizer.encode("It's CAFÉ, isn't", "new?").tokens) == (
        "it 's café , is n't [SEP] [UNK] ?"
    )


def test_the_cnn_is_a_convolution_over_zero_padded_text():
    encoder, vectors, texts = read_and_split(CNN)
    for vector, text in zip(vectors, texts, strict=True):
        padded = np.pad(text, ((4, 16 - len(text)), (0, 0)))[None]
        maps = [
            jax.lax.conv_general_dilated(
                padded, f.kernel[...], (1,), "VALID", dimension_numbers=("NWC", "WIO", "NWC")
            )
            + f.bias[...]
            for f in encoder.filters
        ]
        expected = np.concatenate([jax.nn.relu(each[0]).max(axis=0) for each in maps])
        np.testing.assert_allclose(vector, expected, atol=1e-5)
    assert vectors.shape[1] == 300


def test_the_lstm_matches_flaxs_cell_at_the_last_word():
    encoder, vectors, texts = read_and_split(LSTM)
    cell = nnx.OptimizedLSTMCell(6, 100, rngs=nnx.Rngs(0))
    cell.dense_i.kernel[...] = encoder.from_word.kernel[...]
    cell.dense_h.kernel[...] = encoder.from_state.kernel[...]
    cell.dense_h.bias[...] = encoder.from_word.bias[...]
    for vector, text in zip(vectors, texts, strict=True):
        carry = (jnp.zeros(100), jnp.zeros(100))
        for word in text:
            carry, _ = cell(carry, word)
        np.testing.assert_allclose(vector, carry[1], atol=1e-5)


@pytest.mark.parametrize("header", ["", "4 2\n"])
def test_vectors_come_from_the_file_and_the_rest_are_random(tmp_path, header):
    lines = "who 1 2\r\nit is 9 9\nwho\u00a0 7 7\n\nit -3 4e-1 \n"
    (path := tmp_path / "glove.txt").write_text(header + lines, "utf-8")
    encoder, tokenizer = build(CNN, str(path))
    who, it, iliad = encoder.words(jnp.array(tokenizer.encode("Who it Iliad").ids))
    np.testing.assert_allclose([who, it], [[1, 2], [-3, 0.4]])
    assert 0 < np.abs(iliad).max() <= 0.25


@pytest.mark.parametrize(
    ("content", "message"),
    [("who 1 2\nit 3\n", "line 2"), ("who 1 x", "Cannot read"), ("zzz 1 2", "none of")],
)
def test_bad_vector_files_are_refused(tmp_path, content, message):
    (path := tmp_path / "glove.txt").write_text(content)
    with pytest.raises(UsageError, match=message):
        build(CNN, str(path))
