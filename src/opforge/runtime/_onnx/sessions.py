"""Loads models on ONNX Runtime, where that is installed."""

from typing import Any

import onnx

# Where it has operators that onnx does not know.
DOMAINS = ("", "com.microsoft")


class Unavailable(Exception):
    """ONNX Runtime is absent, or cannot load a model. The text says why."""


def load(model: onnx.ModelProto) -> Any:
    try:
        import onnxruntime
    except ImportError:
        raise Unavailable("it is not installed") from None
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 4
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    # Hundreds of sessions stay loaded, so none gets a thread pool or an arena of its own.
    options.intra_op_num_threads = 1
    options.enable_cpu_mem_arena = False
    try:
        return onnxruntime.InferenceSession(
            model.SerializeToString(), options, ["CPUExecutionProvider"], enable_fallback=False
        )
    except Exception as error:  # Its exceptions have no base of their own.
        raise Unavailable(str(error)) from None
