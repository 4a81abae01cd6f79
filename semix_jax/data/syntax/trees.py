"""Sentence parses for TreeMix, and a reader for files of Penn Treebank brackets."""

import itertools
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from semix_jax.errors import UsageError, first_line

_ESCAPES = {
    "-LRB-": "(",
    "-RRB-": ")",
    "-LSB-": "[",
    "-RSB-": "]",
    "-LCB-": "{",
    "-RCB-": "}",
}
_ESCAPE = re.compile("|".join(_ESCAPES), re.IGNORECASE)
_SYMBOL = re.compile(r"[()]|[^()\s]+", re.ASCII)  # A word may hold a no-break space.
_IGNORED = "\\`'\"“”‘’"  # noqa: RUF001 - treebanks escape slashes and respell quotes
_MARK = re.compile(rf"\s*(``|''|[{re.escape(_IGNORED)}])")


class Subtree(NamedTuple):
    start: int  # A character offset in the sentence, as is `stop`.
    stop: int
    words: int


class Parse(NamedTuple):
    word_stops: tuple[int, ...]  # The character offset at which each word ends.
    subtrees: tuple[Subtree, ...]

    @property
    def words(self) -> int:
        return len(self.word_stops)

    def up_to(self, stop: int) -> "Parse":
        """The parse of the sentence's first `stop` characters."""
        subtrees = tuple(tree for tree in self.subtrees if tree.stop <= stop)
        return Parse(tuple(end for end in self.word_stops if end <= stop), subtrees)


class _Tree(NamedTuple):
    words: list[str]
    spans: list[tuple[int, int]]  # The start and stop of each subtree, in words.


def read_trees(path: Path, sentences: Iterable[str]) -> dict[str, Parse]:
    """Finds each sentence among the trees of a file, or among their subtrees.

    The order of the trees, letter case, spaces and quotation marks do not matter.
    """
    wanted: dict[str, list[str]] = {}
    for sentence in sentences:
        wanted.setdefault(_key(sentence), []).append(sentence)
    parses = dict.fromkeys(wanted.pop("", []), Parse((), ()))
    for tree in _trees(path):
        keys = [_key(word) for word in tree.words]
        for start, stop in reversed(tree.spans):
            for sentence in wanted.pop("".join(keys[start:stop]), []):
                inner = {(a - start, b - start) for a, b in tree.spans if start <= a < b <= stop}
                parses[sentence] = _align(sentence, tree.words[start:stop], sorted(inner))
    if wanted:
        raise UsageError(
            f"{path} has no tree for {len(wanted)} training sentence(s), such as "
            f"{next(iter(wanted.values()))[0][:60]!r}. Add them, or leave "
            "--config.treemix.trees unset to use the parser."
        )
    return parses


def _trees(path: Path) -> Iterator[_Tree]:
    """Reads Penn Treebank brackets, in which a tree may run over several lines."""
    try:
        content = path.read_text("utf-8-sig")
    except (OSError, UnicodeError) as error:
        raise UsageError(
            f"Cannot read trees from {path} ({first_line(error)}). Give a UTF-8 file of them."
        ) from error
    tree, starts, previous, count = _Tree([], []), [], "", 1
    for match in _SYMBOL.finditer(content):
        symbol = match[0]
        if symbol == "(":
            starts.append(len(tree.words))
        elif not starts:
            break
        elif symbol == ")":
            tree.spans.append((starts.pop(), len(tree.words)))
            if not starts:
                yield tree
                tree, count = _Tree([], []), count + 1
        elif previous not in ("(", "-NONE-"):  # Neither a phrase's label nor a trace.
            tree.words.append(symbol)
        previous = symbol
    else:
        if not starts:
            return
    raise UsageError(f"{path}: the brackets of tree {count} do not balance. Correct them.")


def _letters(text: str) -> Iterator[tuple[str, int, int]]:
    """Yields the characters that are compared in a lookup, each with its span in `text`."""
    for match in re.finditer(rf"{_ESCAPE.pattern}|\S", text, re.IGNORECASE):
        if match[0] not in _IGNORED:
            for letter in _ESCAPES.get(match[0].upper(), match[0]).casefold():
                yield letter, match.start(), match.end()


def _key(text: str) -> str:
    return "".join(letter for letter, _, _ in _letters(text))


def _align(sentence: str, words: list[str], spans: list[tuple[int, int]]) -> Parse:
    letters = _letters(sentence)
    places: list[tuple[int, int]] = []
    for word in words:
        cursor = places[-1][1] if places else 0
        if own := list(itertools.islice(letters, len(_key(word)))):
            start, stop = own[0][1], own[-1][2]
            # Quotation marks are ignored in a lookup but are part of the word, as in "'s".
            start -= word[0] in _IGNORED and start > cursor and sentence[start - 1] in _IGNORED
        else:
            marks = _MARK.match(sentence, cursor)
            start, stop = marks.span(1) if marks else (cursor, cursor)
        places.append((start, stop))
    subtrees = (Subtree(places[a][0], places[b - 1][1], b - a) for a, b in spans)
    return Parse(tuple(stop for _, stop in places), tuple(subtrees))
