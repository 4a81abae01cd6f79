"""Classes' names and descriptions, as words that an encoder can read."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple, Self

from semix_jax.data.labels import Label, Text, class_finder
from semix_jax.errors import UsageError


class Names(NamedTuple):
    """Each list has an entry for every class, or is empty."""

    classes: int
    words: list[str]
    texts: list[Text]  # With any description.

    @classmethod
    def of(
        cls,
        classes: Sequence[Label],
        has_pairs: bool,
        names: Sequence[str] | None = None,
        described: Sequence[tuple[Label, str]] | None = None,
    ) -> Self:
        """`names` are those of the labels 0, 1, 2 and so on. No text can stand for a pair."""
        words, column_of = as_words(classes, names), class_finder(classes)
        texts = dict[Any, Text](enumerate(zip(words)))
        texts |= {column_of(c): description(c, said) for c, said in described or () if said}
        are_whole = len(texts) == len(classes) and not has_pairs
        return cls(len(classes), words, [texts[at] for at in sorted(texts)] if are_whole else [])


def as_words(classes: Sequence[Label], names: Sequence[str] | None = None) -> list[str]:
    """Spells `card_arrival` as "card arrival". Returns none unless every name has a letter."""
    if names and (numbers := [label for label in classes if type(label) is int]):
        if not 0 <= min(numbers) <= max(numbers) < len(names):
            raise UsageError(f"class_names names only the labels 0 to {len(names) - 1}. Add more.")
        classes = [names[label] if type(label) is int else label for label in classes]
    if not all(isinstance(name, str) and any(map(str.isalpha, name)) for name in classes):
        return []
    return [re.sub(r"[\s_-]+", " ", str(name)).strip().lower() for name in classes]


def description(label: Label, said: str) -> Text:
    """Returns the text that stands for a class: its name, and what the user said of it."""
    return (": ".join([*as_words([label]), *filter(None, [said])]),)
