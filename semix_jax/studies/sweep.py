"""Runs cells that have no result yet, and keeps a line for each of their seeds."""

import datetime
import functools
import json
import logging
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import jax
from jax.sharding import Mesh

from semix_jax import experiment
from semix_jax.errors import UsageError, first_line
from semix_jax.experiment.setup import Extras, Instrument
from semix_jax.studies import lines, surface, transfer
from semix_jax.studies.grid import Cell
from semix_jax.training.first_stages import FirstStages

_log = logging.getLogger(__name__)


def run(
    cells: Sequence[Cell],
    workdir: Path,
    out: Path,
    part: tuple[int, int] = (0, 1),
    mesh: Mesh | None = None,
) -> None:
    """Does part i of n. A cell that fails is reported, and the others still run."""
    by_first_stage: dict[str, list[Cell]] = {}
    for cell in cells:
        by_first_stage.setdefault(cell.first_stage, []).append(cell)
    ordered = [cell for group in by_first_stage.values() for cell in group]
    # Parts are runs of neighbours, so that they share what they can.
    first, last = (len(ordered) * (part[0] + end) // part[1] for end in (0, 1))
    book = lines.Book(out, part)
    waiting = [c for c in ordered[first:last] if not book.has(c.sweep, c.name, c.config.seeds)]
    _log.info("%d of %d cells are still to run.", len(waiting), last - first)

    started, failed, kept = time.perf_counter(), 0, FirstStages()
    for done, cell in enumerate(waiting):
        if done and cell.first_stage != waiting[done - 1].first_stage:
            kept.clear()
            if cell.config.task != waiting[done - 1].config.task:
                jax.clear_caches()  # Another task has other shapes.
        title = " ".join([cell.config.task, *map("{0[0]}={0[1]}".format, cell.given.items())])
        left = _time_left(time.perf_counter() - started, done, len(waiting))
        _log.info("Cell %d of %d%s: %s", done + 1, len(waiting), left, title)
        folder, extras = workdir / "cells" / cell.name, Extras(kept, _instruments(cell))
        try:
            results = experiment.run(cell.config, folder, mesh, extras)
        except Exception as error:  # Such as a full device, or a missing model.
            failed += 1
            cause = error if isinstance(error, UsageError) else first_line(error)
            _log.warning("Warning: %s failed: %s", title, cause)
        else:
            book.add(cell.sweep, [_line(cell, results, each, folder) for each in results["runs"]])
    if failed:
        raise UsageError(f"{failed} cell(s) failed; see above. The same command tries them again.")


def _instruments(cell: Cell) -> dict[str, Instrument]:
    instruments: dict[str, Instrument] = {}
    if cell.transfer:
        instruments["transfer"] = functools.partial(transfer.measure, cell.transfer)
    if cell.surface:
        instruments["surface"] = functools.partial(surface.measure, cell.surface)
    return instruments


def _line(cell: Cell, results: dict[str, Any], run: dict[str, Any], folder: Path) -> lines.Line:
    line: lines.Line = {"sweep": cell.sweep, "paper": cell.paper, "cell": cell.name}
    line |= {name: results[name] for name in ("task", "method", "encoder")} | run
    line |= {name: results[name] for name in ("eval_rows", "majority", "majority_macro_f1")}
    line["settings"] = cell.settings
    own = folder / f"seed_{run['seed']}"
    for name in ("curve", "transfer", "surface"):
        for path in filter(Path.exists, (own / f"{name}.jsonl", own / f"fold_0/{name}.jsonl")):
            line[name] = list(map(json.loads, path.read_bytes().splitlines()))
    return line


def _time_left(seconds: float, done: int, total: int) -> str:
    if not done:
        return ""
    return f", about {datetime.timedelta(seconds=round(seconds / done * (total - done)))} left"
