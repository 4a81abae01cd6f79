"""Writing a graph and its weights as a model that stands alone."""

import logging
from collections.abc import Mapping
from pathlib import Path

import numpy as np
import onnx
from onnxruntime import GraphOptimizationLevel, SessionOptions, quantization

from semix_jax.onnx import sessions
from semix_jax.runtime import atomic

_MOST_BYTES = 2_000_000_000  # Past what protobuf holds, the weights get a file of their own.


def write(
    path: Path, graph: bytes, weights: Mapping[str, np.ndarray], about: Mapping[str, str]
) -> None:
    """Folds the constants, and leaves only standard operators. `about` becomes the metadata."""
    model, options = onnx.load_from_string(graph), SessionOptions()
    onnx.helper.set_model_props(model, dict(about))
    options.graph_optimization_level = GraphOptimizationLevel.ORT_ENABLE_BASIC
    options.optimized_model_filepath = str(path)
    if sum(weight.nbytes for weight in weights.values()) > _MOST_BYTES:
        entry = "session.optimized_model_external_initializers_file_name"
        options.add_session_config_entry(entry, f"{path.name}.data")
    sessions.start(model.SerializeToString(), weights, options)


def write_int8(
    path: Path, graph: bytes, weights: Mapping[str, np.ndarray], about: Mapping[str, str]
) -> None:
    """Quantises the matrices now, and their inputs as each batch runs."""
    # The quantiser logs to the root logger, and would give it a handler if it had none.
    logging.getLogger().addHandler(quiet := logging.NullHandler())
    try:
        with atomic.scratch() as folder:
            write(folder / path.name, graph, weights, about)
            # With all eight bits, sums overflow on processors that lack VNNI.
            quantization.quantize_dynamic(
                folder / path.name, path, ["MatMul", "Gather"], per_channel=True, reduce_range=True
            )
    finally:
        logging.getLogger().removeHandler(quiet)
