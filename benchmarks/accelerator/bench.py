"""Running Python commands from the checkout: offline, with empty caches, and up to a deadline.

Each command has its own process, so that it gets the whole device and its crash ends nothing else.
"""

import contextlib
import os
import signal
import subprocess
import sys
import time
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, Self

from benchmarks.processes import NO_STORE

Finding = tuple[str, dict[str, Any]]
"""A name, and its figures. Those of a check include `passed`."""

_CHECKOUT = Path(__file__).parents[2]
# Tiny models spend their time compiling, so a rehearsal skips the optimiser.
_REHEARSAL = {
    "XLA_FLAGS": "--xla_backend_optimization_level=0",
    "JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS": "0",
    "CUDA_VISIBLE_DEVICES": "",
}


class Command:
    def __init__(self, arguments: list[str], variables: dict[str, str], log: Path, deadline: float):
        self._log, self._output, self._deadline = log, log.with_suffix(".out"), deadline
        self._started = time.monotonic()
        with log.open("w") as errors, self._output.open("w") as output:
            self._process = subprocess.Popen(
                arguments,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=errors,
                cwd=_CHECKOUT,
                env=variables,
                start_new_session=True,
            )

    @property
    def output(self) -> str:
        return self._output.read_text(errors="replace")

    @property
    def log(self) -> str:
        return self._log.read_text(errors="replace")

    def wait(self) -> Self:
        """Sets `seconds`, or raises if the command fails or outlasts the deadline."""
        while self._is_running():
            time.sleep(0.01)
        self.seconds = time.monotonic() - self._started
        if status := self._process.returncode:
            raise self._fault(f"ended with status {status}")
        return self

    def wait_for(self, path: Path) -> None:
        while not path.exists():
            if not self._is_running():
                raise self._fault(f"ended without writing {path.name}")
            time.sleep(0.01)

    def kill(self) -> None:
        if self._process.poll() is None:
            os.killpg(self._process.pid, signal.SIGKILL)
            self._process.wait()

    def _is_running(self) -> bool:
        if (is_running := self._process.poll() is None) and time.monotonic() > self._deadline:
            self.kill()
            raise self._fault("ran out of time; raise --minutes")
        return is_running

    def _fault(self, what: str) -> RuntimeError:
        return RuntimeError(f"{self._log.stem} {what}. Its log ends: {self.log[-1500:]}")


class Bench:
    """`scratch` holds the stand-ins, and whatever else is too large for a report."""

    def __init__(self, scratch: Path, logs: Path, is_small: bool):
        self.scratch, self.is_small, self._logs = scratch, is_small, logs
        self._commands: list[Command] = []
        logs.mkdir(parents=True, exist_ok=True)

    @contextlib.contextmanager
    def until(self, deadline: float) -> Iterator[None]:
        """No command outlives the block, or `time.monotonic`'s deadline."""
        self._deadline = deadline
        try:
            yield
        finally:
            while self._commands:
                self._commands.pop().kill()

    def start(self, name: str, *arguments: object, cpu: bool = False) -> Command:
        """Takes Python's arguments. The CPU has caches of its own, so it repeats the work."""
        cache = self.scratch / ("cpu_cache" if cpu else "cache")
        variables = os.environ | {
            "PYTHONPATH": os.pathsep.join([str(_CHECKOUT), os.environ.get("PYTHONPATH", "")]),
            "HF_HUB_OFFLINE": "1",
            "XDG_CACHE_HOME": str(cache),
            **NO_STORE,  # Or the CPU would be handed the device's own vectors.
            "JAX_COMPILATION_CACHE_DIR": str(cache / "compiled"),
        }
        variables |= {"JAX_PLATFORMS": "cpu"} if cpu or self.is_small else {}
        variables |= _REHEARSAL if self.is_small else {}
        command = [sys.executable, *map(str, arguments)]
        self._commands.append(
            Command(command, variables, self._logs / f"{name}.log", self._deadline)
        )
        return self._commands[-1]

    def run(self, name: str, *arguments: object, cpu: bool = False) -> Command:
        return self.start(name, *arguments, cpu=cpu).wait()

    @property
    def rte(self) -> Mapping[str, Any]:
        """What changes in `configs/rte.py`. A rehearsal groups its seeds as an accelerator does."""
        fields = {"encoder": str(self.scratch / "bert"), "data.dir": str(self.scratch / "data")}
        brief = {"stage1.updates": 1, "stage2.updates": 2, "data.eval_limit": 16}
        return fields | (brief | {"mesh.seeds_at_once": 5} if self.is_small else {})
