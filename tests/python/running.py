"""Checks models and runs them on a stock ONNX Runtime."""

import contextlib

import numpy as np
import onnx
import onnxruntime

from opforge.runtime import CallError

# What a run may stop at. Its other failures are faults.
RUN_FAILURES = ("fails if", "by zero")
X = np.array([[-1, 0, 2], [3, -4, 5]], np.float32)


def run(model, /, **feeds):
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


class Refused(Exception):
    pass


@contextlib.contextmanager
def refusals():
    try:
        yield
    except (CallError, ZeroDivisionError) as error:
        raise Refused(error) from None
    except Exception as error:
        if not any(words in str(error) for words in RUN_FAILURES):
            raise
        raise Refused(error) from None


def run_quietly(model, **feeds):
    options = onnxruntime.SessionOptions()
    options.log_severity_level, options.intra_op_num_threads = 4, 1
    return onnxruntime.InferenceSession(model.SerializeToString(), options).run(None, feeds)[0]
