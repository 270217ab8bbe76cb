"""Casts around a node whose operator lacks a dtype, where that gives exactly the same values."""

import functools
from collections import defaultdict

from opforge import model as m
from opforge._catalog.parameters import shared_variable
from opforge._onnx.calls import Slot
from opforge._onnx.rewrite.draft import Draft
from opforge._onnx.value_info import ValueInfo
from opforge._onnx.value_types import admits

# Dtypes that hold every value of another, with those that runtimes know best first.
WIDER: dict[str | None, tuple[str, ...]] = {
    **dict.fromkeys(("bool", "int8", "uint8", "int16", "uint16"), ("int32", "int64", "float32")),
    **dict.fromkeys(("int32", "uint32"), ("int64", "float64")),
    **dict.fromkeys(("float16", "bfloat16"), ("float32",)),
    "float32": ("float64",),
}
# These only move, pick or compare elements.
_PICKING = frozenset(
    {
        *("Abs", "ArgMax", "ArgMin", "Ceil", "Clip", "Compress", "Concat", "DepthToSpace", "Equal"),
        *("Expand", "Flatten", "Floor", "Gather", "GatherElements", "GatherND", "GlobalMaxPool"),
        *("Greater", "GreaterOrEqual", "Hardmax", "Identity", "IsInf", "IsNaN", "Less", "Max"),
        *("LessOrEqual", "MaxPool", "Min", "Neg", "NonZero", "OneHot", "Pad", "Relu", "Reshape"),
        *("ReverseSequence", "Round", "Shape", "Sign", "Size", "Slice", "SpaceToDepth", "Split"),
        *("Squeeze", "Tile", "TopK", "Transpose", "Unique", "Unsqueeze", "Where"),
    }
)
# Integers wrap around to the same result, and a float with twice the digits rounds to the same.
_ROUNDING_ONCE = frozenset({"Add", "Div", "Mod", "Mul", "Reciprocal", "Sqrt", "Sub"})


def cast_around(node: Draft) -> None:
    """Leaves alone what it cannot mend, for the check of the finished node to report."""
    call, revision = node.call(), node.revision
    groups: defaultdict[object, list[Slot]] = defaultdict(list)
    for slot in (*call.input_slots(), *call.output_slots()):
        if slot.type and not admits(revision.allowed_types(slot.parameter), slot.type):
            groups[shared_variable(slot.parameter) or slot.parameter.name].append(slot)
    for first, *others in groups.values():
        dtype, allowed = first.info.dtype, revision.allowed_types(first.parameter)
        exact = (w for w in WIDER.get(dtype, ()) if _is_exact(node, first, w))
        wider = next((w for w in exact if m.TensorType(w) in allowed), None)
        if dtype is None or wider is None or first.parameter.role != "operand":
            continue
        node.rules.append("cast-around")
        for name in dict.fromkeys(s.parameter.name for s in (first, *others)):
            if name in node.inputs:
                node.inputs[name] = [
                    value and node.cast(value, wider) for value in node.inputs[name]
                ]
        for slot in others:
            if slot.parameter.role == "result":
                info = ValueInfo(m.TensorType(wider), slot.info.shape)
                node.wrap(slot.position, functools.partial(node.cast, dtype=dtype), info)


def _is_exact(node: Draft, slot: Slot, wider: str) -> bool:
    is_float = "float" in (slot.info.dtype or "")
    if node.domain != m.DEFAULT_DOMAIN:
        return False
    if node.name in ("ReduceMax", "ReduceMin"):
        # Over no elements, the result is the dtype's own limit.
        return is_float or bool(slot.info.count)
    if node.name.startswith("Scatter"):
        return slot.parameter.name == "indices" or not node.has("reduction")
    return node.name in _PICKING or (node.name in _ROUNDING_ONCE and is_float == ("float" in wider))
