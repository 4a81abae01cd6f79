"""The words and phrases that set each group of texts apart, in any script and with no word list."""

import math
import unicodedata
from collections.abc import Iterator, Sequence

import numpy as np
import regex
import scipy.sparse
from sklearn.feature_extraction import DictVectorizer

KEYWORDS = 8
MOST_TEXTS, MOST_CHARACTERS = 300, 600  # That are read of a group, and of a text.
MOST_WORDS, MOST_SIGNS = 2, 6  # In a phrase, and in a script that has no spaces.
LEAST_LIFT, WORD_LIFT = 2, 4  # How much commoner in its group a term must be, and a phrase's words.
LENGTH_BONUS = 0.15  # For each further part, so that a phrase beats a piece that is no commoner.
_CANDIDATES = 200
_UNSPACED_SCRIPTS = "Han", "Hiragana", "Katakana", "Thai", "Lao", "Khmer", "Myanmar"
_UNSPACED = "".join(rf"\p{{scx={script}}}" for script in _UNSPACED_SCRIPTS)
# Python's own \w would split a word at every vowel sign of Hindi.
_WORD = rf"\p{{N}}*[\p{{L}}--[{_UNSPACED}]][[\w\u200c]--[{_UNSPACED}_]]*"
_WORD = rf"{_WORD}(?:['\u2019-]{_WORD})*"
_RUN = regex.compile(rf"(?V1)((?:[[{_UNSPACED}]&&\p{{L}}]\p{{M}}*)+)|{_WORD}(?: {_WORD})*")
_SIGN = regex.compile(r"\X")


def of(groups: Sequence[Sequence[str]]) -> list[list[str]]:
    """Returns each group's keywords, the most telling first.

    A term in a share p of a group's texts and q of the others scores p log(p / q), times its
    inverse document frequency. So the words that every group uses need no list.
    """
    if not groups:
        return []
    samples = [texts[:: math.ceil(len(texts) / MOST_TEXTS)] for texts in groups]
    index = DictVectorizer(dtype=np.float32, sort=False)
    has = index.fit_transform(dict.fromkeys(_terms(text), 1) for own in samples for text in own)
    sizes, sampled = (np.array(list(map(len, each))) for each in (groups, samples))
    totals, found = has.T @ np.repeat(sizes / sampled, sampled), []
    for size, stop, rows in zip(sizes, sampled.cumsum(), sampled, strict=True):
        own = has[stop - rows : stop]
        used, counts = np.unique_counts(own.indices)
        used, inside = used[counts >= min(2, rows)], counts[counts >= min(2, rows)] / rows
        lifts = inside * (sizes.sum() - size + 1) / (totals[used] - size * inside + 0.5)
        scores = inside * np.log(lifts) * np.log1p(sizes.sum() / totals[used])
        terms = [index.feature_names_[at] for at in used]
        best = _best(terms, scores, lifts)
        found.append(_distinct([terms[at] for at in best], own[:, used[best]]))
    return found


def _best(terms: Sequence[str], scores: np.ndarray, lifts: np.ndarray) -> list[int]:
    """Each word of a phrase must tell by itself, or "a fee" would stand for "fee"."""
    lift_of = dict(zip(terms, lifts, strict=True))
    telling = [
        at
        for at in np.flatnonzero(lifts >= LEAST_LIFT).tolist()
        if " " not in terms[at] or min(map(lift_of.__getitem__, terms[at].split())) >= WORD_LIFT
    ]
    telling.sort(key=lambda at: -scores[at] * (1 + LENGTH_BONUS * (len(_parts(terms[at])) - 1)))
    return telling[:_CANDIDATES]


def _terms(text: str) -> Iterator[str]:
    """Where a script has no spaces, any run of signs may be a word."""
    plain = " ".join(unicodedata.normalize("NFKC", text[:MOST_CHARACTERS]).lower().split())
    for run in _RUN.finditer(plain):
        parts, gap = (_SIGN.findall(run[0]), "") if run[1] else (run[0].split(), " ")
        for length in range(2, MOST_SIGNS + 1) if run[1] else range(1, MOST_WORDS + 1):
            for start in range(len(parts) - length + 1):
                yield gap.join(parts[start : start + length])


def _parts(term: str) -> list[str]:
    run = _RUN.match(term)
    return _SIGN.findall(term) if run and run[1] else term.split()


def _distinct(terms: Sequence[str], has: scipy.sparse.csr_matrix) -> list[str]:
    """Skips a term that shares a part with a better one, in many of its texts."""
    both, parts, kept = (has.T @ has).toarray(), [{*_parts(term)} for term in terms], list[int]()
    for at in range(len(terms)):
        if not any(parts[at] & parts[old] and 3 * both[at, old] > both[at, at] for old in kept):
            kept.append(at)
    return [terms[at] for at in kept[:KEYWORDS]]
