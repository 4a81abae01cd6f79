"""Which texts are not in English."""

import functools
from collections.abc import Sequence

import numpy as np
from py3langid import langid

from semix_jax.data.labels import Text

_SAMPLE, _CHARACTERS = 1000, 1000
# A short English text often fits a related language a little better, but seldom ten times.
_ODDS = 10


def foreign_share(texts: Sequence[Text]) -> float:
    """Estimates the share of the texts with words in which some side is not English."""
    worded = [text for text in texts if any(any(map(str.isalpha, side)) for side in text)]
    rows = np.linspace(0, len(worded) - 1, min(len(worded), _SAMPLE)).astype(int)
    found = [[side[:_CHARACTERS] for side in worded[row] if _is_foreign(side)] for row in rows]
    # Short English texts that pass for foreign one by one do not when they are read together.
    if not _is_foreign(" ".join(side[:50] for sides in found for side in sides)):
        return 0.0
    return float(np.mean(list(map(bool, found))))


def _is_foreign(text: str) -> bool:
    if not any(map(str.isalpha, text := text[:_CHARACTERS].lower())):
        return False
    ranking = _identifier().rank(text)
    return ranking[0][1] > _ODDS * dict(ranking)["en"]


@functools.cache
def _identifier() -> langid.LanguageIdentifier:
    return langid.LanguageIdentifier.from_model_file(langid.MODEL_FILE, norm_probs=True)
