"""Puts right the declared sizes that a move shows to be wrong.

Before opset 22, onnx infers a pool with one window more than runtimes give it, and exporters write
that down. Once the pool is of a later opset, or has lost `ceil_mode`, onnx rejects such a size.
"""

from collections.abc import Iterable

import onnx

from opforge._onnx import structure as s
from opforge._onnx.calls import Call


def may_be_stale(calls: Iterable[Call]) -> bool:
    return any(
        "ceil_mode" in call.attributes and call.integers("ceil_mode") == [1] for call in calls
    )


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
