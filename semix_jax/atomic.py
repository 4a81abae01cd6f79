"""Writing files so that an interruption never leaves half of one."""

import json
import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any


def write_text(path: Path, chunks: Iterable[str]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.{os.getpid()}.partial")
    try:
        with partial.open("w", encoding="utf-8", newline="\n") as file:
            file.writelines(chunks)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def write_json(path: Path, value: Any) -> None:
    write_text(path, [json.dumps(value, indent=2, ensure_ascii=False), "\n"])


def write_json_lines(path: Path, records: Iterable[Any]) -> None:
    write_text(path, (json.dumps(record, ensure_ascii=False) + "\n" for record in records))
