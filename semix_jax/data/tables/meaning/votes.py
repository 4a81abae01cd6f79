"""The label of a row that several people labelled."""

from collections.abc import Sequence
from typing import Any


def majority(answers: Sequence[Any]) -> Any:
    """Returns the answer that more than half gave, or None. A list's order does not count."""
    given = [sorted(each, key=str) if isinstance(each, list) else each for each in answers]
    return next((answer for answer in given if 2 * given.count(answer) > len(given)), None)
