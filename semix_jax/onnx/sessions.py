"""Starting ONNX Runtime on a graph whose weights are in memory."""

from collections.abc import Mapping

import numpy as np
from onnxruntime import InferenceSession, OrtValue, SessionOptions


def start(
    graph: bytes, weights: Mapping[str, np.ndarray], options: SessionOptions
) -> InferenceSession:
    """The session takes a copy of the weights."""
    arrays = [np.ascontiguousarray(weight, np.float32) for weight in weights.values()]
    values = list(map(OrtValue.ortvalue_from_numpy, arrays))
    options.add_external_initializers(list(weights), values)
    options.intra_op_num_threads = 1  # A batch on each core is quicker than sharing one.
    return InferenceSession(graph, options, ["CPUExecutionProvider"])
