"""Finds the columns that `predict --out` and `suggest --out` wrote, when a table comes back.

Each row's record lists them. A table has no records if it is JSON Lines, if an earlier release
wrote it or if they were deleted, and is then judged by its headers.
"""

import itertools
import re
from collections.abc import Sequence

from semix_jax.data.tables.layout.header import header_key
from semix_jax.data.tables.meaning.answers import Scores
from semix_jax.data.tables.meaning.label_cells import is_empty
from semix_jax.data.tables.meaning.records import Record
from semix_jax.data.tables.table import Table

PREFIX = "predicted_"  # Goes before a name that the input already uses.
PREDICTION, FINAL, ORDER, RECORD = "prediction", "final_label", "check_order", "semix_record"
CORRECTIONS = "correct_label"  # The person's column, wherever `label` is or was the model's.

_SCORE = re.compile(r"confidence|novelty|probabilit(ies|y_.*)", re.DOTALL)
_TRAILING = re.compile(r"nearest_\d+_(row|text|text_pair|labels?|distance)|semix_picked")


def role(header: str) -> str:
    """Returns `PREDICTION` for any header of the model's answer, and others without prefixes."""
    plain = re.sub(f"^({PREFIX})+", "", header_key(header))
    return PREDICTION if plain in ("label", "labels", "suggested") else plain


def is_score(name: str) -> bool:
    """Takes a role."""
    return bool(_SCORE.fullmatch(name))


def marked(table: Table) -> Table:
    return table._replace(own=_recorded(table) or _unrecorded(table))


def is_suggested(table: Table) -> bool:
    return PREDICTION in table.own and table.keys[table.own[PREDICTION]].endswith("suggested")


def is_plain(table: Table) -> bool:
    """Says whether only their scores tell that the cells under a plain `label` are predictions."""
    is_bare = PREDICTION in table.own and table.keys[table.own[PREDICTION]] in ("label", "labels")
    return is_bare and CORRECTIONS not in table.keys


def is_certain(table: Table) -> bool:
    """Other tools also write `predicted_label`, `confidence` and probabilities."""
    has_mark = not table.own.keys().isdisjoint([RECORD, ORDER, "novelty", "semix_picked"])
    return (has_mark or CORRECTIONS in table.keys or is_suggested(table)) and not is_plain(table)


def _recorded(table: Table) -> dict[str, int]:
    """Goes by the first record, whatever its column is now called."""
    keys = table.keys
    rows = (cells for _, cells in table.rows()) if RECORD in map(role, keys) else table.top()
    for cells in rows:
        for index, cell in enumerate(cells):
            if record := Record.of(cell):
                named = {role(key): keys.index(key) for key in keys if record.names(key)}
                return named | {RECORD: index}
    return {}


def _unrecorded(table: Table) -> dict[str, int]:
    keys = table.keys
    roles = list(map(role, keys))
    last = {name: index for index, name in enumerate(roles)}
    own = {ORDER: last[ORDER]} if ORDER in last else {}
    answers = [index for index, name in enumerate(roles) if name == PREDICTION]
    suggested = [index for index in answers if keys[index].endswith("suggested")]
    predicted = [i for i in answers if keys[i].startswith(PREFIX) and i not in suggested]
    plain = [index for index in answers if index not in predicted + suggested]

    if predicted:
        return _run(roles, predicted[-1]) | own
    if suggested and "confidence" in (run := _run(roles, suggested[-1])):
        return run | own
    if own:
        return _run(roles, own[ORDER] - (last.get(FINAL) == own[ORDER] - 1)) | own
    if plain:
        run = _run(roles, plain[-1])
        if CORRECTIONS in keys or _fits_its_scores(table, run):
            return run
    return {}


def _run(roles: Sequence[str], start: int) -> dict[str, int]:
    """Returns the columns that were written together, from their first.

    The scores end with the novelty. A later one may be the user's `probability_of_churn`.
    """
    after = list(enumerate(roles))[start + 1 :]
    if ends := [index for index, name in after if name == "novelty"]:
        run = [(index, name) for index, name in after if index <= ends[0] and is_score(name)]
    else:
        between = (FINAL, ORDER, CORRECTIONS)
        near = itertools.takewhile(lambda each: is_score(each[1]) or each[1] in between, after)
        run = [(index, name) for index, name in near if is_score(name)]
    is_nested = any(name == "probabilities" for _, name in run)
    run += [
        (index, name)
        for index, name in after
        if name == FINAL or _TRAILING.fullmatch(name) or (is_nested and name == "nearest")
    ]
    return {name: index for index, name in [*run, (start, roles[start])]}


def _fits_its_scores(table: Table, run: dict[str, int]) -> bool:
    """Tells predictions under `label` from a person's labels beside what is left of our columns."""
    if len({name.partition("_")[0] for name in run if is_score(name)}) < 2:
        return False
    top, index = table.top(), run[PREDICTION]
    fitting = (not (is_empty(c[index]) or Scores.of(run, c).contradict(c[index])) for c in top)
    return "probabilities" in run or 2 * sum(fitting) > len(top)
