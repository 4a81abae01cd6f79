"""What an augmenter offers, and how its sentences become cached copies of examples."""

import abc
import hashlib
import json
from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
from ml_collections import ConfigDict

from semix_jax import __version__
from semix_jax.data.examples import Examples
from semix_jax.data.labels import Text
from semix_jax.runtime import atomic, cache
from semix_jax.runtime.seeding import generator


class Copy(NamedTuple):
    source: int  # The row that it was made from.
    text: Text


class Augmenter(abc.ABC):
    """Building one checks that its outside parts are there; they load when first used."""

    identity: str  # Differs whenever its output could.
    makes_copies = True

    @classmethod
    def from_config(cls, config: ConfigDict) -> Self:
        """Builds an augmenter of the user's own, which overrides this to read fields."""
        return cls()

    @abc.abstractmethod
    def variants(
        self, sentences: Sequence[str], labels: np.ndarray, rng: np.random.Generator
    ) -> list[list[str]]:
        """Rewrites each sentence, the same number of times for all."""

    def copies(self, examples: Examples, seed: int) -> list[Copy]:
        """Rewrites both sentences of a pair. Empty, unchanged and repeated copies are dropped."""
        inputs = [__version__, self.identity, seed, examples.texts, examples.strata.tolist()]
        key = hashlib.sha256(json.dumps(inputs).encode()).hexdigest()
        path = cache.folder("augmented") / f"{key}.json"
        if not path.is_file():
            atomic.write_json(path, self._make_copies(examples, generator(seed, "augment")))
        return [Copy(source, tuple(text)) for source, text in json.loads(path.read_bytes())]

    def _make_copies(self, examples: Examples, rng: np.random.Generator) -> list[Copy]:
        size = len(examples.texts[0])
        sentences = [sentence for text in examples.texts for sentence in text]
        variants = self.variants(sentences, np.repeat(examples.strata, size), rng)
        copies = []
        for row, text in enumerate(examples.texts):
            seen = {_spaced(text)}
            for copy in zip(*variants[row * size : (row + 1) * size], strict=True):
                if all(spaced := _spaced(copy)) and spaced not in seen:
                    seen.add(spaced)
                    copies.append(Copy(row, copy))
        return copies


class NoAugmenting(Augmenter):
    makes_copies = False

    def variants(
        self, sentences: Sequence[str], labels: np.ndarray, rng: np.random.Generator
    ) -> list[list[str]]:
        return [[] for _ in sentences]

    def copies(self, examples: Examples, seed: int) -> list[Copy]:
        return self._make_copies(examples, generator(seed))  # Not worth a file in the cache.


def _spaced(text: Text) -> Text:
    return tuple(" ".join(sentence.split()) for sentence in text)
