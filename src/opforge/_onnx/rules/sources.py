"""Operators that make a tensor from attributes, from sizes, or by chance."""

from typing import Any

import numpy as np

from opforge._onnx import dims
from opforge._onnx.calls import Call, Values
from opforge._onnx.dims import Size
from opforge._onnx.problems import Mismatch
from opforge._onnx.rules import helpers as h
from opforge._onnx.rules.registry import RuleSet, Shapes, Unknown
from opforge._onnx.tensors import from_tensor
from opforge._onnx.value_info import shape_text

rules = RuleSet()


@rules.shapes("Constant")
def _constant(call: Call) -> Shapes:
    for name in call.attributes:
        if (attribute := call.value(name)) is None or not call.parameter(name):
            continue
        if name in ("value", "sparse_value"):
            return tuple((attribute.t if name == "value" else attribute.sparse_tensor).dims[:])
        count = len(attribute.ints) + len(attribute.floats) + len(attribute.strings)
        return (count,) if name.endswith("s") else ()
    return None


@rules.fold("Constant")
def _held(call: Call, results: Values) -> Any:
    for name in call.attributes:
        if (attribute := call.value(name)) is None:
            continue
        if attribute.type == attribute.TENSOR:
            return h.known(from_tensor(attribute.t)[0].items)
        if name in ("value_int", "value_ints"):
            return h.integers(call, name)
        if name in ("value_float", "value_floats"):
            return attribute.floats[:] if name == "value_floats" else attribute.f
    raise Unknown


@rules.shapes("ConstantOfShape")
def _constant_of_shape(call: Call) -> Shapes:
    if (value := call.value("value")) and value.t.dims[:] != [1]:
        shape = shape_text(tuple(value.t.dims))
        raise Mismatch(f"`value` has the shape {shape}, but must be a vector of one element")
    return h.as_shape(call, "input")


@rules.fold("ConstantOfShape")
def _filled(call: Call, results: Values) -> Any:
    return (_held(call, results) if call.attributes else (0.0,)) * (results[0].count or 0)


@rules.shapes("Range")
def _range(call: Call) -> Shapes:
    # Exporters, and ONNX's own bodies, write vectors of one element, though the text forbids them.
    names = "start", "limit", "delta"
    start, limit, delta = (h.element(call, name) for name in names)
    if call.info("delta").numbers == (0,):
        raise Mismatch("`delta` cannot be 0")
    if call.inputs[0].dtype in ("float32", "float64"):
        return (_steps(*(call.info(name).numbers for name in names)),)
    if isinstance(delta, int) and delta < 0:
        start, limit, delta = limit, start, -delta
    count = (
        dims.ceil_divide(dims.subtract(limit, start), delta) if dims.lowest(delta) >= 0 else None
    )
    return (dims.maximum(0, count),)


def _steps(*bounds: tuple[float, ...] | None) -> Size:
    """Of floats. It is known where the precision of the arithmetic makes no difference."""
    numbers = [bound[0] for bound in bounds if bound]
    if len(numbers) < 3:
        return None
    start, limit, delta = numbers
    with np.errstate(all="ignore"):
        span = np.float32(limit) - np.float32(start)
        counts = np.ceil(
            [(limit - start) / delta, float(span) / delta, float(span / np.float32(delta))]
        )
    return max(int(counts[0]), 0) if abs(counts[0]) < 2**62 and len(set(counts)) == 1 else None


@rules.fold("Range")
def _counted(call: Call, results: Values) -> Any:
    start, delta = h.known(h.element(call, "start")), h.element(call, "delta")
    return [dims.add(start, dims.multiply(i, delta)) for i in range(results[0].count or 0)]


@rules.shapes("Shape")
def _shape(call: Call) -> Shapes:
    return (None if call.inputs[0].shape is None else len(_sizes(call, ())),)


@rules.fold("Shape")
def _sizes(call: Call, results: Values) -> Any:
    shape = h.shape_of(call)
    return shape[h.integer(call, "start") : h.integer(call, "end", len(shape))]


@rules.shapes("Size")
def _size(call: Call) -> Shapes:
    return ()


@rules.fold("Size")
def _count(call: Call, results: Values) -> Any:
    return dims.multiply(*h.shape_of(call))


@rules.shapes("RandomNormal", "RandomUniform")
def _random(call: Call) -> Shapes:
    return h.as_shape(call, "shape")


@rules.shapes("Multinomial")
def _multinomial(call: Call) -> Shapes:
    return h.ranked(call, 0, 2)[0], h.integer(call, "sample_size", 1)
