import numpy as np
import pytest

from semix_jax.data.syntax.trees import Parse, Subtree
from semix_jax.encoders.word_level.words import word_tokenizer
from semix_jax.mixers.treemix import TreeMix


def sentence(letter, words, *sizes):
    """Words a0 a1 ..., with a subtree of each size starting at the second word."""
    text = " ".join(f"{letter}{index % 10}" for index in range(words))
    stops = tuple(range(2, 3 * words, 3))
    return text, Parse(stops, tuple(Subtree(3, 3 * size + 2, size) for size in sizes))


def graft(anchor, partner, max_length=64):
    tokenizer = word_tokenizer([], lowercase=True)
    tokenizer.enable_truncation(max_length)
    mixer = TreeMix(dict([*anchor, *partner]), tokenizer)
    texts = (tuple(text for text, _ in side) for side in (anchor, partner))
    return mixer.graft(*texts, np.random.default_rng(0))


def test_one_sentence():
    # Subtrees of 1 and 4 words in 12 are outside the bounds.
    text, share = graft([sentence("a", 12, 1, 2, 4)], [sentence("b", 20, 3)])
    assert text == ("a0 b1 b2 b3 a3 a4 a5 a6 a7 a8 a9 a0 a1",)
    assert share == pytest.approx(10 / 13)


def test_a_pair_sums_its_counts():
    anchor = [sentence("a", 12, 2), sentence("c", 8, 1)]
    text, share = graft(anchor, [sentence("b", 20, 3), sentence("d", 10, 2)])
    assert text[1] == "c0 d1 d2 c2 c3 c4 c5 c6 c7"
    assert share == pytest.approx(17 / 22)


def test_words_past_the_length_limit_do_not_count():
    _, share = graft([sentence("a", 99, 2, 20)], [sentence("b", 99, 3, 20)], max_length=12)
    assert share == pytest.approx(10 / 13)


def test_the_bounds_are_strict_and_no_candidate_means_no_mixing():
    anchor = sentence("a", 12, 2)
    assert graft([anchor], [sentence("b", 10, 1, 3)]) == ((anchor[0],), 1.0)
