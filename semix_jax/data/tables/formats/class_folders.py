"""A folder that holds a folder for each class, and in those a file for each text."""

from collections.abc import Container, Iterator
from pathlib import Path

from semix_jax.data.tables import table
from semix_jax.data.tables.formats import files
from semix_jax.data.tables.hints import Hints
from semix_jax.data.tables.layout.header import Cells
from semix_jax.errors import UsageError

_SYSTEM_FILES = ("thumbs.db", "desktop.ini", "__macosx")


def read(path: Path, hints: Hints, table_suffixes: Container[str]) -> table.Table:
    folders = list(filter(Path.is_dir, _entries(path)))
    texts = [entry for folder in folders for entry in _entries(folder)]
    if not texts:
        raise UsageError(
            "this folder holds neither a saved dataset nor a folder of texts for each class. "
            "Name a file in it."
        )
    for text in texts:
        if not text.is_file() or text.suffix.lower() in table_suffixes:
            raise UsageError(
                f"{str(text.relative_to(path))!r} is not a text file, and a class's folder can "
                "hold only those. Name one table, or the folder just above the classes."
            )
    files.check_size(sum(text.stat().st_size for text in texts))

    def rows() -> Iterator[tuple[int, Cells]]:
        for number, text in enumerate(texts, 1):
            with files.naming(name := text.relative_to(path).as_posix()):
                cells = ["".join(files.lines(text, hints)), [text.parent.name], name]
            yield number, cells[: len(header)]

    header = ["text", "label"] if hints.labelled else ["text", "label", "file"]
    loose = [f"file {entry.name!r}" for entry in _entries(path) if entry not in folders]
    return table.Table(header, rows, left_out=loose)


def _entries(folder: Path) -> list[Path]:
    return sorted(
        entry
        for entry in folder.iterdir()
        if not entry.name.startswith(".") and entry.name.lower() not in _SYSTEM_FILES
    )
