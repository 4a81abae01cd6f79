"""Vectors and a TMix + SE step against the CPU's float32, and fused attention against plain."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from benchmarks.accelerator.bench import Bench, Finding

_FLOAT32, _BFLOAT16 = 1e-3, 0.1  # At full size, a CPU's bfloat16 errs by 0.01 to 0.025.


class Probe(NamedTuple):
    """An array for `probes.py` to compute."""

    function: str
    fields: dict[str, Any]  # Those of the config.
    on_cpu: bool = False


class Check(NamedTuple):
    found: Probe
    expected: Probe
    tolerance: float  # For the norm of the difference, over the norm of what is expected.


def check(bench: Bench) -> Iterator[Finding]:
    checks, folder = dict(_checks(bench)), bench.scratch / "probes"
    folder.mkdir()
    # Both sides work at once, since nothing here is timed.
    wanted = {_key(probe): probe for each in checks.values() for probe in each[:2]}
    paths = {key: folder / str(number) for number, key in enumerate(wanted)}
    sides = []
    for name, on_cpu in (("parity_cpu", True), ("parity_device", False)):
        own = [(str(paths[key]), *p[:2]) for key, p in wanted.items() if p.on_cpu == on_cpu]
        program = "-m", "benchmarks.accelerator.probes"
        sides.append(bench.start(name, *program, json.dumps(own), cpu=on_cpu))
    try:
        for side in sides:
            side.wait()
    finally:  # After a crash, the arrays so far still count.
        for name, (found, expected, tolerance) in checks.items():
            yield name, compare(paths[_key(found)], paths[_key(expected)], tolerance)


def compare(found: Path, expected: Path, tolerance: float) -> dict[str, Any]:
    """Takes the paths that `probes.py` was given."""
    for path in (found, expected):
        if not path.with_suffix(".npy").exists():
            fault = path.with_suffix(".txt")
            return {"passed": False, "fault": fault.read_text() if fault.exists() else "not run"}
    ours, plain = (np.load(path.with_suffix(".npy")) for path in (found, expected))
    if not np.isfinite(error := float(np.linalg.norm(ours - plain) / np.linalg.norm(plain))):
        return {"passed": False, "fault": "not finite"}
    return {"passed": error < tolerance, "error": error, "tolerance": tolerance}


def _checks(bench: Bench) -> Iterator[tuple[str, Check]]:
    def against_cpu(function: str, tolerance: float, fields: dict, **changes: Any) -> Check:
        fields = {**bench.rte, "seeds": [1], "precision": "float32", **fields}
        return Check(Probe(function, fields | changes), Probe(function, fields, True), tolerance)

    half, shallow = {"precision": "bfloat16"}, {"encoder": str(bench.scratch / "families/bert")}
    # On the device, the seed trains beside another.
    together = {"seeds": [0, 1], "mesh.seeds_at_once": 2}
    yield "step, bfloat16", against_cpu("gradients", _BFLOAT16, shallow, **half, **together)
    yield "BERT-base, bfloat16", against_cpu("vectors", _BFLOAT16, {}, **half)
    own = {**bench.rte, "seeds": [1], **shallow, **half}
    yield "fused attention", Check(Probe("fused", own), Probe("unfused", own), _BFLOAT16)
    for folder in sorted((bench.scratch / "families").iterdir()):
        family = {"encoder": str(folder)}
        yield f"{folder.name}, bfloat16", against_cpu("vectors", _BFLOAT16, family, **half)
        yield f"{folder.name}, float32", against_cpu("vectors", _FLOAT32, family)
    for name in ("cnn", "lstm"):
        yield name, against_cpu("vectors", _FLOAT32, {"encoder": name, "method": "none"})
    yield "step, rematerialised", against_cpu("gradients", _FLOAT32, shallow, rematerialize=True)


def _key(probe: Probe) -> str:
    return json.dumps(probe, sort_keys=True)
