"""Which columns to read, and the question that the page asks where that is in doubt."""

import contextlib
import re
from pathlib import Path
from typing import Any, NamedTuple, Self

import python_calamine

from semix_jax.data.tables import Hints, reader
from semix_jax.data.tables.formats import files
from semix_jax.data.tables.layout.header import header_key, is_blank
from semix_jax.data.tables.meaning import columns
from semix_jax.data.tables.meaning.own_columns import CORRECTIONS
from semix_jax.data.tables.sheets import Sheet
from semix_jax.data.tables.table import Table
from semix_jax.data.tables.unlabelled import ROWS_AT_ONCE
from semix_jax.errors import UsageError

_WORKBOOKS = ".xlsx", ".xlsm", ".xls", ".xlsb", ".ods"
_EXAMPLES, _LONGEST_EXAMPLE = 3, 120


class Choice(NamedTuple):
    """As the flags would give it. A label column that the sheet lacks means no labels."""

    sheet: str | None = None
    text: tuple[str, ...] = ()
    pair: str | None = None
    label: str | None = None

    @classmethod
    def of(cls, hints: Hints) -> Self:
        return cls(hints.sheet, hints.texts, hints.pair, hints.label)

    def over(self, other: "Choice") -> "Choice":
        """Keeps what `other` says of the same sheet, where this says nothing."""
        if self.sheet and self.sheet != other.sheet:
            return self
        return Choice._make((own or theirs for own, theirs in zip(self, other, strict=True)))

    def hints(self, given: Hints) -> Hints:
        return given._replace(
            sheet=self.sheet, text=tuple(self.text), pair=self.pair, label=self.label
        )


def is_in_doubt(path: Path, hints: Hints, error: UsageError) -> bool:
    """Says whether a choice of sheet or columns could mend the error that reading gave."""
    if not (table := _table(path, hints)):
        return not hints.sheet and len(_sheets(path)) > 1
    is_named = set(map(header_key, hints.texts)) <= set(table.keys)
    return not is_named or bool(re.search(f"{hints.flag}(text|label)_column", str(error)))


def has_rival_labels(sheet: Sheet) -> bool:
    table, hints = sheet.table, sheet.hints
    return not hints.label and len(columns.label_choices(table, table.top(ROWS_AT_ONCE), hints)) > 1


def question(path: Path, hints: Hints) -> dict[str, Any]:
    """Lists the workbook's sheets, and one sheet's columns with a guess at their roles."""
    titles = _sheets(path)
    if not (table := _table(path, Choice(hints.sheet).hints(hints))):
        return {"sheets": titles, "sheet": hints.sheet, "columns": []}
    top, sides, labels = table.top(), list[list[int]](), list[list[int]]()
    with contextlib.suppress(UsageError):
        sides = columns.text_columns(table, hints)
    with contextlib.suppress(UsageError):
        labels = columns.label_choices(table, top, hints)
    roles = dict.fromkeys(labels[0] if len(labels) == 1 else (), "label")
    roles |= {i: role for role, side in zip(("text", "pair"), sides, strict=False) for i in side}

    def examples(index: int) -> list[str]:
        cells = (str(row[index])[:_LONGEST_EXAMPLE] for row in top if not is_blank(row[index]))
        return list(dict.fromkeys(cells))[:_EXAMPLES]

    unused = (n for n in ("label", CORRECTIONS, "page_label") if header_key(n) not in table.keys)
    return {
        "sheets": titles,
        "sheet": table.sheet.title if table.sheet else None,
        "new_label": next(unused, None),
        # A row that passed for data may be a header whose names are all unknown.
        "first_row": list(map(str, top[0])) if top and table.header_kind == "numbers" else None,
        "columns": [
            {"name": str(name).strip(), "role": roles.get(index), "examples": examples(index)}
            for index, name in enumerate(table.header)
            if not is_blank(name) and index not in table.own.values()
        ],
    }


def _table(path: Path, hints: Hints) -> Table | None:
    """Returns the top of the table. Plain lines have no columns to choose among."""
    with contextlib.suppress(UsageError), files.unpacked(path) as source:
        if source.is_dir() or source.suffix.lower() in reader.READERS:
            table = reader.open_table(source, hints._replace(labelled=False), source.suffix)
            top = list(enumerate(table.top(ROWS_AT_ONCE)))
            return table._replace(rows=lambda: iter(top))
    return None


def _sheets(path: Path) -> list[str]:
    if path.suffix.lower() in _WORKBOOKS:
        with contextlib.suppress(python_calamine.CalamineError, OSError):
            return python_calamine.CalamineWorkbook.from_path(path).sheet_names
    return []
