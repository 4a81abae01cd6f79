"""Runs cells that have no result yet, and keeps a line for each of their seeds."""

import datetime
import functools
import hashlib
import json
import logging
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

import jax
from jax.sharding import Mesh
from ml_collections import ConfigDict

from semix_jax.config.validation import CODE
from semix_jax.data import tasks
from semix_jax.errors import UsageError, first_line
from semix_jax.experiment import runner
from semix_jax.experiment.setup import Extras, Instrument
from semix_jax.experiment.stage_cache import StageCache
from semix_jax.results.workdir import file_stamps
from semix_jax.runtime import allocator
from semix_jax.studies import lines, presets, surface, training_fit, transfer, workdirs
from semix_jax.studies.grid import Cell

_log = logging.getLogger(__name__)


def run(
    cells: Sequence[Cell],
    workdir: Path,
    out: Path,
    part: tuple[int, int] = (0, 1),
    mesh: Mesh | None = None,
) -> None:
    """Does part i of n. A cell that fails is reported, and the others still run."""
    if jax.process_count() > 1:
        raise UsageError(
            "A sweep cannot span the hosts of a slice. Give each --part a machine of one host."
        )
    by_first_stage: dict[str, list[Cell]] = {}
    for cell in cells:
        by_first_stage.setdefault(cell.first_stage, []).append(cell)
    ordered = [cell for group in by_first_stage.values() for cell in group]
    # Parts are runs of neighbours, so that they share what they can.
    first, last = (len(ordered) * (part[0] + end) // part[1] for end in (0, 1))
    written, inputs = lines.ResultLog(out, part), _Inputs()
    for cell in ordered[first:last]:
        written.check(cell.sweep, cell.name, functools.partial(inputs.of, cell.config))
    waiting = [c for c in ordered[first:last] if not written.has(c.sweep, c.name, c.config.seeds)]
    _log.info("%d of %d cells are still to run.", len(waiting), last - first)

    started, failed, kept = time.perf_counter(), 0, StageCache()
    for done, cell in enumerate(waiting):
        if done and cell.first_stage != waiting[done - 1].first_stage:
            kept.clear()
            if tasks.name_of(cell.config) != tasks.name_of(waiting[done - 1].config):
                jax.clear_caches()  # Another task has other shapes.
        allocator.release_freed_memory()
        title, left = _title(cell), _time_left(time.perf_counter() - started, done, len(waiting))
        _log.info("Cell %d of %d%s: %s", done + 1, len(waiting), left, title)
        try:
            runs = list(
                presets.run(cell) if cell.preset else _experiment(cell, workdir, mesh, kept)
            )
        except Exception as error:  # Such as a full device, or a missing model.
            failed += 1
            cause = error if isinstance(error, UsageError) else first_line(error)
            _log.warning("Warning: %s failed: %s", title, cause)
        else:
            place = {"sweep": cell.sweep, "paper": cell.paper, "cell": cell.name}
            origin = {"settings": cell.settings, "inputs": inputs.of(cell.config)}
            written.add(cell.sweep, [place | each | origin for each in runs])
    if failed:
        raise UsageError(f"{failed} cell(s) failed; see above. The same command tries them again.")


def _experiment(
    cell: Cell, workdir: Path, mesh: Mesh | None, kept: StageCache
) -> Iterator[lines.Line]:
    folder, extras = workdir / "cells" / cell.name, Extras(kept, _instruments(cell))
    results = runner.run(_with_earlier_seeds(cell.config, folder), folder, mesh, extras)
    for each in results["runs"]:
        if each["seed"] in cell.config.seeds:
            line = workdirs.line(results, each, folder, extras.instruments)
            line["train_accuracy"] = line.pop("training_fit")[0]["accuracy"]
            yield line


def _title(cell: Cell) -> str:
    code = cell.settings.get(CODE)
    shown = {"preset": cell.preset, **cell.given, CODE: code}
    said = (f"{name}={value}" for name, value in shown.items() if value is not None)
    return " ".join([tasks.name_of(cell.config), *said])


class _Inputs:
    """Fingerprints of cells' rows and local files. Each task is read once."""

    def __init__(self) -> None:
        self._of_tasks: dict[str, str] = {}

    def of(self, config: ConfigDict) -> str:
        if (key := config.data.to_json() + config.source.to_json()) not in self._of_tasks:
            self._of_tasks[key] = tasks.load(config).fingerprint()
        both = json.dumps([self._of_tasks[key], file_stamps(config)])
        return hashlib.sha256(both.encode()).hexdigest()[:12]


def _with_earlier_seeds(config: ConfigDict, folder: Path) -> ConfigDict:
    """Another sweep may have left other seeds in the cell's folder, which must keep them."""
    earlier = (int(path.parent.name.split("_")[1]) for path in folder.glob("seed_*/run.json"))
    config = config.copy_and_resolve_references()
    config.seeds = tuple(dict.fromkeys([*config.seeds, *sorted(earlier)]))
    return config


def _instruments(cell: Cell) -> dict[str, Instrument]:
    instruments: dict[str, Instrument] = {"training_fit": training_fit.measure}
    if cell.transfer:
        instruments["transfer"] = functools.partial(transfer.measure, cell.transfer)
    if cell.surface:
        instruments["surface"] = functools.partial(surface.measure, cell.surface)
    return instruments


def _time_left(seconds: float, done: int, total: int) -> str:
    if not done:
        return ""
    return f", about {datetime.timedelta(seconds=round(seconds / done * (total - done)))} left"
