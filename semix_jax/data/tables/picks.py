"""What a user did to a sheet that `predict` or `suggest` wrote.

People label the rows that a model got wrong or was unsure of. Such rows teach it much, but a
score on them says nothing of a usual row, so they are marked as picked.
"""

import math
import statistics
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from semix_jax.data.labels import Labelling, label_key, labels_of
from semix_jax.data.tables import label_cells, own_output
from semix_jax.data.tables.cells import Shown
from semix_jax.data.tables.header import Cells
from semix_jax.data.tables.table import Table

_TRAINED_ON = 1e-3  # The novelty of a training row is zero, but for rounding.
_ROUNDING = 0.1  # Of a product of probabilities that a spreadsheet has saved as it shows them.
# So many new labels pass for a random sample, if they disagree with the model about as often as
# its confidence foretold.
_FEWEST_IN_A_SAMPLE, _SAMPLE_TOLERANCE = 20, 0.1

_Rows = Iterable[tuple[int, Cells]]


class _Answer(NamedTuple):
    """The last prediction for a row, with classes as their keys. None is a blank cell."""

    labels: set[str] | None
    confidence: float | None
    novelty: float | None
    probabilities: dict[str, float]


def picked(
    keys: Sequence[str], rows: _Rows, labels: Mapping[int, Labelling], columns: Sequence[int]
) -> set[int]:
    """Takes a table, the user's labels by row and their columns. Returns the picked rows."""
    run, suggested = own_output.last_run(keys), own_output.suggestions(keys)
    marks = [index for index, key in enumerate(keys) if key == own_output.PICKED]
    found, confidences, disagrees, is_complete = set(), [], {}, True
    for number, cells in rows:
        if any(label_cells.mark(cells[index]) for index in marks) or not all(
            label_cells.is_empty(cells[index]) for index in suggested
        ):
            found.add(number)
        if not run:
            continue
        answer = _answer(run, cells)
        if answer.novelty is not None and answer.novelty < _TRAINED_ON:
            continue
        given = answer.labels
        if run.get("label") in columns and answer.probabilities:  # The user typed over it.
            given = {max(answer.probabilities, key=answer.probabilities.__getitem__)}
        if given is not None and answer.confidence is not None:
            confidences.append(answer.confidence)
        if number not in labels:
            is_complete = False
        elif given is None:  # It was withheld.
            found.add(number)
        elif number not in found:
            disagrees[number] = given != set(map(label_key, labels_of(labels[number])))

    # With no novelty, a row that agrees may be a training row. A sample then shows only if it is
    # the whole sheet.
    if ("novelty" in run or is_complete) and _is_sample(list(disagrees.values()), confidences):
        return found
    return found | {number for number in disagrees if disagrees[number] or "novelty" in run}


def typed_over(table: Table, rows: _Rows) -> list[str]:
    """Returns a warning if some predictions are not the classes that their probabilities give."""
    if not (run := own_output.last_run(table.keys)):
        return []
    if not (numbers := [number for number, cells in rows if _is_altered(run, cells)]):
        return []
    column = table.header[next(iter(run.values()))]
    return [
        f"Warning: {len(numbers):,} prediction(s) under {column!r} were typed over, the first in "
        f"row {numbers[0]}. They are not read as labels. Move them to your own label column."
    ]


def _is_sample(disagrees: list[bool], confidences: list[float]) -> bool:
    if len(disagrees) < _FEWEST_IN_A_SAMPLE or not confidences:
        return False
    foretold = 1 - statistics.fmean(confidences)
    return abs(statistics.fmean(disagrees) - foretold) <= _SAMPLE_TOLERANCE


def _is_altered(run: dict[str, int], cells: Cells) -> bool:
    labels, confidence, _, chances = _answer(run, cells)
    if labels is None or not chances:
        return False
    rival = max((chances[name] for name in chances.keys() - labels), default=0)
    if confidence and "label" in run:  # A higher one is in a column of the user's.
        rival = min(rival, confidence)
    elif confidence:  # It is the probability of the whole set, and so shows one label more or less.
        whole = math.prod(p if name in labels else 1 - p for name, p in chances.items())
        if not math.isclose(whole, confidence, rel_tol=_ROUNDING):
            return True
    return any(chances.get(name, -1) < rival for name in labels)


def _answer(run: dict[str, int], cells: Cells) -> _Answer:
    fields = {name: cells[index] for name, index in run.items()}
    cell = next(iter(fields.values()))
    items = label_cells.as_list(cell) if "labels" in run else None
    labels = {label_key(_hashable(item)) for item in ([cell] if items is None else items)}
    chances = fields.get("probabilities")
    if not isinstance(chances, dict):
        start = "probability_"
        chances = {n.removeprefix(start): c for n, c in fields.items() if n.startswith(start)}
    numbers = {label_key(name): _number(chance) for name, chance in chances.items()}
    return _Answer(
        None if label_cells.is_empty(cell) else labels,
        _number(fields.get("confidence")),
        _number(fields.get("novelty")),
        {name: chance for name, chance in numbers.items() if chance is not None},
    )


def _hashable(cell: Any) -> str | int | float:
    return cell if isinstance(cell, str | int | float) else str(cell)


def _number(cell: Any) -> float | None:
    """Reads a number that a spreadsheet may have saved again, as in 0,85 or 85%."""
    text = str(cell.stored[0] if isinstance(cell, Shown) and cell.stored else cell).strip()
    try:
        return float(text.replace(",", ".").removesuffix("%")) / (100 if "%" in text else 1)
    except ValueError:
        return None
