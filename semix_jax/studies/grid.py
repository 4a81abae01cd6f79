"""A sweep's file, spread out into checked cells. `docs/sweeps.md` describes it."""

import ast
import dataclasses
import functools
import hashlib
import itertools
import json
import logging
import math
import operator
import runpy
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ml_collections import ConfigDict

from semix_jax import recipe
from semix_jax.classifier.presets import PRESETS
from semix_jax.config import files as config_files
from semix_jax.config import get_config, validation
from semix_jax.errors import UsageError, first_line, suggest
from semix_jax.studies.published import PAPERS

_log = logging.getLogger(__name__)
MAX_CELLS = 10_000
_NOT_FIELDS = ("config", "paper", "transfer", "surface", "preset")
_CLASSIFIER_OPTIONS = ("method", "encoder")
_IMPLIED = validation.implied_values()


@dataclasses.dataclass(frozen=True)
class Cell:
    sweep: str
    config: ConfigDict
    given: Mapping[str, Any]  # The fields that the sweep set.
    paper: str | None = None  # The published table or figure that it belongs to.
    transfer: tuple[str, ...] = ()  # The configs of other tasks to score it on.
    surface: int = 0  # Points along each side of its loss surface.
    preset: str | None = None  # The classifier's, which is then fitted in place of an experiment.

    @property
    def classifier_options(self) -> dict[str, str]:
        return {name: self.config[name] for name in _CLASSIFIER_OPTIONS if name in self.given}

    @property
    def method(self) -> str:
        if not self.preset:
            return self.config.method
        options = ", ".join(self.classifier_options.values())
        return f"{self.preset} preset{f' ({options})' * bool(options)}"

    @property
    def settings(self) -> dict[str, Any]:
        """The fields that bear on a result, if they were set or differ from Zheng's protocol."""
        shown = {*self.given, *self._changed()}
        return {name: value for name, value in self._fields().items() if name in shown}

    @property
    def name(self) -> str:
        """Is equal for cells that give equal results, also in different sweeps."""
        parts = self._changed(), self.transfer, self.surface
        identity = json.dumps(parts, sort_keys=True)
        kind = self.preset or self.config.method.replace(":", ".")  # It names a folder.
        return f"{kind}-{hashlib.sha256(identity.encode()).hexdigest()[:12]}"

    @property
    def first_stage(self) -> str:
        """Is equal for cells whose stage 1 is."""
        return json.dumps(recipe.first_stage_fields(self.config), sort_keys=True)

    def _changed(self) -> dict[str, Any]:
        changed = {name: v for name, v in self._fields().items() if v != _IMPLIED.get(name)}
        return changed | ({"preset": self.method} if self.preset else {})

    def _fields(self) -> dict[str, Any]:
        fields = validation.bearing_on_results(self.config)
        if not self.preset:
            return fields
        kept = ("task", "data.", *[validation.CODE] * ("method" in self.given))
        return {name: value for name, value in fields.items() if name.startswith(kept)}


def cells(path: Path, overrides: Mapping[str, str]) -> list[Cell]:
    """Takes overrides as they were typed. Each replaces its field's value, or values."""
    try:
        grids = [
            {name: value if isinstance(value, list) else [value] for name, value in grid.items()}
            for grid in runpy.run_path(str(path))["get_sweep"]()
        ]
    except Exception as error:  # It is the user's own code.
        raise UsageError(
            f"{path} does not give a sweep ({type(error).__name__}: {first_line(error)}). "
            "Its get_sweep() should return a list of dicts; see docs/sweeps.md."
        ) from error
    count = sum(math.prod(map(len, grid.values())) for grid in grids)
    if not 0 < count <= MAX_CELLS:
        raise UsageError(f"{path} has {count:,} cells. Give from 1 to {MAX_CELLS:,}.")
    distinct: dict[str, Cell] = {}
    for grid in grids:
        for values in itertools.product(*grid.values()):
            cell = _cell(path, dict(zip(grid, values, strict=True)), overrides)
            first = distinct.setdefault(cell.name, cell)
            own, twin = validation.incidental(cell.config), validation.incidental(first.config)
            if field := next(
                (name for name in own | twin if own.get(name) != twin.get(name)), None
            ):
                raise UsageError(
                    f"{path} has cells that differ only in {field}, so their lines would mix. "
                    "Give it one value (for seeds, one tuple), or give each config its own task."
                )
    return list(distinct.values())


def _cell(path: Path, point: dict[str, Any], overrides: Mapping[str, str]) -> Cell:
    if "config" in point:
        config = config_files.load(config_files.locate(str(point["config"])))
    elif "data.train_file" in {*point, *overrides}:
        config = get_config()
    else:
        raise UsageError(
            f'{path} has a grid with no task. Give "config", such as "rte", or "data.train_file".'
        )
    given = {name: value for name, value in point.items() if name not in _NOT_FIELDS}
    for name, value in {**given, **overrides}.items():
        config_files.check_field(str(name), config)
        *parents, leaf = name.split(".")
        group = functools.reduce(operator.getitem, parents, config)
        try:
            group[leaf] = _parsed(value, group.get_type(leaf)) if name in overrides else value
        except (TypeError, ValueError, SyntaxError) as error:
            raise UsageError(f"{name} cannot be {value!r}. See docs/configuration.md.") from error
    validation.check(config)
    recipe.split_method(config.method)

    measures = point.get("paper"), point.get("transfer", ()), point.get("surface", 0)
    cell = Cell(path.stem, config, {**given, **overrides}, *measures, point.get("preset"))
    _check_measures(cell, path)
    if cell.preset is not None:
        _check_preset(cell)
    return cell


def _check_preset(cell: Cell) -> None:
    if cell.preset not in tuple(PRESETS):
        hint = suggest(str(cell.preset), PRESETS)
        raise UsageError(f"There is no preset {cell.preset!r}. {hint}")
    if cell.transfer or cell.surface:
        raise UsageError("Transfer and surfaces are for experiments. Give presets their own grid.")
    used = {*cell.settings, *cell.classifier_options, *validation.incidental(cell.config)}
    if ignored := [name for name in cell.given if name not in used]:
        _log.warning("The %s ignores %s.", cell.method, ", ".join(ignored))


def _check_measures(cell: Cell, path: Path) -> None:
    if cell.paper not in (None, *PAPERS):
        raise UsageError(f"There is no paper {cell.paper!r}. {suggest(str(cell.paper), PAPERS)}")
    if not isinstance(cell.transfer, tuple):
        raise UsageError(f'In {path}, give "transfer" a tuple of configs, such as ("sst2",).')
    for target in cell.transfer:
        config_files.locate(str(target))
    if type(cell.surface) is not int or cell.surface not in (0, *range(3, 102, 2)):
        raise UsageError(f'In {path}, give "surface" an odd number of points, from 3 to 101.')
    is_cross_validated = cell.config.data.folds and not cell.config.data.eval_fraction
    if is_cross_validated and (cell.transfer or cell.surface):
        raise UsageError("Transfer and surfaces need one model a seed. Set data.folds to 0.")


def _parsed(text: str, kind: type) -> Any:
    if kind is str:
        return text
    value = ast.literal_eval(text.capitalize() if kind is bool else text)
    return (value,) if kind is tuple and not isinstance(value, tuple | list) else value
