import numpy as np
import pytest

from semix_jax.data import arrays
from semix_jax.data.tokenization.passages import Passages
from semix_jax.encoders.checkpoints import pretrained
from tests.support import tiny


@pytest.fixture(scope="module")
def tokenizer(tiny_bert):
    return pretrained.load(tiny_bert, 8).tokenizer


def spelt(tokenizer, *texts, parts=("whole",)):
    passages = Passages.of(tokenizer, texts, parts)
    return passages, [tokenizer.decode(each["id"]) for each in passages.tokens]


def test_windows_cover_a_text_and_count_by_their_tokens(tokenizer):
    passages, words = spelt(tokenizer, ("my order is late and my card is",), ("",), ("late",))
    assert words == ["my order is late and my", "card is", "", "late"]
    pooled = passages.pool(np.array([[4.0], [8], [1], [2]], np.float32))
    np.testing.assert_allclose(pooled[:, 0, 0], [(6 * 4 + 2 * 8) / 8, 1, 2])


def test_a_pairs_short_side_stands_beside_each_window_of_the_long_one(tokenizer):
    long = "my order is late and my card is my card"
    assert spelt(tokenizer, ("parcel", long))[1] == [
        "parcel my order is late",
        "parcel and my card is",
        "parcel my card",
    ]
    assert len(spelt(tokenizer, (long * 99, long * 99))[1]) == 1


@pytest.mark.parametrize(
    ("text", "opening", "ending"),
    [
        ("My order is late. It is. Where is my card? My.", "my order is late.", "card? my."),
        ("my order is late\nit is\nmy parcel is late", "my order is late", "my parcel is late"),
        ("my card", "my card", "my card"),
    ],
)
def test_the_first_and_the_last_sentence(tiny_bert, text, opening, ending):
    tokenizer = pretrained.load(tiny_bert, 64).tokenizer
    *_, first, last = spelt(tokenizer, (text,), parts=("whole", "opening", "ending"))[1]
    assert first == opening and last.endswith(ending) and "it is" not in last


def test_nothing_of_a_text_at_the_limit_is_lost(tiny_bert):
    (text,) = arrays.as_texts([f"{tiny.VOCABULARY[-1]:<10}" * 100_000])
    passages = Passages.of(pretrained.load(tiny_bert, 64).tokenizer, [text], ["whole"])
    assert sum(np.count_nonzero(each["sentence"]) for each in passages.tokens) == 100_000
    with pytest.raises(ValueError, match="row 1 has 1,000,001 characters"):
        arrays.as_texts(["a" * 1_000_001])
