"""Before opset 22, onnx infers a pool with one window more than runtimes give it.

Exporters write that size down, and onnx rejects it once the pool is of a later opset or has lost
`ceil_mode`. ONNX Runtime's optimiser takes it for the result of a Shape.
"""

import dataclasses
from collections.abc import Iterable

import onnx

from opforge import model as m
from opforge._onnx import structure as s
from opforge._onnx.calls import Call
from opforge._onnx.windows import pooled_axes

_CORRECTED_IN = 22


def is_misinferred(call: Call) -> bool:
    is_pool = call.domain == m.DEFAULT_DOMAIN and call.name in ("AveragePool", "LpPool", "MaxPool")
    if not is_pool or (call.opset or 0) >= _CORRECTED_IN or call.integers("ceil_mode") != [1]:
        return False
    return any(axis.overhangs for axis in pooled_axes(call) or ())


def as_corrected(call: Call) -> Call:
    """The same pool in the opset that infers it right. The way back from there pads it instead."""
    revision = call.operator.at(_CORRECTED_IN) if call.operator else None
    return dataclasses.replace(call, opset=_CORRECTED_IN, revision=revision)


def correct_declarations(model: onnx.ModelProto, calls: Iterable[Call]) -> None:
    """`calls` are those of a walk through the moved model that trusts no declared size."""
    declared: dict[s.Path, dict[str, list[onnx.ValueInfoProto]]] = {}
    for call in calls:
        for path in (path for path in call.nodes if path[0] == "graph"):
            if (entries := declared.get(path[:-2])) is None:
                graph, entries = s.follow(model, path[:-2]), declared.setdefault(path[:-2], {})
                for entry in (*graph.output, *graph.value_info):
                    entries.setdefault(entry.name, []).append(entry)
            for name, info in zip(s.follow(model, path).output, call.outputs, strict=True):
                for entry in entries.get(name, ()):
                    dimensions = entry.type.tensor_type.shape.dim
                    for dimension, size in zip(dimensions, info.shape or (), strict=False):
                        if dimension.HasField("dim_value") and isinstance(size, int):
                            dimension.dim_value = size
