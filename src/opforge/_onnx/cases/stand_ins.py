"""Models that mean what a case does, for an engine that lacks the case's floats or its opset."""

import copy
from collections.abc import Iterator

import numpy as np
import onnx

from opforge import model as m
from opforge._onnx import structure as s
from opforge._onnx.calls import Call
from opforge._onnx.cases.case import Case
from opforge._onnx.rewrite.node_changes import changes_affecting, changes_between
from opforge._onnx.run.values import Feeds
from opforge._onnx.value_types import dtype_name

_FLOATS = ("float16", "bfloat16", "float64")


def stand_ins(case: Case) -> Iterator[tuple[onnx.ModelProto, Feeds]]:
    """In float32, and then also in the operator's revision before, where that is the same."""
    call, model, feeds = case.call, case.model, case.feeds
    if call.subgraphs or "Cast" in call.name or not _is_standard(call):
        return
    # The classical models compute in floats, whatever they are given.
    is_classical = call.domain == "ai.onnx.ml" and call.outputs[-1].dtype == "float32"
    dtypes = _FLOATS + ("int32", "int64") * (is_classical and "Encoder" not in call.name)
    if any(info.dtype in dtypes for info in call.inputs):
        model = _in_float32(model, dtypes)
        feeds = {
            name: value.astype("float32") if _is_among(value, dtypes) else value
            for name, value in feeds.items()
        }
        yield model, feeds
    if call.domain == m.DEFAULT_DOMAIN and (opset := _earlier_opset(call)):
        model = copy.deepcopy(model)
        model.opset_import[0].version, model.ir_version = opset, min(model.ir_version, 10)
        yield model, feeds


def _is_standard(call: Call) -> bool:
    return call.revision is not None and call.revision.origin == "onnx"


def _is_among(value: object, dtypes: tuple[str, ...]) -> bool:
    return isinstance(value, np.ndarray) and value.dtype.name in dtypes


def _in_float32(model: onnx.ModelProto, dtypes: tuple[str, ...]) -> onnx.ModelProto:
    model = copy.deepcopy(model)
    for entries, changed in ((model.graph.input, dtypes), (model.graph.output, _FLOATS)):
        for entry in entries:
            if (tensor := s.tensor_type_in(entry.type)) and dtype_name(tensor.elem_type) in changed:
                tensor.elem_type = onnx.TensorProto.FLOAT
    for weight in model.graph.initializer:
        if dtype_name(weight.data_type) in dtypes:
            array = onnx.numpy_helper.to_array(weight).astype("float32")
            weight.CopyFrom(onnx.numpy_helper.from_array(array, weight.name))
    return model


def _earlier_opset(call: Call) -> int | None:
    assert call.operator and call.revision
    opset = call.revision.since - 1
    before = call.operator.at(opset)
    # ONNX Runtime has kept up with the revisions before opset 22.
    if before is None or opset < 21:
        return None
    changes = changes_between(call.operator, call.revision, before)
    found = changes_affecting(call, changes, before)
    return None if any(not one.change.rule.startswith("types-") for one in found) else opset
