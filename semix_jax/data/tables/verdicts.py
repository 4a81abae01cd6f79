"""Tables in which one column proposes a class and another says whether it is right."""

import re
from collections.abc import Sequence

from semix_jax.data.tables import label_cells
from semix_jax.data.tables.header import Cells, header_key, is_blank
from semix_jax.data.tables.hints import Hints
from semix_jax.errors import UsageError

_ANSWERS = {"accept", "reject", "ignore"}
_PROPOSED = re.compile("(category|class|label|intent|topic)[ _]?name")


def answer_column(header: Cells, rows: Sequence[Cells]) -> int | None:
    """Returns the column of Prodigy's answers, if there is one."""
    for index in (index for index, cell in enumerate(header) if header_key(cell) == "answer"):
        answers = {header_key(cells[index]) for cells in rows if not is_blank(cells[index])}
        if answers and answers <= _ANSWERS:
            return index
    return None


def accepted(
    header: Cells, rows: Sequence[Cells], labels: Sequence[int], hints: Hints
) -> tuple[int | None, list[bool]]:
    """Returns the column that passes verdicts on `labels`, if any, and whether each row passes."""
    if (answer := answer_column(header, rows)) is not None and answer not in labels:
        return answer, [header_key(cells[answer]) == "accept" for cells in rows]
    keys = list(map(header_key, header))
    if "label" in keys and label_cells.is_one_hot(rows, [verdict := keys.index("label")]):
        passes = [bool(label_cells.mark(cells[verdict])) for cells in rows]
        for index in (index for index, key in enumerate(keys) if _PROPOSED.fullmatch(key)):
            # With one class among the true rows, the column only spells out the label.
            if len({header_key(c[index]) for c, ok in zip(rows, passes, strict=True) if ok}) < 2:
                continue
            if index in labels:
                return verdict, passes
            if hints.labelled and not hints.label:
                flag = f"{hints.flag}label_column"
                raise UsageError(
                    f"{header[verdict]!r} seems to say whether the class in {header[index]!r} is "
                    f"right. Give {flag}={header[index]!r} to learn those classes from the true "
                    f"rows, or {flag}={header[verdict]!r} to learn true and false."
                )
    return None, [True] * len(rows)
