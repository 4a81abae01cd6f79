"""Saving and restoring checkpoints, on disk or in a bucket.

No other module knows Orbax, which is slow to import. With several hosts, each must make the same
calls and see the same folder.
"""

import contextlib
import json
import logging
import signal
import threading
import time
from collections.abc import Callable, Iterator
from typing import Any

import jax
import numpy as np
from etils import epath
from flax import nnx

from semix_jax.errors import Terminated, UsageError, first_line
from semix_jax.runtime import hosts

_log = logging.getLogger(__name__)
_KEPT = 2  # The older serves if the newer is damaged.


class CheckpointTrigger:
    """Saves at intervals and on SIGTERM. All hosts act together, whichever saw the cause."""

    def __init__(self, seconds: float):
        self._seconds, self._saved_at = seconds, time.monotonic()
        self._signalled = False

    @contextlib.contextmanager
    def deferring_sigterm(self) -> Iterator[None]:
        """Notes the signal for `poll`. Only the main thread can."""
        with contextlib.ExitStack() as undo:
            if threading.current_thread() is threading.main_thread():
                before = signal.signal(signal.SIGTERM, self._note_signal)
                undo.callback(signal.signal, signal.SIGTERM, before or signal.SIG_DFL)
            yield

    def poll(self, save: Callable[[], None]) -> None:
        is_late = time.monotonic() - self._saved_at >= self._seconds
        must_stop, is_late = hosts.anywhere(self._signalled, is_late)
        if must_stop or is_late:
            save()
            self._saved_at = time.monotonic()
        if must_stop:
            raise Terminated

    def stop_if_told(self) -> None:
        """For when there is nothing to save."""
        if hosts.anywhere(self._signalled, False)[0]:
            raise Terminated

    def _note_signal(self, *_: object) -> None:
        self._signalled = True


def save_weights(model: nnx.Module, folder: epath.Path) -> None:
    """Writes a nested dict of arrays. Orbax renames the folder once it is whole."""
    import orbax.checkpoint as ocp

    with _writing(folder), ocp.StandardCheckpointer() as checkpointer:
        checkpointer.save(folder, nnx.to_pure_dict(nnx.state(model)), force=True)


def save(record: dict[str, Any], folder: epath.Path) -> None:
    """Adds a checkpoint of JSON's types and arrays, and then removes the oldest."""
    import orbax.checkpoint as ocp

    arrays: dict[str, Any] = {}

    def set_aside(array: np.ndarray | jax.Array) -> dict[str, str]:
        arrays[name := str(len(arrays))] = array
        return {"array": name}

    outline = json.loads(json.dumps(record, default=set_aside))
    items = ocp.args.Composite(
        outline=ocp.args.JsonSave({"record": outline, "arrays": list(arrays)}),
        arrays=ocp.args.PyTreeSave(arrays),
    )
    options = ocp.CheckpointManagerOptions(
        max_to_keep=_KEPT, enable_async_checkpointing=False, cleanup_tmp_directories=True
    )
    with _writing(folder), ocp.CheckpointManager(folder, options=options) as manager:
        manager.save(max(steps(folder), default=0) + 1, args=items, force=True)


def steps(folder: epath.Path) -> list[int]:
    """Numbers the checkpoints whose writing ended, newest first."""
    import orbax.checkpoint as ocp

    return hosts.on_leader(lambda: sorted(ocp.utils.checkpoint_steps(folder), reverse=True))


def latest(folder: epath.Path) -> dict[str, Any] | None:
    """Returns the newest record that is whole, with NumPy's arrays, which suit any devices."""
    for step in steps(folder):
        record, fault = None, "on another host"
        try:
            record = _read(folder / str(step))
        except Exception as error:  # Orbax and TensorStore raise many kinds.
            fault = first_line(error)
        if not hosts.anywhere(record is None)[0]:
            return record
        _log.warning("Warning: %s/%d is damaged or cannot be read (%s).", folder, step, fault)
    return None


def _read(step: epath.Path) -> dict[str, Any]:
    import orbax.checkpoint as ocp

    outline = json.loads((step / "outline" / "metadata").read_bytes())
    on_host = dict.fromkeys(outline["arrays"], ocp.RestoreArgs(restore_type=np.ndarray))
    with ocp.Checkpointer(ocp.CompositeCheckpointHandler()) as checkpointer:
        wanted = ocp.args.Composite(arrays=ocp.args.PyTreeRestore(restore_args=on_host))
        arrays = checkpointer.restore(step, wanted)["arrays"]
    return json.loads(
        json.dumps(outline["record"]),
        object_hook=lambda entry: arrays[entry["array"]] if list(entry) == ["array"] else entry,
    )


@contextlib.contextmanager
def _writing(folder: epath.Path) -> Iterator[None]:
    try:
        yield
    except (OSError, ValueError) as error:  # TensorStore's faults are ValueErrors.
        raise UsageError(
            f"Cannot write to {folder} ({first_line(error)}). What was saved before is kept: "
            "make room, and run the same command again."
        ) from error
