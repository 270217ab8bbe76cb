"""Quantisation, and products of integers, which stay exact."""

import math
from collections.abc import Callable

import numpy as np

from opforge._onnx.rewrite.builder import Builder
from opforge._onnx.rewrite.node import Node
from opforge._onnx.rewrite.pattern_set import PatternSet
from opforge._onnx.rewrite.patterns.standard.values import (
    Value,
    concat,
    operand,
    optional,
    positions,
)
from opforge._onnx.rewrite.refusals import Declined, Refused
from opforge._onnx.value_types import dtype_code

patterns = PatternSet()

# A float32 holds every integer up to here.
_EXACT = 2**24


def _bits(dtype: str) -> int:
    return int(dtype.rpartition("int")[2])


def _real(node: Node, b: Builder, name: str) -> Value:
    """An input as float32. A constant of a dtype that the target lacks is stored anew."""
    x = operand(node, b, name)
    is_recent = x.dtype.endswith(("int2", "int4")) or x.dtype[:6] in ("float4", "float6", "float8")
    if not is_recent or not node.is_constant(name):
        return x.cast("float32")
    if b.takes("Cast", x.name, to=dtype_code("float32")):
        return x.cast("float32")
    array = node.array(name).astype("float32")
    if "float" in x.dtype:
        narrow = "float32" if "e8m0" in x.dtype else "float16"
        return Value(b, b.constant(array, narrow, name)).cast("float32")
    # Two to a byte, so that the file does not grow: the first half is in the high digits.
    low = -8 * x.dtype.startswith("int")
    high_digits, low_digits = np.pad(array.ravel() - low, (0, array.size % 2)).reshape(2, -1)
    packed = Value(b, b.constant(high_digits * 16 + low_digits, "uint8", name)).cast("float32")
    first = (packed / 16).op("Floor")
    both = concat([first, packed - first * 16], 0)
    return (both.cut(0, -1) if array.size % 2 else both).reshape(*array.shape) + low


def _spread(node: Node, parameter: Value) -> Value:
    """A scale or a zero point, so that it broadcasts with `x`."""
    x, axis, block = operand(node, parameter.b, "x"), node.value("axis"), node.value("block_size")
    if parameter.info.count == 1:
        return parameter.reshape() if parameter.rank else parameter
    if block:
        return parameter.take(positions(x.b, x.size(axis)) // block, axis)
    if node.revision.since < 13:
        return parameter.reshape()
    return parameter.along(axis, -axis if axis < 0 else x.rank)


@patterns.decomposition("DequantizeLinear")
def shift_and_scale(node: Node, b: Builder) -> str:
    x, scale = _real(node, b, "x"), _spread(node, _real(node, b, "x_scale"))
    if node["x_zero_point"] and any(node.info("x_zero_point").numbers or [True]):
        if node.dtype("x") == "int32":
            shift = _spread(node, operand(node, b, "x_zero_point"))
            x = (operand(node, b, "x") - shift).cast("float32")
        else:
            x -= _spread(node, _real(node, b, "x_zero_point"))
    node.ignore("output_dtype")
    return (x * scale).cast(Value(b, node.outputs[0]).dtype).name


def _saturated(x: Value, zero: Value | None, dtype: str) -> Value:
    """Rounds to an integer dtype. As in ONNX Runtime, a NaN becomes the least."""
    low = 0 if dtype.startswith("uint") else -(2 ** (_bits(dtype) - 1))
    y = x.op("Round") + (zero or 0)
    return (y > low).where(y.op("Min", low + 2 ** _bits(dtype) - 1), low).cast(dtype)


@patterns.decomposition("QuantizeLinear")
def scale_and_round(node: Node, b: Builder) -> str:
    if node.value("precision") not in (None, 0, "undefined", "float32"):
        raise Refused("Its `precision` is not float32, and runtimes differ on how that rounds")
    node.ignore("output_dtype")
    dtype, saturates = Value(b, node.outputs[0]).dtype, node.value("saturate")
    y = _real(node, b, "x") / _spread(node, _real(node, b, "y_scale"))
    zero = _spread(node, _real(node, b, "y_zero_point")) if node["y_zero_point"] else None
    if "float" in dtype:
        settings = {"to": dtype_code(dtype), "saturate": saturates}
        return (y + (zero or 0)).op("Cast", opset=node.opset, **settings).name
    return _saturated(y, zero, dtype).name


@patterns.decomposition("DynamicQuantizeLinear")
def quantize_by_range(node: Node, b: Builder) -> list[str]:
    """onnx's body divides by 0 where all elements are 0. ONNX Runtime then takes a scale of 1."""
    x = operand(node, b, "x")
    high = x.op("ReduceMax", keepdims=0).op("Max", 0)
    low = x.op("ReduceMin", keepdims=0).op("Min", 0)
    scale = high.equals(low).where(1, (high - low) / 255)
    zero = _saturated(-low / scale, None, "uint8")
    return [x.op("QuantizeLinear", scale, zero).name, scale.name, zero.name]


def _centred(node: Node, b: Builder, name: str, dtype: str, axis: int) -> Value:
    """An input less its zero point. A vector of those lies along `axis`."""
    x = operand(node, b, name).cast(dtype)
    zero = optional(node, b, f"{name.lower()}_zero_point")
    if zero is None or not any(zero.info.numbers or [True]):
        return x
    return x - _lined_up(zero.cast(dtype), axis)


def _lined_up(parameter: Value, axis: int) -> Value:
    """`axis` counts from the end."""
    if parameter.info.rank != 1:
        return parameter
    return parameter.reshape() if parameter.info.count == 1 else parameter.along(axis, -axis)


def _in_digits(x: Value, terms: int, linear: Callable[[Value], Value]) -> Value:
    """Sums of `terms` products of `x` and a weight, both at most 255 in size, as int32.

    Runtimes convolve only floats, and multiply them far faster than integers. So `x` is split into
    digits that are small enough for float32 to hold every sum.
    """
    room = _EXACT // (255 * max(terms, 1))
    if room < 2:
        raise Refused("Its sums are too long for float32 to hold them exactly")
    count = math.ceil(8 / (room.bit_length() - 1))
    base, parts = 2 ** math.ceil(8 / count), []
    for _ in range(count - 1):
        higher = (x / base).op("Floor")
        parts.append(linear(x - higher * base).cast("int32"))
        x = higher
    total = linear(x).cast("int32")
    for part in reversed(parts):
        total = total * base + part
    return total


@patterns.decomposition("MatMulInteger")
def integer_product_in_floats(node: Node, b: Builder) -> str:
    lengths = (*(node.info("A").shape or ())[-1:], *(node.info("B").shape or ())[-2:][:1])
    if (terms := next((size for size in lengths if isinstance(size, int)), None)) is None:
        raise Declined
    x, weights = _centred(node, b, "A", "float32", -2), _centred(node, b, "B", "float32", -1)
    return _in_digits(x, terms, lambda digit: digit @ weights).name


@patterns.decomposition("MatMulInteger", fallback=1)
def integer_product_in_int32(node: Node, b: Builder) -> str:
    return (_centred(node, b, "A", "int32", -2) @ _centred(node, b, "B", "int32", -1)).name


@patterns.decomposition("ConvInteger")
def integer_conv_in_floats(node: Node, b: Builder) -> str:
    rank = node.rank("w")
    terms = math.prod(node.size("w", axis) for axis in range(1, rank))
    x, weights = (_centred(node, b, name, "float32", -rank) for name in "xw")
    return _in_digits(x, terms, lambda digit: digit.op("Conv", weights, **node.given())).name


def _requantized(node: Node, total: Value, first: Value, second: Value) -> str:
    """`first` and `second` are the scales of the factors. The order is ONNX Runtime's."""
    scale, zero = (operand(node, total.b, f"y_{name}") for name in ("scale", "zero_point"))
    if "float" in zero.dtype:
        raise Declined
    factor = first.wide() * second.wide() / _lined_up(scale.wide(), -2)
    shift = _lined_up(zero.cast("float32"), -2)
    return _saturated(total.cast("float32") * factor, shift, zero.dtype).name


@patterns.decomposition("QLinearMatMul")
def requantized_product(node: Node, b: Builder) -> str:
    if "float" in node.dtype("a") + node.dtype("b"):
        raise Declined
    total = b.op("MatMulInteger", *(node[x] for x in ("a", "b", "a_zero_point", "b_zero_point")))
    first, second = operand(node, b, "a_scale"), operand(node, b, "b_scale")
    return _requantized(node, Value(b, total), _lined_up(first, -2), _lined_up(second, -1))


@patterns.decomposition("QLinearConv")
def requantized_conv(node: Node, b: Builder) -> str:
    channels = 1 - node.rank("w")
    if b.info(node["w_zero_point"]).count == 1:
        names = ("x", "w", "x_zero_point", "w_zero_point")
        total = Value(b, b.op("ConvInteger", *(node[x] for x in names), **node.given()))
    else:
        # ONNX Runtime's ConvInteger takes only one zero point.
        total = Value(b, integer_conv_in_floats(node, b))
    if bias := optional(node, b, "B"):
        total += bias.along(channels, -channels)
    first, second = (_lined_up(operand(node, b, f"{x}_scale"), channels) for x in "xw")
    return _requantized(node, total, first, second)
