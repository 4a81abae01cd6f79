"""Starting ONNX Runtime on a graph whose weights are in memory."""

import os
from collections.abc import Mapping

import numpy as np
from onnxruntime import InferenceSession, OrtValue, SessionOptions


def cores() -> int:
    """Those that this process may use. ONNX Runtime would take all of the machine's."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def start(
    graph: bytes, weights: Mapping[str, np.ndarray], options: SessionOptions
) -> InferenceSession:
    """The session takes a copy of the weights."""
    arrays = [np.ascontiguousarray(weight, np.float32) for weight in weights.values()]
    values = list(map(OrtValue.ortvalue_from_numpy, arrays))
    options.add_external_initializers(list(weights), values)
    options.intra_op_num_threads = options.intra_op_num_threads or cores()
    return InferenceSession(graph, options, ["CPUExecutionProvider"])
