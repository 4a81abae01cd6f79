"""One sweep's lines, as variants that were each run on some tasks and seeds."""

import collections
import dataclasses
import itertools
import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import scipy.stats

from semix_jax.config import get_config
from semix_jax.config.validation import OF_THE_METHOD, flatten
from semix_jax.studies.lines import Line

Score = Callable[[Line], float]
Runs = Mapping[int, Line]  # By seed.
_DEFAULTS = json.loads(json.dumps(flatten(get_config().to_dict())))  # Spelt as in a line.


def accuracy(line: Line) -> float:
    return 100 * line["accuracy"]


class Difference(NamedTuple):
    mean: float
    half: float  # Of Student's 95% interval; not a number if the seeds show no spread.

    @classmethod
    def of(cls, by_seed: Sequence[float]) -> "Difference":
        if np.ptp(by_seed) < 1e-9:
            return cls(by_seed[0], np.nan)
        half = scipy.stats.t.ppf(0.975, len(by_seed) - 1) * scipy.stats.sem(by_seed)
        return cls(float(np.mean(by_seed)), half)

    def __str__(self) -> str:
        low, high = self.mean - self.half, self.mean + self.half
        return f"{self.mean:+.1f}" + ("" if np.isnan(low) else f" [{low:+.1f}, {high:+.1f}]")


@dataclasses.dataclass
class Variant:
    method: str
    settings: dict[str, Any]  # Those that tell it from others.
    runs: dict[str, dict[int, Line]]  # By task and seed.

    @property
    def title(self) -> str:
        return ", ".join([self.method, *spelt(self.settings)])

    def has(self, settings: Mapping[str, Any]) -> bool:
        own = {"method": self.method, **self.settings}
        return all(own.get(name, _DEFAULTS.get(name)) == value for name, value in settings.items())


class Study(NamedTuple):
    name: str
    paper: str | None
    lines: Sequence[Line]
    tasks: list[str]
    variants: list[Variant]
    common: dict[str, Any]  # The settings of every run.
    by_task: dict[str, dict[str, Any]]  # Those of every run of one task, besides.

    @classmethod
    def of(cls, name: str, lines: Sequence[Line]) -> "Study":
        """Runs whose settings differ in anything but the task's own never share a variant."""
        tasks = list(dict.fromkeys(line["task"] for line in lines))
        fields = dict.fromkeys(field for line in lines for field in line["settings"])
        values = collections.defaultdict(set)
        for line, field in itertools.product(lines, fields):
            values[line["task"], field].add(json.dumps(_setting(line, field)))
        varying = {field for (_, field), seen in values.items() if len(seen) > 1} - {"method"}
        variants: dict[str, Variant] = {}
        for line in lines:
            own = {
                field: _setting(line, field)
                for field in fields
                if field in varying
                and (field in line["settings"] or not field.startswith(OF_THE_METHOD))
            }
            key = json.dumps([line["method"], own])
            variant = variants.setdefault(key, Variant(line["method"], own, {}))
            variant.runs.setdefault(line["task"], {})[line["seed"]] = line

        steady = [f for f in {"encoder": 0} | fields if f not in {"task", "method", *varying}]
        by_task = {line["task"]: {f: _setting(line, f) for f in steady} for line in lines}
        common = {
            field: value
            for field, value in by_task[tasks[0]].items()
            if all(own[field] == value for own in by_task.values())
        }
        by_task = {
            task: {f: v for f, v in own.items() if f not in common and v != _DEFAULTS.get(f)}
            for task, own in by_task.items()
        }
        paper = next((line["paper"] for line in lines if line["paper"]), None)
        return cls(name, paper, lines, tasks, list(variants.values()), common, by_task)

    def transferred(self) -> "Study | None":
        """The same runs, as scored on other tasks."""
        lines = [
            line | target | {"task": f"{line['task']} to {target['task']}"}
            for line in self.lines
            for target in line.get("transfer", [])
        ]
        return self.of(f"{self.name}_transfer", lines) if lines else None

    def counterpart(self, variant: Variant, change: Mapping[str, Any]) -> Variant | None:
        """Finds the variant that differs by `change`, and by the fewest settings of a method."""
        for other in sorted(self.variants, key=lambda each: -len(each.settings)):
            own = {"method": other.method, **other.settings}
            unchanged = {name: value for name, value in own.items() if name not in change}
            if other is not variant and other.has(change) and variant.has(unchanged):
                return other
        return None

    def baseline(self, variant: Variant) -> Variant | None:
        """Takes off the suffix, or else the method; failing that, the method's first variant."""
        simpler = variant.method.partition("+")[0], "none"
        for method in (name for name in simpler if name != variant.method):
            if other := self.counterpart(variant, {"method": method}):
                return other
        first = next(other for other in self.variants if other.method == variant.method)
        return None if first is variant else first


def sides(
    pairs: Iterable[tuple[Variant, Variant]], tasks: Sequence[str]
) -> list[tuple[Runs, Runs]]:
    """Lists a comparison for each pair on each task."""
    return [(a.runs.get(task, {}), b.runs.get(task, {})) for a, b in pairs for task in tasks]


def difference(compared: Sequence[tuple[Runs, Runs]], score: Score = accuracy) -> Difference | None:
    """Averages over comparisons within each seed that ran them all.

    Seeds are the independent units: comparisons that share a seed share its noise.
    """
    seeds = sorted(set.intersection(*(set(a) & set(b) for a, b in compared)))
    gaps = [np.mean([score(a[seed]) - score(b[seed]) for a, b in compared]) for seed in seeds]
    return Difference.of(list(map(float, gaps))) if gaps else None


def spelt(settings: Mapping[str, Any]) -> list[str]:
    return [f"{name}={value}" for name, value in settings.items()]


def _setting(line: Line, field: str) -> Any:
    return line["settings"].get(field, line.get(field, _DEFAULTS.get(field)))
