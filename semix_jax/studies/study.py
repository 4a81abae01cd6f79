"""Groups one sweep's results into variants, and measures the differences between them."""

import collections
import dataclasses
import itertools
import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy.stats import ttest_1samp

from semix_jax.config import get_config
from semix_jax.config.validation import CODE, OF_THE_METHOD, flatten
from semix_jax.studies.lines import Line

Score = Callable[[Line], float]
Comparison = tuple[Mapping[int, Line], Mapping[int, Line]]  # Two variants on one task, by seed.
_DEFAULTS = json.loads(json.dumps(flatten(get_config().to_dict())))  # With JSON's types.


def accuracy(line: Line) -> float:
    return 100 * line["accuracy"]


class Difference(NamedTuple):
    mean: float
    low: float = np.nan  # There is no interval if every seed gives the same difference.
    high: float = np.nan

    @classmethod
    def of(cls, by_seed: Sequence[float]) -> "Difference":
        """Returns the mean over seeds, with its 95% Student's t interval."""
        if np.ptp(by_seed) < 1e-9:
            return cls(by_seed[0])
        return cls(float(np.mean(by_seed)), *ttest_1samp(by_seed, 0).confidence_interval(0.95))

    def __str__(self) -> str:
        interval = "" if np.isnan(self.low) else f" [{self.low:+.1f}, {self.high:+.1f}]"
        return f"{self.mean:+.1f}{interval}"


@dataclasses.dataclass
class Variant:
    """A method with particular settings: one row of a table."""

    method: str
    settings: dict[str, Any]  # Only those that distinguish it from other variants.
    runs: dict[str, dict[int, Line]]  # By task and seed.

    @property
    def title(self) -> str:
        return ", ".join(filter(None, [self.method, format_settings(self.settings)]))

    @property
    def is_preset(self) -> bool:
        return any("preset" in line for runs in self.runs.values() for line in runs.values())

    @property
    def data(self) -> dict[str, Any]:
        return {name: value for name, value in self.settings.items() if name.startswith("data.")}

    def has(self, settings: Mapping[str, Any]) -> bool:
        own = {"method": self.method, **self.settings}
        return all(own.get(name, _DEFAULTS.get(name)) == value for name, value in settings.items())


class Study(NamedTuple):
    name: str
    paper: str | None
    lines: Sequence[Line]
    tasks: list[str]
    variants: list[Variant]
    common: dict[str, Any]  # The settings that all runs share.
    by_task: dict[str, dict[str, Any]]  # Further settings that all runs of one task share.

    @classmethod
    def of(cls, name: str, lines: Sequence[Line]) -> "Study":
        """Groups runs by their method and by the settings that vary within a task."""
        tasks = list(dict.fromkeys(line["task"] for line in lines))
        fields = dict.fromkeys(field for line in lines for field in line["settings"])
        values = collections.defaultdict(set)
        for line, field in itertools.product(lines, fields):
            if _applies(field, line):
                values[line["task"], field].add(json.dumps(_setting(line, field)))
        varying = {field for (_, field), seen in values.items() if len(seen) > 1} - {"method"}
        versions = {(line["method"], line["settings"].get(CODE)) for line in lines}
        if len(versions) == len(dict(versions)):  # No method has run with two versions of its code.
            varying.discard(CODE)
        variants: dict[str, Variant] = {}
        for line in lines:
            own = {
                field: _setting(line, field)
                for field in fields
                if field in varying
                and _applies(field, line)
                and (field in line["settings"] or not field.startswith(OF_THE_METHOD))
            }
            # A default is the same variant, whether or not its grid spelt it out.
            changed = {f: value for f, value in own.items() if value != _DEFAULTS.get(f)}
            key = json.dumps([line["method"], changed])
            variant = variants.setdefault(key, Variant(line["method"], {}, {}))
            variant.settings |= own
            variant.runs.setdefault(line["task"], {})[line["seed"]] = line

        constant = [
            f for f in {"encoder": 0} | fields if f not in {"task", "method", CODE, *varying}
        ]
        by_task: dict[str, dict[str, Any]] = {task: {} for task in tasks}
        for line in lines:
            by_task[line["task"]] |= {f: _setting(line, f) for f in constant if _applies(f, line)}
        common = {
            field: value
            for field, value in by_task[tasks[0]].items()
            if all(own.get(field) == value for own in by_task.values())
        }
        by_task = {
            task: {f: v for f, v in own.items() if f not in common and v != _DEFAULTS.get(f)}
            for task, own in by_task.items()
        }
        paper = next((line["paper"] for line in lines if line["paper"]), None)
        return cls(name, paper, lines, tasks, list(variants.values()), common, by_task)

    def transferred(self) -> "Study | None":
        """Returns the same runs with their scores on the transfer tasks, if they have any."""
        lines = [
            line | target | {"task": f"{line['task']} to {target['task']}"}
            for line in self.lines
            for target in line.get("transfer", [])
        ]
        return self.of(f"{self.name}_transfer", lines) if lines else None

    def counterpart(self, variant: Variant, change: Mapping[str, Any]) -> Variant | None:
        """Finds the closest variant that has `change` and otherwise agrees with this one."""
        for other in sorted(self.variants, key=lambda each: -len(each.settings)):
            own = {"method": other.method, **other.settings}
            unchanged = {name: value for name, value in own.items() if name not in change}
            if other is not variant and other.has(change) and variant.has(unchanged):
                return other
        return None

    def baseline(self, variant: Variant) -> Variant | None:
        """Finds the same mixer with no suffix, else `none`, else the first method or variant."""
        simpler, leading = _simpler(variant.method), self.variants[0].method
        if variant.method not in _simpler(leading):  # Or each would be the other's baseline.
            simpler.append(leading)
        for method in (name for name in simpler if name != variant.method):
            if other := self.counterpart(variant, {"method": method}):
                return other
        first = next(other for other in self.variants if other.method == variant.method)
        if first is variant and variant.is_preset:  # It shares only its data with an experiment.
            first = next(other for other in self.variants if other.data == variant.data)
        return None if first is variant else first


def comparisons(pairs: Iterable[tuple[Variant, Variant]], tasks: list[str]) -> list[Comparison]:
    return [(a.runs.get(task, {}), b.runs.get(task, {})) for a, b in pairs for task in tasks]


def difference(compared: Sequence[Comparison], score: Score = accuracy) -> Difference | None:
    """Averages the comparisons within each seed that ran them all, since they share its noise."""
    seeds = sorted(set.intersection(*(set(a) & set(b) for a, b in compared)))
    gaps = [np.mean([score(a[seed]) - score(b[seed]) for a, b in compared]) for seed in seeds]
    return Difference.of(list(map(float, gaps))) if gaps else None


def format_settings(settings: Mapping[str, Any]) -> str:
    return ", ".join(f"{name}={value}" for name, value in settings.items())


def _simpler(method: str) -> list[str]:
    return [method.partition("+")[0], "none"]


def _applies(field: str, line: Line) -> bool:
    return "preset" not in line or field.startswith(("data.", CODE))


def _setting(line: Line, field: str) -> Any:
    return line["settings"].get(field, line.get(field, _DEFAULTS.get(field)))
