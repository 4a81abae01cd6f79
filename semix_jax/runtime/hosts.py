"""Agreement between the processes of a run. Each must call these in the same order."""

import json
from collections.abc import Callable
from typing import Any

import jax
import numpy as np
from jax.experimental import multihost_utils

from semix_jax.errors import UsageError


def is_leader() -> bool:
    return jax.process_index() == 0


def on_leader(work: Callable[[], Any]) -> Any:
    """Runs `work` in process 0, and gives every process its result (as JSON) or its error."""
    if jax.process_count() == 1:
        return work()
    reply: dict[str, Any] = {}
    if is_leader():
        try:
            reply = {"result": work()}
        except (UsageError, OSError) as error:
            reply = {"fault": str(error)}
    message = json.dumps(reply).encode()
    size = int(multihost_utils.broadcast_one_to_all(np.int32(len(message))))
    padded = np.frombuffer(message.ljust(max(size, 4096)), np.uint8)  # Short ones share a shape.
    reply = json.loads(multihost_utils.broadcast_one_to_all(padded).astype(np.uint8).tobytes())
    if "fault" in reply:
        raise UsageError(reply["fault"])
    return reply["result"]


def anywhere(*flags: bool) -> list[bool]:
    """Returns, for each flag, whether it is true in any process."""
    if jax.process_count() == 1:
        return list(flags)
    return multihost_utils.process_allgather(np.array(flags)).any(axis=0).tolist()


def differ(value: Any) -> bool:
    """Returns whether the value is not the same in all processes."""
    own = json.dumps(value)
    return anywhere(on_leader(lambda: own) != own)[0]
