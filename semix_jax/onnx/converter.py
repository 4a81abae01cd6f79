"""The process that `graphs.convert` starts: a request on standard input, a graph in a file."""

import json
import pkgutil
import sys
import traceback
from pathlib import Path
from typing import Any

import jax
import jax.numpy as jnp
import jax2onnx
import onnx

from semix_jax.errors import first_line

_OPSET = 21  # The first with four-bit integers.


def convert(
    function: str,
    options: dict[str, Any],
    inputs: dict[str, list[int | str]],
    outputs: list[str],
    weights: dict[str, list[int]],
) -> onnx.ModelProto:
    run = pkgutil.resolve_name(function)(**options)

    def positional(*arrays: jax.Array) -> list[jax.Array]:
        given = dict(zip(inputs, arrays, strict=False))
        with jax.disable_jit():  # jax2onnx cannot inline a nested jit under JAX 0.11.1 or later.
            results = run(given, dict(zip(weights, arrays[len(inputs) :], strict=True)))
        return [results[name] for name in outputs]

    shapes = [jax.ShapeDtypeStruct(shape, jnp.int32) for shape in inputs.values()]
    shapes += [jax.ShapeDtypeStruct(shape, jnp.float32) for shape in weights.values()]
    model = jax2onnx.to_onnx(
        positional, shapes, opset=_OPSET, input_names=[*inputs, *weights], output_names=outputs
    )
    del model.graph.input[len(inputs) :]
    for name, shape in weights.items():
        tensor = model.graph.initializer.add(
            name=name, dims=shape, data_type=onnx.TensorProto.FLOAT
        )
        tensor.data_location = onnx.TensorProto.EXTERNAL
        tensor.external_data.add(key="location", value="weights")
    return model


if __name__ == "__main__":
    # The converter would spend most of its time on importing its examples and other libraries.
    for unused in ("examples", "equinox", "dm_pix"):
        sys.modules[f"jax2onnx.plugins.{unused}"] = None  # type: ignore[assignment]
    try:
        Path(sys.argv[1]).write_bytes(convert(**json.load(sys.stdin)).SerializeToString())
    except Exception as error:  # The last line goes into the caller's message.
        traceback.print_exc()
        sys.exit(first_line(error))
