import collections

import numpy as np
import pytest

from semix_jax.augment import eda
from semix_jax.augment.wordnet import WordNet
from semix_jax.errors import UsageError

WORDS = [f"w{index}" for index in range(20)]


def test_missing_wordnet_gives_the_command(tmp_path):
    with pytest.raises(UsageError, match="apt-get install wordnet-base"):
        WordNet(str(tmp_path))


def test_swap_moves_at_most_two_pairs_of_twenty_words():
    swapped = eda.swap(WORDS, np.random.default_rng(0))
    assert sorted(swapped) == sorted(WORDS)
    assert 2 <= sum(a != b for a, b in zip(swapped, WORDS, strict=True)) <= 4


def test_delete_drops_a_tenth_and_never_everything():
    rng = np.random.default_rng(0)
    assert np.mean([len(eda.delete(WORDS, rng)) for _ in range(500)]) == pytest.approx(18, abs=0.2)
    assert all(eda.delete(["only"], rng) == ["only"] for _ in range(100))


@pytest.mark.full
@pytest.mark.parametrize(
    ("word", "synonym"),
    [("car", "automobile"), ("Cars", "railway car"), ("geese", "goof"), ("abounding", "galore")],
)
def test_wordnet_knows_inflected_words(word, synonym):
    synonyms = WordNet(None).synonyms(word)
    assert synonym in synonyms
    assert not {"car", "goose", word} & set(synonyms)


@pytest.mark.full
def test_replace_and_insert_use_synonyms_of_content_words():
    wordnet, rng = WordNet(None), np.random.default_rng(0)
    augmenter, words = eda.EDA(wordnet, 9), ["in", "a", "Sofa,", "a", "sofa"]
    *start, first, _, second = augmenter.replace(words, rng)
    assert (start, first) == (["in", "a"], f"{second},")
    assert second in wordnet.synonyms("sofa") == ["couch", "lounge"]
    added = collections.Counter(augmenter.insert(words, rng)) - collections.Counter(words)
    assert list(added.elements()) in (["couch"], ["lounge"])
    assert len(augmenter.variants(["a sofa"], np.zeros(1), rng)[0]) == 9
