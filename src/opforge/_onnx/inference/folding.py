"""Carries the elements of small tensors from node to node, so that a computed shape is known.

An element may be a named size or unknown, so the arrays here hold Python objects.
"""

import functools
import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from opforge import model as m
from opforge._onnx import dims
from opforge._onnx.calls import Call, Values
from opforge._onnx.tensors import INTEGERS, MOST_INTEGERS, from_tensor
from opforge._onnx.value_info import Item, ValueInfo

_Array = NDArray[Any]
_EXACT = INTEGERS | {"bool"}


class _Unknown(Exception):
    """The result depends on something that is not known."""


def folded(call: Call, results: Values) -> Values:
    """The results, with their elements where those follow from the call."""
    fold = _FOLDS.get(call.name) if call.domain == m.DEFAULT_DOMAIN else None
    if fold is None or not results or not all(map(_is_small, results)):
        return results
    try:
        found = fold(call, results)
        parts = found if len(results) > 1 else [found]
        return tuple(_with_items(*pair) for pair in zip(results, parts, strict=True))
    # An index or axis that is out of range is reported by the checks, or else at run time.
    except (_Unknown, IndexError, ValueError, OverflowError):
        return results


def is_foldable(domain: str, name: str) -> bool:
    return domain == m.DEFAULT_DOMAIN and name in _FOLDS


def _is_small(info: ValueInfo) -> bool:
    sizes = info.shape or ()
    is_static = all(isinstance(size, int) and size <= MOST_INTEGERS for size in sizes)
    return bool(info.dtype) and is_static and (info.count or 0) <= MOST_INTEGERS


def _with_items(info: ValueInfo, array: Any) -> ValueInfo:
    items = [_within(info.dtype, item) for item in np.asarray(array, object).ravel().tolist()]
    is_useful = len(items) == info.count and (not items or any(i is not None for i in items))
    return ValueInfo(info.type, info.shape, tuple(items)) if is_useful else info


def _within(dtype: str | None, item: Item) -> Item:
    """Integers that would wrap around are given up."""
    if dtype in INTEGERS and isinstance(item, int):
        least, most = _bounds(dtype)
        return item if least <= item <= most else None
    return item if dtype in (*_EXACT, "float16", "float32", "float64") else None


@functools.cache
def _bounds(dtype: str) -> tuple[int, int]:
    limits = np.iinfo(dtype)
    return limits.min, limits.max


def _array(info: ValueInfo) -> _Array:
    if info.shape is None or not _is_small(info):
        raise _Unknown
    items = (None,) * (info.count or 0) if info.items is None else info.items
    return np.array(items, object).reshape([int(size or 0) for size in info.shape])


def _first(call: Call) -> _Array:
    return _array(call.inputs[0])


def _integers(call: Call, name: str) -> list[int]:
    integers = call.integers(name)
    if integers is None:
        raise _Unknown
    return integers


def _axis(call: Call) -> int:
    return (_integers(call, "axis") or [0])[0]


def _constant(call: Call, results: Values) -> Any:
    for name in call.attributes:
        if (attribute := call.value(name)) is None:
            continue
        if attribute.type == attribute.TENSOR:
            return _array(from_tensor(attribute.t)[0])
        if name in ("value_int", "value_ints"):
            return _integers(call, name)
        if name in ("value_float", "value_floats"):
            return attribute.floats[:] if name == "value_floats" else attribute.f
    raise _Unknown


def _filled(call: Call, results: Values) -> Any:
    return [np.ravel(_constant(call, results))[0]] * (results[0].count or 0)


def _shape(call: Call, results: Values) -> Any:
    shape = call.inputs[0].shape
    if shape is None:
        raise _Unknown
    (start,), (end,) = _integers(call, "start") or [0], _integers(call, "end") or [len(shape)]
    return shape[start:end]


def _gather(call: Call, results: Values) -> Any:
    return np.take(_first(call), np.array(_integers(call, "indices"), int), _axis(call))


def _slice(call: Call, results: Values) -> Any:
    data, starts, ends = _first(call), _integers(call, "starts"), _integers(call, "ends")
    axes = _integers(call, "axes") or range(len(starts))
    steps = _integers(call, "steps") or [1] * len(starts)
    index = [slice(None)] * data.ndim
    for axis, start, end, step in zip(axes, starts, ends, steps, strict=True):
        index[axis] = slice(start, end, step)
    return data[tuple(index)]


def _split(call: Call, results: Values) -> Any:
    axis = _axis(call)
    sizes = [int((info.shape or ())[axis] or 0) for info in results]
    return np.split(_first(call), np.cumsum(sizes)[:-1], axis)


def _cast(call: Call, results: Values) -> Any:
    dtype = results[0].dtype

    def cast(item: Item) -> Item:
        if not isinstance(item, int | float):
            return item if dtype in ("int32", "int64") else None
        if dtype in _EXACT:
            return bool(item) if dtype == "bool" else int(item)
        # Every float dtype here holds these without rounding.
        return float(item) if float(item).is_integer() and abs(item) <= 2048 else None

    return [cast(item) for item in _first(call).flat]


def _product(call: Call, results: Values) -> Any:
    if results[0].count != 1 or results[0].dtype not in INTEGERS:
        raise _Unknown
    return functools.reduce(_multiply, [1, *_first(call).flat])


def _range(call: Call, results: Values) -> Any:
    return list(range(*(_integers(call, name)[0] for name in ("start", "limit", "delta"))))


def _where(call: Call, results: Values) -> Any:
    triples = np.broadcast(*map(_array, call.inputs))
    return [None if condition is None else a if condition else b for condition, a, b in triples]


def _each(function: Callable[..., Item]) -> Callable[[Call, Values], Any]:
    """Floats are left alone, since how they round is up to the runtime."""

    def fold(call: Call, results: Values) -> Any:
        if call.inputs[0].dtype not in _EXACT or "broadcast" in call.attributes:
            raise _Unknown
        return [function(*items) for items in np.broadcast(*map(_array, call.inputs))]

    return fold


def _of_numbers(function: Callable[..., Item]) -> Callable[..., Item]:
    return lambda *items: function(*items) if all(isinstance(i, int) for i in items) else None


def _add(a: Item, b: Item) -> Item:
    return a if b == 0 else b if a == 0 else _of_numbers(operator.add)(a, b)


def _multiply(a: Item, b: Item) -> Item:
    if isinstance(a, int) and isinstance(b, int):
        return a * b
    # A name stands for a size, so it cannot take a negative factor.
    sizes = [
        x
        for x in (a, b)
        if (isinstance(x, int) and x >= 0) or (isinstance(x, str) and len(x) < 200)
    ]
    return dims.multiply(*sizes) if len(sizes) == 2 else None


def _divide(a: int, b: int) -> Item:
    return abs(a) // abs(b) * int(math.copysign(1, a * b)) if b else None


def _equal(a: Item, b: Item) -> Item:
    # Exporters test sizes against -1, which no size is.
    if any(isinstance(x, str) and isinstance(y, int) and y < 0 for x, y in ((a, b), (b, a))):
        return False
    return _of_numbers(operator.eq)(a, b)


_ARITHMETIC: dict[str, Callable[..., Item]] = {
    "Abs": abs,
    "And": lambda a, b: bool(a and b),
    "Div": _divide,
    "Greater": operator.gt,
    "GreaterOrEqual": operator.ge,
    "Less": operator.lt,
    "LessOrEqual": operator.le,
    "Max": lambda *items: max(items),
    "Min": lambda *items: min(items),
    "Mod": lambda a, b: a % b if a >= 0 and b > 0 else None,
    "Neg": operator.neg,
    "Not": operator.not_,
    "Or": lambda a, b: bool(a or b),
    "Sub": operator.sub,
}
_FOLDS: dict[str, Callable[[Call, Values], Any]] = {
    **{name: _each(_of_numbers(function)) for name, function in _ARITHMETIC.items()},
    **dict.fromkeys(
        ("Flatten", "Identity", "Reshape", "Squeeze", "Unsqueeze"), lambda call, _: _first(call)
    ),
    "Add": _each(_add),
    "Cast": _cast,
    "CastLike": _cast,
    "Concat": lambda call, _: np.concatenate([*map(_array, call.inputs)], _axis(call)),
    "Constant": _constant,
    "ConstantOfShape": _filled,
    "Equal": _each(_equal),
    "Expand": lambda call, results: np.broadcast_to(_first(call), _array(results[0]).shape),
    "Gather": _gather,
    "Mul": _each(_multiply),
    "Range": _range,
    "ReduceProd": _product,
    "Shape": _shape,
    "Size": lambda call, _: call.inputs[0].count,
    "Slice": _slice,
    "Split": _split,
    "Transpose": lambda call, _: _first(call).transpose(_integers(call, "perm") or None),
    "Where": _where,
}
