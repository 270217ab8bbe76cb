"""Checks models and runs them on a stock ONNX Runtime."""

import numpy as np
import onnx
import onnxruntime

X = np.array([[-1, 0, 2], [3, -4, 5]], np.float32)


def run(model, **feeds):
    """An input named `x` is X unless it is given."""
    onnx.checker.check_model(model, full_check=True)
    if "x" in (value.name for value in model.graph.input):
        feeds = {"x": X} | feeds
    return onnxruntime.InferenceSession(model.SerializeToString()).run(None, feeds)


def imports_of(model):
    return {entry.domain: entry.version for entry in model.opset_import}


def shape_of(model, output=0):
    sizes = model.graph.output[output].type.tensor_type.shape.dim
    return [size.dim_param or size.dim_value or None for size in sizes]
