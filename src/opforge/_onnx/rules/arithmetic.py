"""Folds the arithmetic that models do on sizes."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from opforge._onnx import dims
from opforge._onnx.calls import Call, Values
from opforge._onnx.dims import Size
from opforge._onnx.rules import arrays
from opforge._onnx.rules import helpers as h
from opforge._onnx.rules.registry import RuleSet, Unknown
from opforge._onnx.tensors import INTEGERS
from opforge._onnx.value_info import Item

rules = RuleSet()


def _divide(a: Size, b: Size) -> Size:
    """ONNX rounds towards zero."""
    if isinstance(b, int) and b < 0:
        return dims.multiply(-1, _divide(a, -b))
    if (whole := dims.exact_quotient(a, b)) is not None or dims.lowest(b) < 0:
        return whole
    above, below = (dims.maximum(0, dims.multiply(sign, a)) for sign in (1, -1))
    return dims.subtract(dims.floor_divide(above, b), dims.floor_divide(below, b))


def _modulo(a: Size, b: Size) -> Size:
    """Where neither is negative, `fmod` makes no difference."""
    return dims.remainder(a, b) if dims.lowest(a) >= 0 and dims.lowest(b) >= 0 else None


def _equal(a: Size, b: Size) -> bool | None:
    return False if dims.differ(a, b) else True if a is not None and a == b else None


def _less(a: Size, b: Size) -> bool | None:
    return False if dims.is_at_most(b, a) else dims.is_at_most(dims.add(a, 1), b) or None


def _not(a: Size) -> bool | None:
    return None if a is None else not a


def _and(a: Size, b: Size) -> bool | None:
    return False if 0 in (a, b) else None if None in (a, b) else True


_ELEMENTWISE: dict[str, Callable[..., Item]] = {
    "Abs": lambda a: dims.maximum(a, dims.multiply(-1, a)),
    "Add": dims.add,
    "And": _and,
    "Div": _divide,
    "Equal": _equal,
    "Greater": lambda a, b: _less(b, a),
    "GreaterOrEqual": lambda a, b: _not(_less(a, b)),
    "Less": _less,
    "LessOrEqual": lambda a, b: _not(_less(b, a)),
    "Max": dims.maximum,
    "Min": dims.minimum,
    "Mod": _modulo,
    "Mul": dims.multiply,
    "Neg": lambda a: dims.multiply(-1, a),
    "Not": _not,
    "Or": lambda a, b: _not(_and(_not(a), _not(b))),
    "Sub": dims.subtract,
}
# IEEE 754 says how these round, so every runtime gives the same. Halves are often widened first.
_FLOATS = "float32", "float64"
_OF_FLOATS: dict[str, Callable[..., Any]] = {
    "Abs": np.abs,
    "Add": np.add,
    "Ceil": np.ceil,
    "Div": np.divide,
    "Floor": np.floor,
    "Max": lambda *items: max(items),
    "Min": lambda *items: min(items),
    "Mul": np.multiply,
    "Neg": np.negative,
    "Reciprocal": np.reciprocal,
    "Round": np.rint,
    "Sqrt": np.sqrt,
    "Sub": np.subtract,
}
_REDUCTIONS: dict[str, Callable[..., Item]] = {
    "ReduceMax": dims.maximum,
    "ReduceMin": dims.minimum,
    "ReduceProd": dims.multiply,
    "ReduceSum": dims.add,
}


@rules.fold(*_ELEMENTWISE | _OF_FLOATS)
def _elementwise(call: Call, results: Values) -> Any:
    dtype = call.inputs[0].dtype
    if "broadcast" in call.attributes or all(info.items is None for info in call.inputs):
        raise Unknown
    rows = np.broadcast(*map(arrays.of, call.inputs))
    if dtype in _FLOATS:
        return [_in_floats(dtype, h.known(_OF_FLOATS.get(call.name)), row) for row in rows]
    function = h.known(_ELEMENTWISE.get(call.name) if dtype in (*INTEGERS, "bool") else None)
    return [function(*row) for row in rows]


def _in_floats(dtype: str, function: Callable[..., Any], items: Sequence[Item]) -> float | None:
    if not all(isinstance(item, int | float) and math.isfinite(item) for item in items):
        return None
    with np.errstate(all="ignore"):
        number = float(function(*np.array(items).astype(dtype)))
    return number if math.isfinite(number) else None


@rules.fold(*_REDUCTIONS)
def _reduction(call: Call, results: Values) -> Any:
    items = arrays.first(call).ravel().tolist()
    if results[0].count != 1 or results[0].dtype not in INTEGERS:
        raise Unknown
    return _REDUCTIONS[call.name](*items) if items or call.name == "ReduceProd" else None


@rules.fold("Clip")
def _clip(call: Call, results: Values) -> Any:
    if results[0].dtype not in INTEGERS:
        raise Unknown
    return [
        dims.minimum(raised, h.element(call, "max", raised))
        for item in arrays.first(call).flat
        for raised in [dims.maximum(item, h.element(call, "min", item))]
    ]


@rules.fold("Where")
def _where(call: Call, results: Values) -> Any:
    triples = np.broadcast(*map(arrays.of, call.inputs))
    return [None if test is None and a != b else a if test else b for test, a, b in triples]


@rules.fold("Cast", "CastLike")
def _cast(call: Call, results: Values) -> Any:
    dtype = results[0].dtype

    def cast(item: Item) -> Item:
        if not isinstance(item, int | float):
            return item if dtype in ("int32", "int64") else None
        if dtype == "bool" or dtype in INTEGERS:
            return bool(item) if dtype == "bool" else int(item)
        if dtype in _FLOATS:
            return _in_floats(dtype, float, [item])
        # A half holds these without rounding.
        return float(item) if float(item).is_integer() and abs(item) <= 2048 else None

    return [cast(item) for item in arrays.first(call).flat]
