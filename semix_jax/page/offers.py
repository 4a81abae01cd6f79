"""Which text the person sees next, and with what help."""

import itertools
from typing import Any

from semix_jax.page.labels import Labels, Offered, Status
from semix_jax.page.quick_model import QuickModel
from semix_jax.page.source import Source

PICKS_A_CHECK = 3


def next_offer(
    source: Source,
    labels: Labels,
    model: QuickModel | None,
    only_checks: bool = False,
    wanted: int | None = None,
) -> dict[str, Any] | None:
    """Returns nothing once every text is answered. A `wanted` text goes before the picks."""
    for text in labels.by_status[Status.WAITING]:
        if text in source.first:
            _, _, kept, parts, _ = labels.answers[text]
            return _offer(source, source.first[text], Offered.SPLIT, parts=parts, kept=kept)

    to_check = source.drawn[(checked := source.checked(labels)) : checked + 1]
    recent = itertools.islice(reversed(labels.answers.values()), PICKS_A_CHECK)
    is_due = only_checks or all(answer.offered != Offered.CHECK for answer in recent)
    if model and not (to_check and is_due):
        for text in filter(source.first.__contains__, [wanted or 0, *model.picks]):
            answer = labels.answers.get(text)
            is_open = not answer or answer.status == Status.CLEARED
            if is_open and text not in (source.hashes[at] for at in to_check):
                guess = [each for each in model.guess(text) if each["id"] in labels.classes]
                return _offer(source, source.first[text], Offered.PICK, guess=guess)
    return _offer(source, to_check[0], Offered.CHECK) if to_check else None


def _offer(source: Source, at: int, offered: Offered, **help: Any) -> dict[str, Any]:
    return source.shown(at) | {"offered": offered, "guess": [], "parts": [], "kept": []} | help
