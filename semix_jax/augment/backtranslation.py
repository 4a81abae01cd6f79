"""Back-translation (Shleifer 2019): paraphrasing by translating into a pivot language and back."""

import re
from collections.abc import Sequence

import numpy as np

from semix_jax.augment.base import Augmenter
from semix_jax.augment.translator import Translator

_SENTENCE_END = re.compile(r"(?<=[a-z]{3}[.!?])\s+(?=[A-Z])")  # Not after "Mr." or "U.S."
_PLAUSIBLE_LENGTHS = (0.5, 2.0)


class BackTranslation(Augmenter):
    """Makes one copy of a text for each pivot language."""

    def __init__(self, translator: str, language: str, pivots: Sequence[str]):
        self._trips = [
            (Translator(translator, language, pivot), Translator(translator, pivot, language))
            for pivot in pivots
        ]
        self.identity = repr([leg.identity for trip in self._trips for leg in trip])

    def variants(
        self, sentences: Sequence[str], labels: np.ndarray, rng: np.random.Generator
    ) -> list[list[str]]:
        # Given several sentences at once, translation models tend to drop some.
        pieces = [_SENTENCE_END.split(sentence) for sentence in sentences]
        distinct = sorted({piece for group in pieces for piece in group if piece})
        trips = [
            dict(zip(distinct, map(_if_plausible, back(there(distinct)), distinct), strict=True))
            for there, back in self._trips
        ]
        return [
            [" ".join(trip[piece] for piece in group if piece) for trip in trips]
            for group in pieces
        ]


def _if_plausible(result: str, original: str) -> str:
    """Returns the original if the translation is implausibly short or long."""
    shortest, longest = _PLAUSIBLE_LENGTHS
    return result if shortest <= len(result) / len(original) <= longest else original
