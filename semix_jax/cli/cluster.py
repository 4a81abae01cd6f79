"""Connecting to the other processes of a run, and exiting without a hang if one fails."""

import contextlib
import functools
import logging
import os
import sys
from collections.abc import Iterator
from typing import Any

from absl import flags

from semix_jax.errors import UsageError, first_line

_DISTRIBUTED = flags.DEFINE_bool(
    "distributed",
    None,
    "Whether JAX looks for the run's other processes. Default: on a TPU, or among Slurm's tasks.",
)
_ADDRESS = flags.DEFINE_string("coordinator_address", None, "By hand: process 0's HOST:PORT.")
_COUNT = flags.DEFINE_integer("num_processes", None, "By hand: how many there are.", lower_bound=1)
_INDEX = flags.DEFINE_integer("process_id", None, "By hand: this one, from 0.", lower_bound=0)
_DEVICES = flags.DEFINE_multi_integer(
    "local_device_ids", None, "A GPU of its host that this process takes. Repeat it for more."
)
_BY_HAND = "--coordinator_address=HOST:PORT, --num_processes and --process_id"
HEARTBEAT_SECONDS = 30  # A process that is silent for this long counts as dead.


@contextlib.contextmanager
def joined() -> Iterator[None]:
    """Connects to the run's other processes, if any. Enter it before anything uses a device."""
    import jax

    from semix_jax.runtime import hosts

    _initialize()
    if jax.process_count() == 1:
        yield
        return
    if not jax.distributed.is_initialized():
        raise UsageError(f"This machine is one of several, but found no others. Give {_BY_HAND}.")
    if not hosts.is_leader():
        logging.getLogger("semix_jax").setLevel(logging.ERROR)  # This hides progress too.
    try:
        yield
    except Exception as error:
        # An orderly exit would wait for the others, which may be dead or waiting for this one.
        print(f"error: {_describe(error)}", file=sys.stderr, flush=True)
        os._exit(1)


def _initialize() -> None:
    import jax

    # Training handles SIGTERM itself, in the same way for one process and for many.
    jax.config.update("jax_enable_preemption_service", False)
    start = functools.partial(
        jax.distributed.initialize,
        local_device_ids=_DEVICES.value,
        heartbeat_timeout_seconds=HEARTBEAT_SECONDS,
    )
    if (_ADDRESS.value, _COUNT.value, _INDEX.value) != (None, None, None):
        start(**_by_hand(_ADDRESS.value or "", _COUNT.value, _INDEX.value))
        return
    on_tpu = "TPU_ML_PLATFORM" in os.environ  # JAX sets it when it finds a chip.
    among_tasks = os.environ.get("SLURM_STEP_NUM_TASKS", "1") != "1"
    if (on_tpu or among_tasks) if _DISTRIBUTED.value is None else _DISTRIBUTED.value:
        try:
            start()
        except ValueError as error:
            if not on_tpu:  # A lone TPU needs no cluster.
                raise UsageError(
                    f"Found no TPU slice, Slurm step or Open MPI job. Give {_BY_HAND}."
                ) from error


def _by_hand(address: str, count: int | None, index: int | None) -> dict[str, Any]:
    host, _, port = address.rpartition(":")
    if not (host and port.isdigit()) or count is None or index is None:
        raise UsageError(f"Give all of {_BY_HAND}.")
    if index >= count:
        raise UsageError(f"--process_id counts from 0, so it must be below {count}.")
    is_local = host in ("localhost", "127.0.0.1", "[::1]")  # Then listen nowhere else.
    return {
        "coordinator_address": address,
        "num_processes": count,
        "process_id": index,
        "cluster_detection_method": "deactivate",
        "coordinator_bind_address": address if is_local else None,
    }


def _describe(error: Exception) -> str:
    if isinstance(error, UsageError | OSError):
        return str(error)
    return (
        f"{type(error).__name__}: {first_line(error)}. If another process has died, its log has "
        "the cause. The same command goes on from the last checkpoint."
    )
