"""In opset 10, onnx infers that a Slice keeps a named size that it cuts.

ONNX Runtime then reuses the result's buffer for a whole tensor, and stops. A declared name wins
over an inferred one, so each such result gets a name of its own.
"""

from collections.abc import Iterable, Mapping

import onnx

from opforge import model as m
from opforge._onnx import structure as s
from opforge._onnx.calls import Call
from opforge._onnx.dims import Size
from opforge._onnx.value_info import ValueInfo, to_type_proto

MISINFERRED_IN = 10


def declare_cut_sizes(model: onnx.ModelProto, calls: Iterable[Call]) -> None:
    """`calls` are those of a walk through the moved model."""
    for call in calls:
        if (call.domain, call.name) != (m.DEFAULT_DOMAIN, "Slice") or not call.is_sound:
            continue
        given, result = call.inputs[0], call.outputs[0]
        sizes = enumerate(zip(given.shape or (), result.shape or (), strict=False))
        cut = {axis: new for axis, (old, new) in sizes if not isinstance(old, int) and new != old}
        cut |= {axis: None for axis, new in enumerate(result.shape or ()) if new is None}
        for path in call.nodes if cut and result.dtype else ():
            if path[0] == "graph":
                _declare(s.follow(model, path[:-2]), s.follow(model, path).output[0], result, cut)


def _declare(graph: onnx.GraphProto, name: str, info: ValueInfo, cut: Mapping[int, Size]) -> None:
    entries = [entry for entry in (*graph.output, *graph.value_info) if entry.name == name]
    for entry in entries or [graph.value_info.add(name=name)]:
        if not entry.type.tensor_type.HasField("shape"):
            entry.type.CopyFrom(to_type_proto(ValueInfo(info.type, info.shape)))
        for axis, dimension in enumerate(entry.type.tensor_type.shape.dim):
            if axis in cut and not dimension.WhichOneof("value"):
                size = cut[axis]
                dimension.dim_param = size if isinstance(size, str) else f"size {axis} of {name}"
