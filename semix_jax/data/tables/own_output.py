"""Recognises the tables that `predict --out` and `suggest --out` wrote, when they come back."""

import re
from collections.abc import Sequence
from typing import Any

# A cell that a spreadsheet would run, after any apostrophes. A negative number is not one.
_FORMULA = re.compile(r"'*(?!-\d+([.,]\d+)?\Z)(\s*[=+\-@\uff1d\uff0b\uff0d\uff20]|[\t\r])")
_ADDED = re.compile(
    r"(predicted_)+labels?|(predicted_)*(confidence|novelty|probabilit(ies|y_.*)|nearest(_\d.*)?)"
)


def guard(cell: Any) -> Any:
    """Puts an apostrophe before a text that a spreadsheet would take for a formula."""
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell


def unguard(cell: Any) -> Any:
    """Undoes `guard`."""
    return cell.removeprefix("'") if isinstance(cell, str) and _FORMULA.match(cell) else cell


def is_ours(keys: Sequence[str]) -> bool:
    """Takes a table's headers, in lower case."""
    return bool(predictions(keys)) or {"suggested", "confidence"}.issubset(keys)


def predictions(keys: Sequence[str]) -> set[int]:
    """Returns the indices of the columns that `predict` added, in one run or several.

    Each run adds a label, a confidence, probabilities and a novelty. Two of the last three
    prove a run, because a user's own table may have any one of them. If there are more runs
    than `predicted_label` columns, the first run wrote a plain `label`.
    """
    plain = [re.sub("^(predicted_)+", "", key) for key in keys]
    probabilities = [plain.count(key) for key in plain if key.startswith("probabilit")]
    marks = plain.count("confidence"), max(probabilities, default=0), plain.count("novelty")
    runs = sorted(marks)[1]
    labels = [index for index, key in enumerate(plain) if key in ("label", "labels")]
    prefixed = {index for index in labels if keys[index] != plain[index]}
    if not runs:
        return prefixed
    added = {index for index, key in enumerate(keys) if _ADDED.fullmatch(key)}
    if runs > len(prefixed) and (others := [index for index in labels if index not in prefixed]):
        ours = max(others, key=lambda index: plain[index + 1 : index + 2] == ["confidence"])
        # Of `label` and `labels` side by side, either may be the one that the user put in.
        added |= {ours, ours - 1}.intersection(others)
    return added
