"""Before opset 22, onnx infers a pool with one window more than runtimes give it.

Whatever follows from such a shape is wrong too, so a model with one is walked without its declared
shapes. Those are put right when it reaches that opset, or when its pools lose `ceil_mode`.
"""

from collections.abc import Iterable, Mapping
from typing import Any

import onnx

from opforge import model as m
from opforge._onnx import structure as s
from opforge._onnx.calls import Call, Values
from opforge._onnx.rewrite.fragment import Rewrite
from opforge._onnx.scopes import Scope
from opforge._onnx.value_info import ValueInfo
from opforge._onnx.value_types import OMITTED
from opforge._onnx.walk import Walker
from opforge._onnx.windows import pooled_axes

CORRECTED_IN = 22


def is_misinferred(call: Call) -> bool:
    is_pool = call.domain == m.DEFAULT_DOMAIN and call.name in ("AveragePool", "LpPool", "MaxPool")
    if not is_pool or (call.opset or 0) >= CORRECTED_IN or call.integers("ceil_mode") != [1]:
        return False
    return any(axis.overhangs for axis in pooled_axes(call) or ())


def become_right(
    calls: Iterable[Call], targets: Mapping[str, int], rewrites: Mapping[s.Path, Rewrite]
) -> bool:
    """Whether there are misinferred pools, and onnx infers all of them right after this move."""
    pools = [path for call in calls if is_misinferred(call) for path in call.nodes]
    padded = {path for path, rewrite in rewrites.items() if "ceil-by-padding" in rewrite.rules}
    is_corrected = targets.get(m.DEFAULT_DOMAIN, 0) >= CORRECTED_IN
    return bool(pools) and (is_corrected or padded.issuperset(pools))


class RuntimeWalker(Walker):
    """Finds the shapes that a runtime gives."""

    def _call(
        self,
        node: onnx.NodeProto,
        path: s.Path,
        frame: Any,
        scope: Scope,
        inputs: Values,
        declared: Values,
    ) -> Call:
        typed = tuple(info if info.type is OMITTED else ValueInfo(info.type) for info in declared)
        call = super()._call(node, path, frame, scope, inputs, typed)
        if is_misinferred(call):
            sizes = [axis.windows_started for axis in pooled_axes(call) or ()]
            call.outputs = tuple(
                ValueInfo(info.type, (*info.shape[:2], *sizes)) if info.shape else info
                for info in call.outputs
            )
        return call


def correct_declarations(model: onnx.ModelProto, calls: Iterable[Call]) -> None:
    """`calls` are those of a RuntimeWalker."""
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
