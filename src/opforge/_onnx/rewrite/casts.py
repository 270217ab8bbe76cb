"""Casts around a node whose operator lacks a dtype, where that gives exactly the same values."""

import functools
from collections.abc import Callable

from opforge import model as m
from opforge._catalog.dtypes import HALVES
from opforge._catalog.parameters import shared_variable
from opforge._onnx.calls import Slot
from opforge._onnx.rewrite.node import Node
from opforge._onnx.rewrite.rewriter import Rewriter
from opforge._onnx.value_info import ValueInfo
from opforge._onnx.value_types import admits

# Dtypes that hold every value of another, with those that runtimes know best first.
WIDER: dict[str | None, tuple[str, ...]] = {
    **dict.fromkeys(("bool", "int8", "uint8", "int16", "uint16"), ("int32", "int64", "float32")),
    **dict.fromkeys(("int32", "uint32"), ("int64", "float64")),
    **dict.fromkeys(HALVES, ("float32",)),
    "float32": ("float64",),
}
# These only move, pick or compare elements.
_PICKING = frozenset(
    {
        *("ArgMax", "ArgMin", "Ceil", "Compress", "Concat", "DepthToSpace", "Equal"),
        *("Expand", "Flatten", "Floor", "Gather", "GatherElements", "GatherND", "GlobalMaxPool"),
        *("Greater", "GreaterOrEqual", "Hardmax", "Identity", "IsInf", "IsNaN", "Less", "Max"),
        *("LessOrEqual", "MaxPool", "Min", "NonZero", "OneHot", "Pad", "Relu", "Reshape"),
        *("ReverseSequence", "Round", "Shape", "Sign", "Size", "Slice", "SpaceToDepth", "Split"),
        *("Squeeze", "Tile", "TopK", "Transpose", "Unique", "Unsqueeze", "Where"),
    }
)
# Integers wrap around to the same result, and a float with twice the digits rounds to the same.
_ROUNDING_ONCE = frozenset({"Add", "Div", "Mod", "Mul", "Reciprocal", "Sqrt", "Sub"})


def cast_to_revision(rw: Rewriter) -> None:
    """Leaves alone what it cannot mend, for the check of the finished node to report."""
    revision = rw.node.revision
    for parameter in revision.operands:
        allowed = revision.allowed_types(parameter)
        cast_around(rw, parameter, lambda dtype: admits(allowed, m.TensorType(dtype)))  # noqa: B023


def cast_around(rw: Rewriter, parameter: m.Parameter, takes: Callable[[str], bool]) -> bool:
    """Widens the values that share the parameter's dtype to one that the target `takes`."""
    node, call = rw.node, rw.node.call()
    slots = [
        slot
        for slot in (*call.input_slots(), *call.output_slots())
        if slot.parameter == parameter or shared_variable(parameter) == (slot.variable or None)
    ]
    dtype = next(filter(None, (slot.info.dtype for slot in slots)), None)
    if dtype is None or takes(dtype) or slots[0].parameter.role != "operand":
        return False
    valid = node.revision.allowed_types(parameter)
    exact = (w for w in WIDER.get(dtype, ()) if _is_exact(node, slots[0], w))
    if (wider := next((w for w in exact if takes(w) and m.TensorType(w) in valid), None)) is None:
        return False
    for name in dict.fromkeys(x.parameter.name for x in slots if x.parameter.role == "operand"):
        rw.set_input(name, *(value and rw.cast(value, wider) for value in node.variadic(name)))
    for slot in slots:
        if slot.parameter.role == "result":
            info = ValueInfo(m.TensorType(wider), slot.info.shape)
            rw.wrap(slot.position, functools.partial(rw.cast, dtype=dtype), info)
    rw.rules.append("cast-around")
    return True


def _is_exact(node: Node, slot: Slot, wider: str) -> bool:
    is_float = "float" in (slot.info.dtype or "")
    if node.domain != m.DEFAULT_DOMAIN:
        return False
    if node.name in ("ReduceMax", "ReduceMin"):
        # Over no elements, the result is the dtype's own limit.
        return is_float or bool(slot.info.count)
    if node.name == "Clip":
        # So is a bound that is left out.
        return not is_float or bool(node["min"] and node["max"])
    if node.name in ("Abs", "Neg"):
        # The least integer wraps around, but not on the way back from a float.
        return is_float == ("float" in wider)
    if node.name.startswith("Scatter"):
        return slot.parameter.name == "indices" or not node.has("reduction")
    return node.name in _PICKING or (node.name in _ROUNDING_ONCE and is_float == ("float" in wider))
