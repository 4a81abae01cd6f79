"""The cell in which each row keeps what `predict` or `suggest` wrote in it.

It moves with its row, so it outlasts sorting, filtering and the loss of our other columns. It
spells the labels out, so renaming a class throughout the sheet does not look like typing.
"""

import base64
import contextlib
import enum
import hashlib
import json
from collections.abc import Iterable
from typing import Any, NamedTuple, Self

from semix_jax.data.tables.layout.header import header_key

_START, _DIGEST_LENGTH = "semix:", 4


class Origin(enum.StrEnum):
    """What was known of the row's label."""

    NOTHING = ""
    UNAIDED = "u"  # It was given before the sheet had any answer of a model.
    SUGGESTED = "s"  # A model chose the row.
    PLACEHOLDER = "p"  # Its cell held something that is no label, such as a tool's `[]`.


class Record(NamedTuple):
    prediction: Any = None
    final_label: Any = None
    check_order: int | None = None
    origin: Origin = Origin.NOTHING
    columns: str = ""  # As `digests` gives them.

    @classmethod
    def of(cls, cell: Any) -> Self | None:
        if isinstance(cell, str) and cell.startswith(_START):
            with contextlib.suppress(ValueError, TypeError, RecursionError):
                prediction, final, order, origin, columns = json.loads(cell.removeprefix(_START))
                return cls(prediction, final, order, Origin(origin), str(columns))
        return None

    def spelt(self) -> str:
        return _START + json.dumps(self, ensure_ascii=False, separators=(",", ":"))

    def names(self, header: Any) -> bool:
        """Says whether we wrote a column with this header."""
        starts = range(0, len(self.columns), _DIGEST_LENGTH)
        return digests([header]) in {self.columns[at : at + _DIGEST_LENGTH] for at in starts}


def digests(headers: Iterable[Any]) -> str:
    """Lists headers in a few letters each."""
    hashes = (hashlib.sha256(header_key(h).encode(errors="replace")).digest() for h in headers)
    return "".join(base64.b32encode(each).decode()[:_DIGEST_LENGTH] for each in hashes)
