"""Peak resident memory."""

import os
import resource
import subprocess
import sys
import time


def peak_gigabytes(usage: resource.struct_rusage) -> float:
    return usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e9


def measure(*command: object, **environment: str) -> str:
    """Runs a command without its standard output, and describes its time and memory."""
    started = time.perf_counter()
    child = subprocess.Popen(
        list(map(str, command)), stdout=subprocess.DEVNULL, env=os.environ | environment
    )
    _, status, usage = os.wait4(child.pid, 0)
    if status:
        sys.exit(f"{command} failed.")
    return f"{time.perf_counter() - started:.0f} s, peak {peak_gigabytes(usage):.2f} GB"
