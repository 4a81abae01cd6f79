"""Running a command alone, and taking its time and peak memory.

A child's peak counts its parent's, so a module that uses this must import nothing large.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

SEMIX = sys.executable, "-m", "semix_jax"
NO_STORE = {"SEMIX_VECTOR_STORE_MB": "0"}  # A second round would find every vector stored.


def module(name: str) -> tuple[str, ...]:
    return sys.executable, "-m", name


def measure(*command: object, stdin: Path | None = None, **environment: object) -> dict[str, float]:
    """Shows the command's output only if it fails."""
    variables = os.environ | NO_STORE | {name: str(value) for name, value in environment.items()}
    with (
        tempfile.TemporaryFile("w+", errors="replace") as log,
        Path(stdin or os.devnull).open("rb") as source,
    ):
        started = time.perf_counter()
        child = subprocess.Popen(
            list(map(str, command)),
            stdin=source,
            stdout=subprocess.DEVNULL,
            stderr=log,
            env=variables,
        )
        _, status, usage = os.wait4(child.pid, 0)
        seconds = time.perf_counter() - started
        if status:
            log.seek(0)
            sys.exit(f"{log.read()[-4000:]}\n{' '.join(map(str, command))} failed.")
    peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e9
    return {"seconds": seconds, "gigabytes": peak}
