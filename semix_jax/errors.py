"""The ways for a run to end that users see without a traceback."""

import difflib
from collections.abc import Iterable


class UsageError(ValueError):
    """A mistake that the user can correct. Its one line names the cause and the remedy."""


class Terminated(BaseException):
    """Training has stopped for a SIGTERM, after saving a checkpoint if it could."""


def suggest(word: str, choices: Iterable[str]) -> str:
    """Returns a sentence that offers the closest choice, or else all of them."""
    choices = list(choices)
    if close := difflib.get_close_matches(word, choices, n=1):
        return f"Did you mean {close[0]}?"
    return f"Choose from {', '.join(choices)}."


def first_line(error: BaseException) -> str:
    """Shortens a library's error so that it fits inside a one-line message."""
    lines = str(error).strip().splitlines()
    return lines[0][:160].rstrip(". ") if lines else type(error).__name__
