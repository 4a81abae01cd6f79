"""Chooses the columns that hold a table's texts and labels."""

import re
import statistics
from collections.abc import Sequence
from typing import TypeVar

from semix_jax.data.labels import label_key
from semix_jax.data.tables.hints import Hints
from semix_jax.data.tables.layout.header import (
    LABELS,
    PAIRS,
    RARER_TEXT,
    TEXTS,
    Cells,
    header_key,
    is_blank,
    label_stem,
)
from semix_jax.data.tables.meaning import own_columns, verdicts
from semix_jax.data.tables.meaning.label_cells import is_empty, is_mostly_marks, is_one_hot
from semix_jax.data.tables.table import Table
from semix_jax.errors import UsageError

_Choice = TypeVar("_Choice")
_IDS = re.compile(r"|(.*[ _])?id|unnamed: \d+|index|idx|annotator")
_STUDIO_ANSWER = re.compile(r"""\[?\{["'](choices|taxonomy|rating)["']""")
_UNNAMED = re.compile(r"|column\d+")
# Columns that say where a row came from. Their values repeat, but they are not labels.
_ORIGINS = re.compile(r"(.*[ _])?(at|date|time)|timestamp|split|source|lang(uage)?|agreement")
# Chinese, Japanese and Thai put no spaces between words, which have about two characters.
_WORD = re.compile(r"[\u0e00-\u0e7f\u3040-\u9fff]{1,2}|\S*[^\W\d]\S*")
_FEWEST_WORDS = 3


class NoLabels(UsageError):
    """A file that was read for its labels has none."""


def text_columns(table: Table, hints: Hints, labels: Sequence[int] = ()) -> list[list[int]]:
    """Returns the columns to join for the text, then that of a pair's second text if any."""
    free = _free(table, hints)
    keys = set(free.values())
    singles = [(name,) for name in TEXTS if name in keys]
    singles = [("text",)] if "text" in keys else singles
    pairs = [pair for pair in PAIRS if keys.issuperset(pair)]
    known: list[tuple[str, ...]]
    if hints.pair:
        known = [*singles, *(pair[:1] for pair in PAIRS[1:] if pair[0] in keys)]
    else:
        known = [*pairs, *(one for one in singles if (*one, "text_pair") not in pairs)]

    if hints.texts:
        sides = [[index_of(name, table) for name in hints.texts]]
    elif known:
        sides = [[index_of(name, table)] for name in _only(known, "text", table, hints)]
    else:
        sides = [[_only(_likely_texts(table, hints, labels), "text", table, hints)]]
    return [*sides, [index_of(hints.pair, table)]] if hints.pair else sides


def label_columns(table: Table, rows: Sequence[Cells], hints: Hints) -> list[int]:
    """Returns no column, one, or several: `label` and `label2`, or one for each class."""
    choices = label_choices(table, rows, hints)
    return _only(choices, "label", table, hints) if choices else []


def is_unclear(table: Table, rows: Sequence[Cells]) -> bool:
    """Says whether several columns with unknown headers hold what could be classes."""
    values = (
        [header_key(c) for c in cells if not is_empty(c)] for cells in zip(*rows, strict=True)
    )
    return sum(map(_are_like_classes, table.keys, values)) > 1


def no_labels(table: Table, hints: Hints) -> NoLabels:
    flag = f"{hints.flag}label_column"
    if own_columns.PREDICTION in table.own:
        return NoLabels(f"the labels are predictions. Name true ones with {flag}.")
    return NoLabels(
        f"no column is known as the label. {table.describe_columns()} name one with {flag}."
    )


def label_choices(table: Table, rows: Sequence[Cells], hints: Hints) -> list[list[int]]:
    """Returns each group of columns that could hold the labels."""
    free = _free(table, hints)
    if hints.label:
        return [[i for name in label_names(table, hints.label) for i in _all_named(name, table)]]
    if own_columns.CORRECTIONS in free.values():
        return [[index_of(own_columns.CORRECTIONS, table)]]
    if table.labels:
        return [[index] for index in table.labels]
    if "accept" in free.values() and verdicts.answer_column(table.header, rows) is not None:
        return [[index_of("accept", table)]]  # The options that were chosen in Prodigy.

    def group(name: str) -> list[int]:
        numbered = [index for index in free if label_stem(free[index]) == name]
        return _all_named(name, table) if is_one_hot(rows, numbered) else numbered

    known = ["label"] if "label" in free.values() else [n for n in LABELS if n in free.values()]
    return list(map(group, known)) or _likely_labels(free, rows, hints)


def label_names(table: Table, flag: str) -> list[str]:
    """Splits the flag's value at its commas, unless a header has them."""
    return [flag] if header_key(flag) in table.keys else flag.split(",")


def with_usual(table: Table, hints: Hints) -> Hints:
    """Takes the usual names as if flags had given them, if the table has those columns."""
    usual, free = hints.usual, set(_free(table, hints).values())
    # A plain `text` is found anyway, and naming it would hide a `text_pair` beside it.
    texts = list(map(header_key, usual.texts))
    if texts not in ([], ["text"]) and not (hints.text or hints.pair) and free.issuperset(texts):
        first, *second = usual.sides
        hints = hints._replace(text=tuple(first), pair=second[0][0] if second else None)
    if usual.label and not hints.label and own_columns.CORRECTIONS not in free:
        is_there = free.issuperset(map(header_key, label_names(table, usual.label)))
        hints = hints._replace(label=usual.label if is_there else None)
    return hints


def _free(table: Table, hints: Hints) -> dict[int, str]:
    """Returns the headers of the columns that the user did not name and we did not add."""
    named, keys = list(map(header_key, hints.names)), table.keys
    if len(set(named)) < len(named):
        raise UsageError("one column is named for two roles. Name a different one for each.")
    added = set(table.own.values())
    return {i: key for i, key in enumerate(keys) if key not in named and i not in added}


def _likely_texts(table: Table, hints: Hints, labels: Sequence[int]) -> list[int]:
    """Goes by the rarer headers, and by which columns hold sentences."""
    free = {
        index: key
        for index, key in _free(table, hints).items()
        if index not in (labels or table.labels)
        and not (label_stem(key) or key == own_columns.CORRECTIONS)
    }
    top = table.top()
    words = {index: _typical_words([cells[index] for cells in top]) for index in free}
    if table.header_kind == "numbers" and len(free) == 1:
        return list(free)
    named = [index for index in free if RARER_TEXT.fullmatch(free[index]) and words[index]]
    if table.header_kind == "unsure" and not (labels or named):
        return []  # A text could be lost as the header.
    likely = [index for index in free if index in named or words[index] >= _FEWEST_WORDS]
    # A column without a name may hold only a note beside the table.
    return [index for index in likely if not _UNNAMED.fullmatch(free[index])] or likely


def _typical_words(cells: Cells) -> float:
    texts = [cell[:200] for cell in cells if isinstance(cell, str) and not is_blank(cell)]
    return statistics.median([len(_WORD.findall(text)) for text in texts] or [0])


def _likely_labels(free: dict[int, str], rows: Sequence[Cells], hints: Hints) -> list[list[int]]:
    """Goes by the rarer headers, and by which columns hold yes and no."""
    is_label_studio = {"annotation_id", "lead_time"}.issubset(free.values())
    free = {
        index: key
        for index, key in free.items()
        if not _IDS.fullmatch(key) and key not in set(TEXTS).union(*PAIRS)
    }
    values = {i: [header_key(row[i]) for row in rows if not is_empty(row[i])] for i in free}
    one_hot = [index for index in free if is_mostly_marks(values[index])]
    # Beside texts to classify, such columns are labels only if they name the model's classes.
    are_classes = hints.labelled or {*map(label_key, hints.classes)} & {free[i] for i in one_hot}
    one_hot = one_hot if len(one_hot) > 1 and are_classes else []
    others = [index for index in free if index not in one_hot]
    stems = dict.fromkeys(filter(None, (label_stem(free[index]) for index in others)))
    choices = [[index for index in others if label_stem(free[index]) == stem] for stem in stems]
    if is_label_studio and not choices:
        choices = [[i] for i in others if any(map(_STUDIO_ANSWER.match, values[i]))]
    if one_hot or (is_label_studio and not choices):
        # Columns of yes and no may be mere facts, beside a label column with an unknown header.
        choices += [one_hot] if one_hot else []
        choices += [[index] for index in others if _are_like_classes(free[index], values[index])]
    return choices


def _are_like_classes(key: str, values: list[str]) -> bool:
    return 1 < len(set(values)) <= len(values) * 2 / 3 and not _ORIGINS.fullmatch(key)


def _only(choices: Sequence[_Choice], role: str, table: Table, hints: Hints) -> _Choice:
    if len(choices) != 1:
        cause = "more than one column could be" if choices else "no column is known as"
        several = "repeat it to join several" if role == "text" else "or several, as a,b,c"
        raise UsageError(
            f"{cause} the {role}. {table.describe_columns()} name one with "
            f"{hints.flag}{role}_column{f' ({several})' if choices else ''}."
        )
    return choices[0]


def _all_named(name: str, table: Table) -> list[int]:
    """Jira gives each of a row's labels a column, and all of those one header."""
    named = [index for index, key in enumerate(table.keys) if key == header_key(name)]
    return named or [index_of(name, table)]


def index_of(name: str, table: Table) -> int:
    keys = table.keys
    if (count := keys.count(header_key(name))) != 1:
        raise UsageError(
            f"{count or 'no'} columns are called {name!r}. {table.describe_columns()} "
            "rename one, or name another."
        )
    return keys.index(header_key(name))
