"""Rows from the files that users save."""

from semix_jax.data.tables.columns import Hints
from semix_jax.data.tables.reader import from_records, read

__all__ = ["Hints", "from_records", "read"]
