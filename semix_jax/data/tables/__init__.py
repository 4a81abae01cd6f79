"""Labelled rows from the files that users save."""

from semix_jax.data.tables.columns import ColumnNames
from semix_jax.data.tables.reader import from_records, read
from semix_jax.data.tables.rows import Row

__all__ = ["ColumnNames", "Row", "from_records", "read"]
