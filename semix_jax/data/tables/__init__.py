"""Reads texts and labels from the files that users have. `docs/data.md` gives the rules.

bytes ─ formats/ ─ cells ─ layout/ ─ a `Table` ─ meaning/ ─ a `Sheet` ─ writing/ ─ a copy
"""

from semix_jax.data.tables.hints import Hints, Usual
from semix_jax.data.tables.meaning.columns import NoLabels
from semix_jax.data.tables.reader import from_records, read
from semix_jax.data.tables.rows import Labelled

__all__ = ["Hints", "Labelled", "NoLabels", "Usual", "from_records", "read"]
