"""Remainders and operations on bits. All are exact."""

import math

import numpy as np

from opforge._onnx.rewrite.builder import Builder
from opforge._onnx.rewrite.node import Node
from opforge._onnx.rewrite.pattern_set import PatternSet
from opforge._onnx.rewrite.patterns.standard.values import Value, operand, operands
from opforge._onnx.rewrite.refusals import Refused

patterns = PatternSet()

# A float64 holds the product of a float32 and an integer of this many bits.
_QUOTIENT_BITS = 28


@patterns.decomposition("Mod", until=27)
def remainder_by_division(node: Node, b: Builder) -> str:
    given, divisor = operands(node, b)
    is_truncated = node.value("fmod")
    if given.is_float:
        return _float_remainder(given, divisor).name
    x, divisor = given.wide(), divisor.wide()
    is_positive = min(divisor.info.numbers or [0]) > 0 or given.dtype.startswith("uint")
    # Dividing the least integer by -1 traps, and 1 leaves the same remainder.
    rest = x % (divisor if is_positive else divisor.equals(-1).where(1, divisor))
    if not is_truncated and not given.dtype.startswith("uint"):
        is_off = rest < 0
        if not is_positive:
            is_off = (is_off & (divisor > 0)) | ((rest > 0) & (divisor < 0))
        rest = is_off.where(rest + divisor, rest)
    return rest.like(given).name


def _float_remainder(given: Value, divisor: Value) -> Value:
    """Long division. A single x - floor(x / y) * y loses the digits of a large quotient."""
    if given.dtype == "float64":
        raise Refused("No wider float exists, in which the remainder of a float64 is exact")
    x, size = given.cast("float64"), abs(divisor.cast("float64"))
    # The binary digits between the least and the greatest number.
    span, rest = 40 if given.dtype == "float16" else 277, abs(x)
    finite = size.op("Min", 1e39)
    for place in reversed(range(math.ceil(span / _QUOTIENT_BITS))):
        unit = finite * 2.0 ** (_QUOTIENT_BITS * place)
        rest -= (rest / unit).op("Floor") * unit
    return (rest * (1 / x < 0).where(x.of(-1), 1)).like(given)


def complement(x: Value) -> Value:
    """Reverses the order of the values. Unlike Neg, it cannot overflow."""
    if x.dtype == "bool":
        return ~x
    if x.is_float:
        return -x
    return (int(np.iinfo(x.dtype).max) if x.dtype.startswith("uint") else -1) - x


@patterns.decomposition("BitwiseNot")
def ones_complement(node: Node, b: Builder) -> str:
    return complement(operand(node, b, "X")).name


def _powers(b: Builder, count: int, dtype: str = "int64") -> Value:
    return Value(b, b.constant(np.uint64(1) << np.arange(count, dtype="uint64"), dtype, "powers"))


@patterns.decomposition("BitwiseAnd BitwiseOr BitwiseXor")
def bit_by_bit(node: Node, b: Builder) -> str:
    """In int64, whose sums wrap around to the same bits."""
    given = operands(node, b)
    width, least = np.iinfo(given[0].dtype).bits, -(2**63)
    first, second = (x.cast("int64") for x in given)
    powers = _powers(b, min(width, 63))

    def bits(x: Value) -> Value:
        return (x < 0).where(x - least, x).unsqueeze(-1) // powers % 2

    both = (bits(first) * bits(second)) @ powers
    if width == 64:
        both += ((first < 0) & (second < 0)).where(least, 0)
    if node.name != "BitwiseAnd":
        both = first + second - both * (2 if node.name == "BitwiseXor" else 1)
    return both.like(given[0]).name


@patterns.decomposition("BitShift")
def shift_by_powers(node: Node, b: Builder) -> str:
    """A shift by the width or more, or by a negative amount, leaves only the sign."""
    given, amount = operands(node, b)
    width, amount = np.iinfo(given.dtype).bits, amount.cast("int64")
    is_inside = (amount > -1) & (amount < width)
    place, x = is_inside.where(amount, 0), given.cast("int64")
    if node.value("direction") == "LEFT":
        return is_inside.where(x * _powers(b, width).take(place), 0).like(given).name
    # The bits of a negative number shift as those of its complement do.
    is_signed = not given.dtype.startswith("uint")
    x = (x < 0).where(complement(x), x) if is_signed else x
    dtype = "uint64" if width == 64 else "int64"
    y = is_inside.where((x.cast(dtype) // _powers(b, width, dtype).take(place)).cast("int64"), 0)
    return ((given.cast("int64") < 0).where(complement(y), y) if is_signed else y).like(given).name


@patterns.decomposition("BitCast")
def wrapping_cast(node: Node, b: Builder) -> str:
    x, dtype = operand(node, b, "input"), node.value("to")
    if x.dtype != dtype and not ("int" in x.dtype and "int" in dtype):
        raise Refused("No other operator shows the bits of a float")
    return x.cast(dtype).name
