"""Parquet files, and the folders that the `datasets` library saves."""

import contextlib
import json
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

from semix_jax.data.labels import label_key
from semix_jax.data.tables import table
from semix_jax.data.tables.formats import files
from semix_jax.data.tables.hints import Hints
from semix_jax.data.tables.layout.header import Cells
from semix_jax.errors import UsageError, first_line

_ROWS_AT_ONCE = 1024


def read_parquet(path: Path, hints: Hints) -> table.Table:
    import pyarrow.parquet

    def records() -> Iterator[dict[str, Any]]:
        with _readable("Parquet"), pyarrow.parquet.ParquetFile(path) as file:
            for batch in file.iter_batches(_ROWS_AT_ONCE):
                yield from batch.to_pylist()

    with _readable("Parquet"):
        schema = pyarrow.parquet.read_schema(path)
        stored = json.loads((schema.metadata or {}).get(b"huggingface", "{}"))
        return _table(schema.names, records, stored.get("info", {}).get("features", {}), hints)


def is_saved_dataset(folder: Path) -> bool:
    return any((folder / name).is_file() for name in ("state.json", "dataset_dict.json"))


def read_saved_dataset(folder: Path, hints: Hints) -> table.Table:
    import datasets

    with _readable("a saved dataset"):
        dataset = datasets.load_from_disk(str(folder.resolve()))
    if isinstance(dataset, datasets.DatasetDict):
        if len(dataset) != 1:
            splits = ", ".join(map(repr, dataset))
            raise UsageError(f"it holds the splits {splits}. Name the folder of one of them.")
        (dataset,) = dataset.values()
    if hints.labelled:
        files.check_size(dataset.data.nbytes)

    def records() -> Iterator[dict[str, Any]]:
        for batch in dataset.with_format("arrow").iter(_ROWS_AT_ONCE):
            yield from batch.to_pylist()

    return _table(dataset.column_names, records, dataset.features.to_dict(), hints)


def _table(
    header: list[str],
    records: Callable[[], Iterable[dict[str, Any]]],
    features: dict[str, Any],
    hints: Hints,
) -> table.Table:
    """Replaces the numbers in each `ClassLabel` column by the names that are stored with it."""
    names = {column: _class_names(features.get(column), hints) for column in header}

    def rows() -> Iterator[tuple[int, Cells]]:
        for number, record in enumerate(records(), 1):
            yield number, [_named(record[column], names[column], number) for column in header]

    return table.Table(header, rows)


def _class_names(feature: Any, hints: Hints) -> list[Any]:
    if isinstance(feature, list):  # Older releases of `datasets` store a list's type this way.
        (feature,) = feature
    if not isinstance(feature, dict):
        return []
    if feature.get("_type") != "ClassLabel":
        return _class_names(feature.get("feature"), hints)
    names, classes = feature["names"], set(map(label_key, hints.classes))
    # A model that was fitted on the numbers is scored on the numbers.
    numbers = list(range(len(names)))
    is_numbered = classes.isdisjoint(map(label_key, names)) and classes & {*map(str, numbers)}
    return numbers if is_numbered else names


def _named(cell: Any, names: list[Any], number: int) -> Any:
    if names and isinstance(cell, list):
        return [_named(item, names, number) for item in cell]
    if not names or not isinstance(cell, int):
        return cell
    if cell >= len(names):
        raise UsageError(f"row {number} has the class {cell}, which has no name. Correct it.")
    return names[cell] if cell >= 0 else None


@contextlib.contextmanager
def _readable(kind: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # A damaged file fails in Arrow, JSON or the library's own code.
        raise UsageError(f"not readable as {kind} ({first_line(error)}). Save it again.") from error
