"""Easy data augmentation (Wei and Zou 2019)."""

import string
from collections.abc import Sequence

import numpy as np

from semix_jax.augment.base import Augmenter
from semix_jax.augment.wordnet import WordNet

_RATE = 0.1
_INSERTION_DRAWS = 10
# These get no synonyms. WordNet reads many as abbreviations: "in" as inch, "us" as America.
_STOP_WORDS = frozenset(
    """
    i me my mine myself we us our ours ourselves you your yours yourself yourselves he him his
    himself she her hers herself it its itself they them their theirs themselves
    a an the this that these those each any all both some such other own same few more most
    what which who whom whose when where why how here there then now once again
    am is are was were be been being have has had having do does did doing
    can could will would shall should may might must
    and but or nor if as because while until than so too very just only no not
    about above after against at before below between by down during for from in into of off on
    out over through to under up with s t d m ll re ve n't
    """.split()  # noqa: SIM905 - easier to read by kind
)


class EDA(Augmenter):
    """Each copy replaces, inserts, swaps or deletes about a tenth of the words."""

    def __init__(self, wordnet: WordNet, count: int):
        self._wordnet, self._count = wordnet, count
        self.identity = f"eda {wordnet.folder.resolve()} {count}"

    def variants(
        self, sentences: Sequence[str], labels: np.ndarray, rng: np.random.Generator
    ) -> list[list[str]]:
        operations = (self.replace, self.insert, swap, delete)
        rounds = self._count // len(operations) + 1
        return [
            [
                " ".join(operations[draw % len(operations)](sentence.split(), rng))
                for draw in rng.permutation(rounds * len(operations))[: self._count]
            ]
            for sentence in sentences
        ]

    def replace(self, words: list[str], rng: np.random.Generator) -> list[str]:
        """Replaces every occurrence of some words by one synonym each."""
        known = sorted({_bare(word).lower() for word in words if self._synonyms(word)})
        chosen = {
            known[index]: str(rng.choice(self._synonyms(known[index])))
            for index in rng.permutation(len(known))[: _changes(words)]
        }
        return [
            word.replace(_bare(word), chosen.get(_bare(word).lower(), _bare(word)), 1)
            for word in words
        ]

    def insert(self, words: list[str], rng: np.random.Generator) -> list[str]:
        """Inserts synonyms of random words at random positions."""
        result = list(words)
        for _ in range(_changes(words) if words else 0):
            draws = (words[index] for index in rng.integers(len(words), size=_INSERTION_DRAWS))
            if synonyms := next(filter(None, map(self._synonyms, draws)), None):
                result.insert(rng.integers(len(result) + 1), str(rng.choice(synonyms)))
        return result

    def _synonyms(self, word: str) -> list[str]:
        bare = _bare(word).lower()
        return [] if bare in _STOP_WORDS else self._wordnet.synonyms(bare)


def swap(words: list[str], rng: np.random.Generator) -> list[str]:
    result = list(words)
    for _ in range(_changes(words) if len(words) > 1 else 0):
        first, second = rng.choice(len(words), 2, replace=False)
        result[first], result[second] = result[second], result[first]
    return result


def delete(words: list[str], rng: np.random.Generator) -> list[str]:
    kept = [word for word in words if rng.random() >= _RATE]
    return kept if kept or not words else [words[rng.integers(len(words))]]


def _changes(words: list[str]) -> int:
    return max(int(_RATE * len(words)), 1)


def _bare(word: str) -> str:
    return word.strip(string.punctuation)
