"""Writing a graph and its weights as a model that stands alone."""

import contextlib
import logging
from collections.abc import Iterator, Mapping
from pathlib import Path

import numpy as np
import onnx
from onnxruntime import GraphOptimizationLevel, SessionOptions, quantization

from semix_jax.encoders.checkpoints.saved import WORD_TABLES
from semix_jax.errors import UsageError, first_line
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
    options.log_severity_level = 4  # It would log the error that it raises too.
    try:
        sessions.start(model.SerializeToString(), weights, options)
    except Exception as error:  # ONNX Runtime has no class for a failed write.
        raise UsageError(
            f"Could not write {path.name} ({first_line(error)}). Check that the disk has room."
        ) from error


def write_int8(
    path: Path, graph: bytes, weights: Mapping[str, np.ndarray], about: Mapping[str, str]
) -> None:
    """Quantises the matrices now, and their inputs as each batch runs."""
    with _root_logger_left_alone():
        from onnxruntime.quantization.matmul_nbits_quantizer import MatMulNBitsQuantizer

        with atomic.scratch() as folder:
            write(folder / path.name, graph, weights, about)
            model = onnx.load(folder / path.name)
        # Word vectors take four bits. That loses less than dropping half of the words would.
        others = [node.name for node in model.graph.node if not node.input[0].endswith(WORD_TABLES)]
        words = MatMulNBitsQuantizer(
            model, nodes_to_exclude=others, op_types_to_quantize=("Gather",)
        )
        words.process()
        # With all eight bits, sums overflow on processors that lack VNNI.
        quantization.quantize_dynamic(
            words.model.model, path, ["MatMul", "Gather"], per_channel=True, reduce_range=True
        )


@contextlib.contextmanager
def _root_logger_left_alone() -> Iterator[None]:
    """The quantisers would give it a handler and a level, unless it has a handler."""
    logging.getLogger().addHandler(handler := logging.NullHandler())
    try:
        yield
    finally:
        logging.getLogger().removeHandler(handler)
