"""Tables in which one column proposes a class and another says whether it is right."""

import re
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from semix_jax.data.labels import label_key, label_name
from semix_jax.data.tables.hints import Hints
from semix_jax.data.tables.layout.header import Cells, header_key, is_blank
from semix_jax.data.tables.meaning import label_cells
from semix_jax.errors import UsageError

_ANSWERS = {"accept", "reject", "ignore"}
_PROPOSED = re.compile("(category|class|label|intent|topic)[ _]?name")
_Rows = Mapping[int, Any]  # By number. A row has at least its labels' cells and those `consulted`.


class Judged(NamedTuple):
    labels: dict[int, Cells]  # The cells of each label that stands, by row.
    column: int | None = None  # That of the verdicts.


def consulted(keys: Sequence[str]) -> list[int]:
    return [i for i, k in enumerate(keys) if k in ("answer", "label") or _PROPOSED.fullmatch(k)]


def answer_column(header: Cells, rows: Sequence[Cells]) -> int | None:
    """Returns the column of Prodigy's answers, if there is one."""
    for index in (index for index, cell in enumerate(header) if header_key(cell) == "answer"):
        answers = {header_key(cells[index]) for cells in rows if not is_blank(cells[index])}
        if answers and answers <= _ANSWERS:
            return index
    return None


def judged(header: Cells, rows: _Rows, labels: Sequence[int], hints: Hints) -> Judged:
    given: dict[int, Cells] = {n: [cells[index] for index in labels] for n, cells in rows.items()}
    if (answer := answer_column(header, list(rows.values()))) is not None and answer not in labels:
        return Judged(
            _answered(given, {n: header_key(rows[n][answer]) for n in rows}, hints), answer
        )
    keys = list(map(header_key, header))
    if "label" in keys and label_cells.is_one_hot([*rows.values()], [mark := keys.index("label")]):
        true = [number for number, cells in rows.items() if label_cells.mark(cells[mark])]
        for index in (index for index, key in enumerate(keys) if _PROPOSED.fullmatch(key)):
            # With one class among the true rows, the column only spells out the label.
            if len({header_key(rows[number][index]) for number in true}) < 2:
                continue
            if index in labels:
                return Judged({number: given[number] for number in true}, mark)
            if hints.labelled and not hints.label:
                flag = f"{hints.flag}label_column"
                raise UsageError(
                    f"{header[mark]!r} seems to say whether the class in {header[index]!r} is "
                    f"right. Give {flag}={header[index]!r} to learn those classes from the true "
                    f"rows, or {flag}={header[mark]!r} to learn true and false."
                )
    return Judged(given)


def _answered(given: dict[int, Cells], answers: dict[int, str], hints: Hints) -> dict[int, Cells]:
    """Where Prodigy asked about one class only, a rejection is the other class."""
    opposite, asked = None, {repr(cells) for cells in given.values()}
    if len(asked) == 1 and isinstance(name := next(iter(given.values()))[0], str | int):
        opposite = f"not {label_name(name).strip()}"
        if hints.classes and label_key(opposite) not in map(label_key, hints.classes):
            opposite = None
    return {
        number: cells if answers[number] == "accept" else [opposite]
        for number, cells in given.items()
        if answers[number] in ("accept", "reject" if opposite else "accept")
    }
