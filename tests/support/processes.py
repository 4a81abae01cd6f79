"""The experiments' command in processes of its own, on a tiny model."""

import os
import socket
import subprocess
import sys
import time

import numpy as np

from semix_jax.config.files import CONFIGS
from tests.support import tiny

# At these rates, one different dropout mask would move a probability by far over 1e-3.
FIELDS = {
    "data.shots": 3,
    "data.eval_limit": 12,
    "max_length": 12,
    "batch_size": 7,  # No number of devices divides it.
    "stage1.updates": 4,
    "stage2.updates": 6,
    "stage1.learning_rate": 0.01,
    "stage2.learning_rate": 0.01,
}
# Does what `python -m` does, with two savings. transformers would spend seconds on importing
# PyTorch, and a dead process would be waited for half a minute.
RUN_MODULE = """
import importlib.util, runpy, sys
from semix_jax.cli import cluster

find_spec = importlib.util.find_spec
importlib.util.find_spec = lambda name, *rest: None if name == "torch" else find_spec(name, *rest)
cluster.HEARTBEAT_SECONDS = 10
runpy.run_module(sys.argv.pop(1), run_name="__main__")
"""


def start(workdir, cache, *flags, devices=1, program=("semix_jax.main",), **fields):
    """Runs the module that `program` names. A double underscore in a field's name is a dot."""
    fields = FIELDS | {name.replace("__", "."): value for name, value in fields.items()}
    environment = os.environ | {
        "JAX_PLATFORMS": "cpu",
        "JAX_NUM_CPU_DEVICES": str(devices),
        "XDG_CACHE_HOME": str(cache),
        "PYTHONPATH": str(CONFIGS.parent),
    }
    command = [sys.executable, "-c", RUN_MODULE, *program]
    command += ["--config=demo", f"--workdir={workdir}", *flags]
    command += [f"--config.{name}={value}" for name, value in fields.items()]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen(command, env=environment, text=True, **pipes)


def start_pair(workdirs, cache, **fields):
    """Two processes with two devices each, on loopback."""
    with socket.create_server(("127.0.0.1", 0)) as server:
        address = f"--coordinator_address=127.0.0.1:{server.getsockname()[1]}"
    flags = address, "--num_processes=2"
    return [
        start(workdir, cache, *flags, f"--process_id={index}", devices=2, **fields)
        for index, workdir in enumerate(workdirs)
    ]


def finish(process, status=0):
    """Returns its standard output and error."""
    try:
        output, log = process.communicate(timeout=240)
    finally:
        process.kill()
    assert process.returncode == status, log
    return output, log


def wait_for(folder, pattern, process):
    while not any(folder.glob(pattern)):
        assert process.poll() is None, process.communicate()[1]
        time.sleep(0.01)


def probabilities(folder, seed=0):
    lines = tiny.read_lines(folder / f"seed_{seed}/predictions.jsonl")
    return np.array([list(line["probabilities"].values()) for line in lines])
