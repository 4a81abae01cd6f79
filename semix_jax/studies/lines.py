"""A sweep's results: one JSON line a run, in files named after the sweep."""

import json
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

import filelock

from semix_jax.config.validation import earlier_values
from semix_jax.errors import UsageError
from semix_jax.runtime import atomic

Line = dict[str, Any]
FORMAT_VERSION = 1
_NEEDED = {
    *("sweep", "paper", "cell", "task", "method", "encoder", "seed", "updates", "settings"),
    *("accuracy", "macro_f1", "train_accuracy", "majority", "majority_macro_f1", "eval_rows"),
    "inputs",
}


def read(folder: Path) -> list[Line]:
    """Returns each run of the folder's own files once, even if two parts both hold it."""
    distinct: dict[tuple[str, str, int], Line] = {}
    for path in sorted(folder.glob("[!.]*.jsonl")):
        for number, text in enumerate(path.read_bytes().splitlines(), 1):
            if text.strip():
                line = _parsed(text, f"Line {number} of {path}")
                distinct.setdefault((line["sweep"], line["cell"], line["seed"]), line)
    return list(distinct.values())


class ResultLog:
    """The folder that lines are added to. Each part writes its own files, and reads them all."""

    def __init__(self, folder: Path, part: tuple[int, int]):
        atomic.check_writable(folder / "lines")
        self._folder, self._suffix = folder, f".part_{part[0]}" * (part[1] > 1)
        lines = read(folder)
        self._known = {(line["sweep"], line["cell"], line["seed"]) for line in lines}
        self._inputs = {(line["sweep"], line["cell"]): line["inputs"] for line in lines}

    def check(self, sweep: str, cell: str, inputs: Callable[[], str]) -> None:
        """Refuses to let earlier lines stand for a cell whose data or files have changed."""
        if (sweep, cell) in self._inputs and self._inputs[sweep, cell] != inputs():
            raise UsageError(
                f"{self._folder} holds lines of {sweep} from other data or files. "
                "Choose another --workdir and --out."
            )

    def has(self, sweep: str, cell: str, seeds: Iterable[int]) -> bool:
        return all((sweep, cell, seed) in self._known for seed in seeds)

    def add(self, sweep: str, lines: Sequence[Line]) -> None:
        new = [line for line in lines if not self.has(sweep, line["cell"], [line["seed"]])]
        path = self._folder / f"{sweep}{self._suffix}.jsonl"
        self._folder.mkdir(parents=True, exist_ok=True)
        with filelock.FileLock(self._folder / ".lock"):
            before = [path.read_text("utf-8").rstrip("\n"), "\n"] if path.exists() else []
            added = atomic.json_lines({"format_version": FORMAT_VERSION, **line} for line in new)
            atomic.write_text(path, [*before, *added])


def _parsed(text: bytes, place: str) -> Line:
    try:
        line = json.loads(text)
        is_later, is_whole = line["format_version"] > FORMAT_VERSION, line.keys() >= _NEEDED
    except (ValueError, KeyError, TypeError):
        is_later = is_whole = False
    if is_later:
        raise UsageError(f"{place} is from a later release. Upgrade semix-jax.")
    if not is_whole:
        raise UsageError(f"{place} is not a result of `semix sweep`. Mend or move that file.")
    if "preset" in line:
        return line
    earlier = earlier_values({"method": line["method"], **line["settings"]})
    return line | {"settings": earlier | line["settings"]}
