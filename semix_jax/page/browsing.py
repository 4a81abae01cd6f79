"""Lists of texts: the discovered groups, the results of a search, and the person's own labels."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from semix_jax.classifier import discover
from semix_jax.classifier.stats import selection
from semix_jax.classifier.stats.heads import unit
from semix_jax.errors import UsageError
from semix_jax.page.labels import Labels, Offered, Status
from semix_jax.page.quick_model import QuickModel, pool_of
from semix_jax.page.source import Source
from semix_jax.page.vectors import Vectors

GROUPED_TEXTS, TYPICAL_TEXTS = 2000, 3
_VECTORS_AT_ONCE = 8192


class Group(NamedTuple):
    name: str
    keywords: list[str]
    share: float
    typical: list[int]

    def shown(self, source: Source, labels: Labels) -> dict[str, Any]:
        """What became of a group is on record in the answers to its typical texts."""
        own = [labels.answers[text] for text in self.typical if text in labels.answers]
        own = [each for each in own if each.offered == Offered.GROUP]
        named = next((each.classes for each in own if each.status == Status.LABELLED), None)
        return {
            "name": self.name,
            "keywords": self.keywords,
            "share": self.share,
            "texts": listed(source, labels, self.typical),
            "named": named,
            "dropped": not named and any(each.status == Status.SKIPPED for each in own),
        }


def groups(source: Source, vectors: Vectors, count: int | None, seed: int) -> list[Group]:
    texts = vectors.ready[:GROUPED_TEXTS]
    found = discover.groups(list(map(source.text, texts)), vectors.of(texts)[:, 0], count, seed)
    return [
        Group(
            group["name"],
            group["keywords"],
            group["size"] / len(texts),
            [texts[row - 1] for row in group["rows"][:TYPICAL_TEXTS]],
        )
        for group in found
    ]


def with_words(source: Source, texts: Iterable[int], query: str) -> list[int]:
    words = query.casefold().split()
    folded = ((text, "\n".join(source.text(text)).casefold()) for text in texts)
    return [text for text, own in folded if all(word in own for word in words)]


def alike(vectors: Vectors, texts: Sequence[int], vector: np.ndarray, count: int) -> list[int]:
    """Takes the [1, parts, width] vector of a query."""
    point = unit(vector[:, 0])[0]
    return _best(vectors, texts, lambda own: selection.alike(unit(own[:, 0]), point, count))


def likely(
    vectors: Vectors, texts: Sequence[int], model: QuickModel | None, number: int, count: int
) -> list[int]:
    if not (model and number in model.numbers):
        raise UsageError("The model does not know that class yet. Label a text of it first.")
    ensemble, column = model.ensemble, model.numbers.index(number)
    return _best(
        vectors, texts, lambda own: selection.of_class(pool_of(ensemble, own), column, count)
    )


def _best(
    vectors: Vectors, texts: Sequence[int], choose: Callable[[np.ndarray], np.ndarray]
) -> list[int]:
    """The best so far meet each chunk in turn, so no copy is made of all the vectors."""
    best: list[int] = []
    for start in range(0, len(texts), _VECTORS_AT_ONCE):
        best += texts[start : start + _VECTORS_AT_ONCE]
        best = [best[at] for at in choose(vectors.of(best))]
    return best


def review(
    source: Source,
    labels: Labels,
    model: QuickModel | None,
    status: Status | None,
    number: int | None,
    query: str,
    by_doubt: bool,
    count: int,
) -> dict[str, Any]:
    """The model says nothing of a check: mending those that it disputes would flatter it."""
    texts = [
        text
        for text, own in reversed(labels.answers.items())
        if text in source.first
        and (own.status == status if status else own.is_given)
        and (number is None or number in own.classes)
    ]
    texts = with_words(source, texts, query) if query else texts
    checks = {source.hashes[at] for at in source.drawn[: source.checked(labels)]}
    doubts = {
        text: doubt
        for text, doubt in (model.doubts if model else {}).items()
        if text not in checks
        and model
        and labels.answers.get(text) == model.labels.answers.get(text)
    }
    if by_doubt:
        texts.sort(key=lambda text: -doubts[text][0] if text in doubts else 1)
    rows = listed(source, labels, texts[:count])
    for text, row in zip(texts, rows, strict=False):
        doubt, likelier = doubts.get(text, (None, []))
        is_other = {*likelier} != {*row["classes"]} and labels.classes.keys() >= {*likelier}
        row |= {"check": text in checks, "doubt": doubt, "likelier": likelier * is_other}
    return {"total": len(texts), "rows": rows}


def listed(source: Source, labels: Labels, texts: Iterable[int]) -> list[dict[str, Any]]:
    def entry(text: int) -> dict[str, Any]:
        status, offered, classes, *_ = labels.answers.get(text) or (None, None, ())
        given = {"status": status, "offered": offered, "classes": classes}
        return source.shown(source.first[text]) | given

    return list(map(entry, texts))
