"""One sweep's lines, as variants that were each run on some tasks and seeds."""

import collections
import dataclasses
import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import scipy.stats

from semix_jax.studies.lines import Line

Score = Callable[[Line], float]


def accuracy(line: Line) -> float:
    return 100 * line["accuracy"]


class Difference(NamedTuple):
    mean: float
    half: float  # Of Student's 95% interval; not a number if there is one seed.

    @classmethod
    def of(cls, by_seed: Sequence[float]) -> "Difference":
        if len(by_seed) < 2:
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
        return all(own.get(name) == value for name, value in settings.items())


class Study(NamedTuple):
    name: str
    paper: str | None
    lines: Sequence[Line]
    tasks: list[str]
    variants: list[Variant]
    common: dict[str, Any]  # The settings of every run.

    @classmethod
    def of(cls, name: str, lines: Sequence[Line]) -> "Study":
        """Runs whose settings differ in anything but the task's own never share a variant."""
        tasks = list(dict.fromkeys(line["task"] for line in lines))
        values = collections.defaultdict(set)
        fields = dict.fromkeys(field for line in lines for field in line["settings"])
        for line in lines:
            for field in fields:
                values[line["task"], field].add(json.dumps(line["settings"].get(field)))
        varying = {field for (_, field), seen in values.items() if len(seen) > 1} - {"method"}
        variants: dict[str, Variant] = {}
        for line in lines:
            own = {k: value for k, value in line["settings"].items() if k in varying}
            key = json.dumps([line["method"], own], sort_keys=True)
            variant = variants.setdefault(key, Variant(line["method"], own, {}))
            variant.runs.setdefault(line["task"], {})[line["seed"]] = line
        common = {
            field: value
            for field, value in {"encoder": lines[0]["encoder"], **lines[0]["settings"]}.items()
            if field not in ("task", "method")
            and all((line | line["settings"]).get(field) == value for line in lines)
        }
        return cls(name, lines[0]["paper"], lines, tasks, list(variants.values()), common)

    def transferred(self) -> "Study | None":
        """The same runs, as scored on other tasks."""
        lines = [
            line | target | {"task": f"{line['task']} to {target['task']}"}
            for line in self.lines
            for target in line.get("transfer", [])
        ]
        return self.of(f"{self.name}_transfer", lines) if lines else None

    def counterpart(self, variant: Variant, change: Mapping[str, Any]) -> Variant | None:
        """Finds the variant that differs only by `change`, and by settings that it lacks."""
        for other in self.variants:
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


def difference(
    pairs: Iterable[tuple[Variant, Variant]], tasks: Sequence[str], score: Score = accuracy
) -> Difference | None:
    """Averages over pairs and tasks within each seed that ran them all.

    Seeds are the independent units: tasks and pairs that share a seed share its noise.
    """
    sides = [(a.runs.get(task, {}), b.runs.get(task, {})) for a, b in pairs for task in tasks]
    seeds = set.intersection(*(set(a) & set(b) for a, b in sides)) if sides else set()
    gaps = [np.mean([score(a[seed]) - score(b[seed]) for a, b in sides]) for seed in sorted(seeds)]
    return Difference.of(list(map(float, gaps))) if gaps else None


def spelt(settings: Mapping[str, Any]) -> list[str]:
    return [f"{name}={value}" for name, value in settings.items()]
