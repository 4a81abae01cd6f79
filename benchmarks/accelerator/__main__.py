"""Checks and times the project on this machine's accelerator, with no network, models or data.

    python -m benchmarks.accelerator OUT [--small] [--minutes N]

OUT gets report.json, which is rewritten after every finding, and each command's log.
"""

import argparse
import contextlib
import importlib.metadata
import json
import platform
import signal
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from benchmarks.accelerator import classifier, experiment, parity, race
from benchmarks.accelerator.bench import Bench, Finding

Section = Callable[[Bench], Iterator[Finding]]
_SMALL_WIDTH, _SMALL_DEPTH = 32, 2
_PACKAGES = "jax", "flax", "optax", "orbax-checkpoint", "transformers", "torch", "onnxruntime"
_DEVICES = "import jax, json; print(json.dumps([d.device_kind for d in jax.devices()]))"


def machine(bench: Bench) -> Iterator[Finding]:
    """Finds the devices, and makes the weights and rows."""
    versions = {"python": platform.python_version()}
    for name in _PACKAGES:
        with contextlib.suppress(importlib.metadata.PackageNotFoundError):
            versions[name] = importlib.metadata.version(name)
    yield "versions", versions
    sizes = (_SMALL_WIDTH, _SMALL_DEPTH) if bench.is_small else ()
    making = bench.start("stand_ins", "-m", "benchmarks.stand_ins", bench.scratch, *sizes, cpu=True)
    kinds = json.loads(bench.run("devices", "-c", _DEVICES).output.splitlines()[-1])
    yield "devices", {"kinds": kinds}
    if kinds[0] == "cpu" and not bench.is_small:
        raise RuntimeError("JAX finds no GPU or TPU. Install its plugin, or give --small.")
    making.wait()


# Most important first. Each must end by its share of the whole time, so it gets what others leave.
SECTIONS: dict[str, tuple[Section, float]] = {
    "machine": (machine, 0.20),
    "parity": (parity.check, 0.30),
    "experiment": (experiment.check, 0.64),
    "race": (race.run, 0.80),
    "classifier": (classifier.check, 0.98),
}


def run(bench: Bench, seconds: float, path: Path) -> bool:
    """Returns whether every section passed. The report says so only once all have run."""
    sections: dict[str, dict[str, Any]] = {}
    report = {"passed": False, "finished": False, "small": bench.is_small, "sections": sections}
    started = time.monotonic()

    def save() -> None:
        report["seconds"] = time.monotonic() - started
        (partial := path.with_suffix(".partial")).write_text(json.dumps(report, indent=2))
        partial.replace(path)

    for name, (section, share) in SECTIONS.items():
        own = sections[name] = {"passed": False}
        began, is_sound = time.monotonic(), True
        try:
            with bench.until(started + share * seconds):
                for title, finding in section(bench):
                    own[title] = finding
                    is_sound &= finding.get("passed", True)
                    print(f"{name}, {title}: {json.dumps(finding)}", flush=True)
                    save()
            own["passed"] = is_sound
        except Exception as error:  # The later sections still have something to tell.
            own["error"] = f"{type(error).__name__}: {error}"
            print(f"{name} failed. {own['error']}", flush=True)
        own["seconds"] = time.monotonic() - began
        save()
        if section is machine and not own["passed"]:
            return False
    report |= {"passed": all(own["passed"] for own in sections.values()), "finished": True}
    save()
    return bool(report["passed"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path)
    parser.add_argument("--small", action="store_true", help="rehearse on a CPU, with tiny models")
    parser.add_argument("--minutes", type=float, default=9, help="the limit of the whole command")
    arguments = parser.parse_args()
    if (path := arguments.out.resolve() / "report.json").exists():
        sys.exit(f"error: {path} exists. Choose another folder.")
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(143))  # So that the commands end with it.
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(Path(scratch), path.with_name("logs"), arguments.small)
        passed = run(bench, 60 * arguments.minutes, path)
    print(f"{'Passed' if passed else 'Failed'}. The report is {path}.")
    sys.exit(not passed)


if __name__ == "__main__":
    main()
