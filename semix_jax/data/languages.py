"""Which texts are not in English."""

import functools
from collections.abc import Sequence
from importlib import resources
from typing import Any

import numpy as np

from semix_jax.data.labels import Text

FOREIGN_SHARE = 0.1  # From this share of texts in other languages, a set does not count as English.
_SAMPLE, _CHARACTERS = 500, 1000
# A short English text often fits another language a little better, but seldom ten times.
_ODDS = 10


def foreign_share(texts: Sequence[Text]) -> float:
    """Estimates the share of the texts with words in which some side is not English."""
    worded = [text for text in texts if any(any(map(str.isalpha, side)) for side in text)]
    rows = np.linspace(0, len(worded) - 1, min(len(worded), _SAMPLE)).astype(int)
    by_language: dict[str, list[tuple[int, str]]] = {}
    for row in rows:
        for side in worded[row]:
            if language := _other_language(side):
                by_language.setdefault(language, []).append((row, side))
    # English texts that pass for another language one by one seldom do when read together.
    foreign: set[int] = set()
    for their_rows, sides in (zip(*found, strict=True) for found in by_language.values()):
        if _other_language(" ".join(dict.fromkeys(sides))):
            foreign.update(their_rows)
    return len(foreign) / max(len(rows), 1)


def samples() -> list[Text]:
    """Returns model-written sentences on no subject, in common languages other than English."""
    file = resources.files("semix_jax.data").joinpath("other_languages.txt")
    return list(zip(file.read_text("utf-8").splitlines()))


def _other_language(text: str) -> str | None:
    """Returns the likeliest language, if it is clearly likelier than English."""
    if not any(map(str.isalpha, text := text[:_CHARACTERS].lower())):
        return None
    language, probability = (ranking := _identifier().rank(text))[0]
    return language if probability > _ODDS * dict(ranking)["en"] else None


@functools.cache
def _identifier() -> Any:
    from py3langid import langid  # Experiments run without it.

    return langid.LanguageIdentifier.from_model_file(langid.MODEL_FILE, norm_probs=True)
