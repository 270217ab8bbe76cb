"""The two things that run a model. Only the child process uses them."""

import importlib.util
import re
import warnings
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import onnx

from opforge._base import telemetry
from opforge._models.migrate.inputs import Feeds

Run = Callable[[Feeds], list[Any]]

# What ONNX Runtime says of a model that is valid, and beyond it.
_BEYOND_THE_RUNTIME = re.compile(
    r"NOT_IMPLEMENTED|official support|Unsupported model IR version|not a registered function"
)


class Engine(NamedTuple):
    """`load` looks for external data in the working folder."""

    name: str
    load: Callable[[onnx.ModelProto], Run]


def runtime() -> Engine | None:
    if importlib.util.find_spec("onnxruntime") is None:
        return None
    telemetry.switch_off()
    import onnxruntime

    def load(model: onnx.ModelProto) -> Run:
        options = onnxruntime.SessionOptions()
        options.log_severity_level = 4
        # Its optimiser would fuse the two models in different ways, and could hide a difference.
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
        options.add_session_config_entry(
            "session.model_external_initializers_file_folder_path", "."
        )
        options.add_session_config_entry("session.disable_prepacking", "1")
        data = model.SerializeToString()
        session = onnxruntime.InferenceSession(data, options, ["CPUExecutionProvider"])
        return lambda feeds: list(session.run(None, feeds))

    return Engine(f"onnxruntime {onnxruntime.__version__}", load)


def _load_reference(model: onnx.ModelProto) -> Run:
    from onnx.reference import ReferenceEvaluator

    whole = onnx.ModelProto()
    whole.CopyFrom(model)
    onnx.load_external_data_for_model(whole, ".")
    evaluator = ReferenceEvaluator(whole)

    def run(feeds: Feeds) -> list[Any]:
        with warnings.catch_warnings(), np.errstate(all="ignore"):
            warnings.simplefilter("ignore")
            return list(evaluator.run(None, feeds))

    return run


REFERENCE = Engine("onnx's reference evaluator", _load_reference)


def is_beyond_the_runtime(error: Exception) -> bool:
    return bool(_BEYOND_THE_RUNTIME.search(str(error)))


def cause(error: Exception) -> str:
    """On one line, without the runtime's labels and the paths of its own source files."""
    if "official support" in str(error):
        return "it does not take this opset"
    text = re.sub(r"\[ONNXRuntimeError\] : \d+ : \w+ : |/\S+\.(?:cc|h):\d+ .*?\) ", "", str(error))
    return " ".join(text.split())[:300].rstrip(".") or type(error).__name__
