"""Compares the answer in a cell with another, or with the scores beside it.

A spreadsheet may have saved the cells again, with 007 as 7 and 0.85 as 0,85 or 85%.
"""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple, Self

from semix_jax.data.labels import label_key
from semix_jax.data.tables.cells import Shown
from semix_jax.data.tables.layout.header import Cells
from semix_jax.data.tables.meaning.formulas import unguard
from semix_jax.data.tables.meaning.label_cells import as_list, is_empty

_ROUNDING = 0.1  # Of a product of probabilities that were saved as a spreadsheet showed them.


class Scores(NamedTuple):
    confidence: float | None
    probabilities: dict[str, float]  # Those whose columns are left.

    @classmethod
    def of(cls, own: Mapping[str, int], cells: Cells) -> Self:
        fields = {name: cells[index] for name, index in own.items()}
        if not isinstance(chances := fields.get("probabilities"), dict):
            start = "probability_"
            chances = {n.removeprefix(start): c for n, c in fields.items() if n.startswith(start)}
        numbers = {_key(name): number_in(chance) for name, chance in chances.items()}
        known = {name: chance for name, chance in numbers.items() if chance is not None}
        return cls(number_in(fields.get("confidence")), known)

    def contradict(self, cell: Any) -> bool:
        """Says whether the model cannot have given this answer with these scores."""
        chances, confidence = self.probabilities, self.confidence
        if (labels := answer_in(cell)) is None or not chances:
            return False
        rival = max((chances[name] for name in chances.keys() - labels), default=0)
        if any(chances.get(name, 1) < rival for name in labels):
            return True
        if not confidence:
            return False
        if as_list(cell) is None:  # One label's confidence is its probability.
            return not labels <= chances.keys() and rival >= confidence
        # That of several is the probability of the whole set. A deleted column only raises this.
        whole = math.prod(p if name in labels else 1 - p for name, p in chances.items())
        return whole < confidence * (1 - _ROUNDING)

    def confirm(self, cell: Any) -> bool:
        """Says whether they are enough to show that the answer is the model's."""
        if (labels := answer_in(cell)) is None:
            return True
        chances = self.probabilities
        if not (self.confidence and labels <= chances.keys()) or self.contradict(cell):
            return False
        whole = math.prod(p if name in labels else 1 - p for name, p in chances.items())
        return as_list(cell) is None or math.isclose(whole, self.confidence, rel_tol=_ROUNDING)


def answer_in(cell: Any) -> frozenset[str] | None:
    """Returns what is equal for cells that name the same classes, and None for a blank."""
    if is_empty(cell):
        return None
    items = list(cell) if isinstance(cell, tuple) else as_list(cell)
    return frozenset(map(_key, [cell] if items is None else items))


def number_in(cell: Any) -> float | None:
    text = str(cell.stored[0] if isinstance(cell, Shown) and cell.stored else cell).strip()
    try:
        return float(text.replace(",", ".").removesuffix("%")) / (100 if "%" in text else 1)
    except ValueError:
        return None


def _key(label: Any) -> str:
    key = label_key(unguard(label if isinstance(label, str | int | float) else str(label)))
    return key if (number := number_in(key)) is None else repr(number)
