"""The class mix as a user gives it."""

import contextlib
from collections.abc import Sequence
from typing import Any

import numpy as np

from semix_jax.data.labels import Label, class_finder, label_name
from semix_jax.errors import UsageError, suggest
from semix_jax.targets import Target

_FORMS = "Give even, labelled, or shares such as spam=0.1,ham=0.9."


def read(
    mix: str | Sequence[Any],
    target: Target,
    labelled: np.ndarray,
    order: Sequence[Label] | None = None,
) -> np.ndarray:
    """Takes the labelled rows' shares too. Bare shares are in the classes' order, or in `order`."""
    classes = target.classes
    if isinstance(mix, str):
        if (word := mix.strip().lower()) in ("even", "labelled", "labeled"):
            return np.full(len(classes), labelled.mean()) if word == "even" else labelled
        mix = [_entry(part) for part in mix.split(",") if part.strip()]
    if not any(are_named := [isinstance(entry, list | tuple) for entry in mix]):
        if len(mix) != len(order := order or classes):
            raise UsageError(f"The class mix has {len(mix)} of {len(order)} shares. {_FORMS}")
        # A column of labels may be all zeros, and then is no class.
        mix = [entry for entry in zip(order, mix, strict=True) if entry[0] in classes]
    elif not all(are_named):
        raise UsageError(f"The class mix names only some of its shares. {_FORMS}")

    return target.completed_mix(_by_class(mix, classes), labelled)


def _entry(part: str) -> float | tuple[str, float]:
    name, _, number = (word.strip() for word in part.rpartition("="))
    with contextlib.suppress(ValueError):
        share = float(number.removesuffix("%")) / (100 if number.endswith("%") else 1)
        return (name, share) if name else share
    raise UsageError(f"The class mix holds {part.strip()!r}, which is no share. {_FORMS}")


def _by_class(entries: Sequence[Any], classes: Sequence[Label]) -> np.ndarray:
    """Classes that are not named get NaN."""
    shares, column_of = np.full(len(classes), np.nan), class_finder(classes)
    for label, share in entries:
        if (column := column_of(label)) is None:
            hint = suggest(label_name(label), list(map(label_name, classes)))
            raise UsageError(f"The class mix names {label!r}, which is not a class. {hint}")
        if not (isinstance(share, int | float) and 0 < share < np.inf) or not np.isnan(
            shares[column]
        ):
            raise UsageError(f"The class mix must give {label!r} one share above zero.")
        shares[column] = share
    return shares
