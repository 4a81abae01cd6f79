"""ONNX graphs of JAX functions. A graph has no weights, so models of one shape share it."""

import dataclasses
import hashlib
import json
import logging
import os
import subprocess
import sys
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from semix_jax.errors import UsageError
from semix_jax.runtime import atomic, cache

_log = logging.getLogger(__name__)


@dataclasses.dataclass(frozen=True)
class Signature:
    """What to convert.

    Attributes:
        function: as `module:name`. It takes the options, and returns a `padded.Function`.
        options: plain JSON.
        inputs: the shape of each array of integers. A string names a size that may vary.
        outputs: the keys of the function's result.
    """

    function: str
    options: Mapping[str, Any]
    inputs: Mapping[str, Sequence[int | str]]
    outputs: Sequence[str]


def convert(signature: Signature, weights: Mapping[str, np.ndarray]) -> bytes:
    """Returns a graph in which each weight is a reference to external data.

    The converter patches JAX's functions, so it runs in a process of its own.
    """
    paths = os.pathsep.join(map(str, sys.path))
    with atomic.scratch() as folder:  # Anything in that process may print, so a file brings it.
        done = subprocess.run(
            [sys.executable, "-P", "-m", "semix_jax.onnx.converter", graph := folder / "graph"],
            input=_request(signature, weights),
            capture_output=True,
            env=os.environ | {"JAX_PLATFORMS": "cpu", "PYTHONPATH": paths},
        )
        if done.returncode:
            lines = done.stderr.decode(errors="replace").splitlines()
            *_, cause = [f"exit code {done.returncode}", *lines]
            raise UsageError(f"The model could not be converted to ONNX: {cause}")
        return graph.read_bytes()


def cached(signature: Signature, weights: Mapping[str, np.ndarray]) -> bytes:
    """Keeps what `convert` gives for an encoder."""

    def converted() -> bytes:
        _log.info("Converting an encoder for ONNX Runtime. This is done once.")
        return convert(signature, weights)

    name = hashlib.sha256(_request(signature, weights) + cache.source_digest().encode()).hexdigest()
    try:
        path = cache.folder("graphs") / name
    except UsageError:  # A service may have nowhere to write.
        return converted()
    return cache.kept(path, converted)


def _request(signature: Signature, weights: Mapping[str, np.ndarray]) -> bytes:
    shapes = {name: weights[name].shape for name in sorted(weights)}
    return json.dumps({**vars(signature), "weights": shapes}).encode()
