"""What the child process does with a model. It holds one at a time, which bounds its memory."""

import ctypes
import functools
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import onnx

from opforge._onnx import structure as s
from opforge._onnx.io.weights import Weights
from opforge._onnx.run import sessions

_loaded: dict[str, Callable[[Mapping[str, Any]], list[Any]]] = {}


def rejection(model: bytes) -> None:
    onnx.checker.check_model(model, full_check=True)


def infer_shapes(model: bytes) -> None:
    onnx.shape_inference.infer_shapes(model, strict_mode=True, data_prop=True)


def load_on_runtime(model: bytes, setup: sessions.Setup, has_narrow_dtypes: bool) -> None:
    _loaded.clear()
    session = sessions.load(model, setup)
    run = _run_by_bytes if has_narrow_dtypes else _run_by_arrays
    _loaded["run"] = functools.partial(run, session)


def load_on_reference(data: bytes, weights: Weights) -> None:
    from onnx import inliner

    from opforge._onnx.run import reference

    _loaded.clear()
    model = onnx.ModelProto.FromString(data)
    # It mistakes attributes and inputs that a function's caller leaves out.
    model = inliner.inline_local_functions(_with_defaults(model)) if model.functions else model
    weights.embed(model)
    _loaded["run"] = reference.load(model)


def _with_defaults(model: onnx.ModelProto) -> onnx.ModelProto:
    """onnx's inliner drops a function's defaults, so its callers are made to state them."""
    defaults = {s.function_key(function): function.attribute_proto for function in model.functions}
    for node in s.nodes_of(model):
        given = {attribute.name for attribute in node.attribute}
        stated = defaults.get((s.domain_name(node.domain), node.op_type, node.overload), ())
        node.attribute.extend(default for default in stated if default.name not in given)
    return model


def run(feeds: Mapping[str, Any]) -> list[Any]:
    return _loaded["run"](feeds)


def _run_by_arrays(session: Any, feeds: Mapping[str, Any]) -> list[Any]:
    return list(session.run(None, feeds))


def _run_by_bytes(session: Any, feeds: Mapping[str, Any]) -> list[Any]:
    """ONNX Runtime exchanges no bfloat16, float8 or int4 with numpy."""
    given = {}
    for name, array in feeds.items():
        tensor = onnx.numpy_helper.from_array(array)
        empty = sessions.runtime().OrtValue.ortvalue_from_shape_and_type
        given[name] = value = empty(list(array.shape), tensor.data_type)
        if value.tensor_size_in_bytes() != len(data := tensor.raw_data):
            raise NotImplementedError(f"NOT_IMPLEMENTED: it takes no {array.dtype.name}")
        ctypes.memmove(value.data_ptr(), data, len(data))
    return list(map(_array_of, session.run_with_ort_values(None, given)))


def _array_of(value: Any) -> Any:
    if value.element_type() == onnx.TensorProto.STRING:
        return value.numpy()
    data = ctypes.string_at(value.data_ptr(), value.tensor_size_in_bytes())
    tensor = onnx.TensorProto(data_type=value.element_type(), dims=value.shape(), raw_data=data)
    return np.array(onnx.numpy_helper.to_array(tensor))
