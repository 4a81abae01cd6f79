"""Recognises the tables that `predict --out` and `suggest --out` wrote, when they come back."""

import itertools
import re
from collections.abc import Sequence
from typing import Any

PREFIX = "predicted_"  # Goes before a name that the input already uses.
CORRECTIONS = "correct_label"  # Left empty for the user, in a sheet that has no label column.
PICKED = "semix_picked"  # Marks the rows whose labels are no random sample.

# A cell that a spreadsheet would run, after any apostrophes. A negative number is not one.
_FORMULA = re.compile(r"'*(?!-\d+([.,]\d+)?\Z)(\s*[=+\-@\uff1d\uff0b\uff0d\uff20]|[\t\r])")
_ADDED = re.compile(
    r"(predicted_)+labels?|(predicted_)*(confidence|novelty|probabilit(ies|y_.*)|nearest(_\d.*)?)"
)
_AFTER_LABEL = ["confidence"], [CORRECTIONS]


def guard(cell: Any) -> Any:
    """Puts an apostrophe before a text that a spreadsheet would take for a formula."""
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell


def unguard(cell: Any) -> Any:
    """Undoes `guard`."""
    return cell.removeprefix("'") if isinstance(cell, str) and _FORMULA.match(cell) else cell


def is_ours(keys: Sequence[str]) -> bool:
    """Takes a table's headers, in lower case."""
    return bool(added(keys)) or {"suggested", "confidence"}.issubset(keys)


def added(keys: Sequence[str]) -> set[int]:
    """Returns the indices of the columns that hold neither the user's texts nor their labels."""
    names = [PICKED, "suggested", "confidence"] if suggestions(keys) else [PICKED]
    return predictions(keys) | {index for index, key in enumerate(keys) if _plain(key) in names}


def suggestions(keys: Sequence[str]) -> list[int]:
    """Returns the indices of the `suggested` columns that `suggest` added."""
    plain = list(map(_plain, keys))
    is_as_written = ("suggested", "confidence") in itertools.pairwise(plain)
    if not (is_as_written or {"row", "confidence"}.issubset(plain)):
        return []
    return [index for index, key in enumerate(plain) if key == "suggested"]


def predictions(keys: Sequence[str]) -> set[int]:
    """Returns the indices of the columns that `predict` added, in one run or several.

    Each run adds a label, a confidence, probabilities and a novelty. Two of the last three
    prove a run, because a user's own table may have any one of them. If there are more runs
    than `predicted_label` columns, the first run wrote a plain `label`.
    """
    plain = list(map(_plain, keys))
    probabilities = [plain.count(key) for key in plain if key.startswith("probabilit")]
    confidences = plain.count("confidence") - len(suggestions(keys))
    runs = sorted([confidences, max(probabilities, default=0), plain.count("novelty")])[1]
    labels = [index for index, key in enumerate(plain) if key in ("label", "labels")]
    prefixed = {index for index in labels if keys[index] != plain[index]}
    if not runs:
        return prefixed
    found = {index for index, key in enumerate(keys) if _ADDED.fullmatch(key)}
    if runs > len(prefixed) and (others := [index for index in labels if index not in prefixed]):
        ours = max(others, key=lambda index: plain[index + 1 : index + 2] in _AFTER_LABEL)
        # Of `label` and `labels` side by side, either may be the one that the user put in.
        found |= {ours, ours - 1}.intersection(others)
    return found


def last_run(keys: Sequence[str]) -> dict[str, int]:
    """Returns the columns of the last `predict`, by their names without prefixes, label first.

    Of two with one name, the later has more prefixes. A probability to the left of the label is
    the user's own.
    """
    ours = sorted(predictions(keys), key=lambda index: keys[index].count(PREFIX))
    labels = [index for index in ours if _plain(keys[index]) in ("label", "labels")]
    if not labels or (len(labels) > 1 and PREFIX not in keys[labels[-1]]):
        return {}
    start = labels[-1]
    fields = [i for i in range(start + 1, len(keys)) if _ADDED.fullmatch(keys[i])]
    fields += [i for i in range(start) if _plain(keys[i]) in ("confidence", "novelty")]
    fields = sorted(set(fields).difference(labels), key=lambda index: (len(keys[index]), index))
    return {_plain(keys[index]): index for index in (start, *fields)}


def refreshable(keys: Sequence[str]) -> dict[str, int]:
    """Returns what of `last_run` is surely ours, and not a user's column with a like name."""
    run = last_run(keys)
    run = {name: index for name, index in run.items() if index >= next(iter(run.values()))}
    marks = ["confidence" in run, "novelty" in run, any("probabilit" in name for name in run)]
    is_named = CORRECTIONS in keys or any(PREFIX in keys[index] for index in run.values())
    return run if sum(marks) + is_named >= 3 else {}


def disposable(keys: Sequence[str]) -> set[int]:
    """Returns the columns of `refreshable` that may go when a new run has no use for them.

    A run ends with its novelty or its near rows. A column after those may be the user's own
    `probability_of_churn`.
    """
    run = refreshable(keys)
    end = run.get("novelty", run.get("confidence", 0))
    is_nested = "probabilities" in run
    return {
        index
        for name, index in run.items()
        if index <= end or re.match(r"nearest_\d+_", name) or (is_nested and name == "nearest")
    }


def _plain(key: str) -> str:
    return re.sub(f"^({PREFIX})+", "", key)
