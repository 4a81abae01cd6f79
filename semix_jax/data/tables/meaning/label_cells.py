"""The forms that labels take in a cell: a plain value, a list, or a yes or no for one class."""

import ast
import contextlib
import json
import math
import re
import warnings
from collections.abc import Iterable, Sequence
from typing import Any

from semix_jax.data.labels import label_name
from semix_jax.data.tables.layout.header import Cells, header_key, is_blank

_MARKS = {
    **dict.fromkeys(["1", "1.0", "true", "yes", "y", "x", "✓"], True),
    **dict.fromkeys(["0", "0.0", "false", "no", "n"], False),
}
_QUOTED = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
_NUMBER = r"-?\d++(?:\.\d++)?"
# As Python and NumPy print a list, tuple or set. NumPy puts no commas between the items.
_PRINTED = re.compile(
    rf"[\[({{]\s*(?:(?:{_QUOTED})[\s,]*+)++[\])}}]|\[\s*(?:{_NUMBER}(?:[\s,]++|(?=\])))++\]"
)


def is_missing(cell: Any) -> bool:
    return cell is None or (isinstance(cell, float) and not math.isfinite(cell))


def is_empty(cell: Any) -> bool:
    return is_missing(cell) or is_blank(cell)


def mark(cell: Any) -> bool | None:
    """Reads a yes or a no. Anything else gives None."""
    return _MARKS.get(header_key(cell))


def is_one_hot(rows: Sequence[Cells], columns: Sequence[int]) -> bool:
    """Says whether these columns hold nothing but yes, no and blanks."""
    return all(mark(row[i]) is not None or is_empty(row[i]) for row in rows for i in columns)


def is_mostly_marks(cells: Iterable[Any]) -> bool:
    """Says whether these are cells of yes and no, with perhaps a few mistakes among them."""
    marks = [mark(cell) for cell in cells if not is_empty(cell)]
    return marks.count(None) < len(marks) / 3


def as_list(cell: Any) -> list[Any] | None:
    """Returns the labels in a cell that holds or spells a list, and None for any other cell."""
    if isinstance(cell, str) and (text := cell.strip()).startswith(("[", "(", "{")):
        items = as_list(_parsed(text))
        return items and [label_name(i) if isinstance(i, int | float) else i for i in items]
    if isinstance(cell, dict):
        return _in_object(cell)
    if not isinstance(cell, list):
        return None
    within = [_in_object(item) if isinstance(item, dict) else None for item in cell]
    return [
        label
        for item, own in zip(cell, within, strict=True)
        for label in own or [item] * (own is None)
    ]


def chosen_in(value: dict[str, Any]) -> list[Any]:
    """Reads an answer of Label Studio's. A path in a taxonomy is one label."""
    paths = ["/".join(path) for path in value.get("taxonomy", [])]
    return [*value.get("choices", []), *paths, *([value["rating"]] if "rating" in value else [])]


def _in_object(cell: dict[str, Any]) -> list[Any] | None:
    fields = {header_key(key): value for key, value in cell.items()}
    if isinstance(fields.get("name"), str):  # A tracker's label.
        return [fields["name"]]
    if "nodes" in fields:  # GitHub's GraphQL.
        return as_list(fields["nodes"])
    if fields and fields.keys() <= {"choices", "taxonomy", "rating"}:
        with contextlib.suppress(TypeError):
            return chosen_in(fields | {"choices": as_list(fields.get("choices", []))})
    if is_one_hot([list(cell.values())], range(len(cell))):  # spaCy's `cats`.
        return [name for name, value in cell.items() if mark(value)]
    return None


def _parsed(text: str) -> Any:
    with contextlib.suppress(ValueError, RecursionError):
        return json.loads(text)
    with (
        contextlib.suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError),
        warnings.catch_warnings(action="ignore"),  # Of unknown escapes.
    ):
        if _PRINTED.fullmatch(text):
            items = re.findall(f"{_QUOTED}|{_NUMBER}", text)
            return [ast.literal_eval(item) if item[0] in "'\"" else item for item in items]
        if text.startswith(("{'", "[{'", "[['")):
            return ast.literal_eval(text)
    return None
