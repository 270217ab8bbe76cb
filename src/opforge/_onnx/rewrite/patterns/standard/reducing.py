"""Reductions by way of ReduceMax and ReduceSum, and the normalisations that they make up."""

import functools
import math

from opforge._onnx.rewrite.builder import Builder
from opforge._onnx.rewrite.node import Node
from opforge._onnx.rewrite.pattern_set import PatternSet
from opforge._onnx.rewrite.patterns.standard.integers import complement
from opforge._onnx.rewrite.patterns.standard.scanning import strides_below
from opforge._onnx.rewrite.patterns.standard.values import (
    Value,
    operand,
    operands,
    positions,
    product,
)

patterns = PatternSet()


@patterns.decomposition("ReduceMin")
def least_as_greatest(node: Node, b: Builder) -> str:
    x, *axes = operands(node, b)
    greatest = complement(x).wide().op("ReduceMax", *axes, opset=node.opset, **node.given())
    if greatest.dtype != x.dtype and not x.is_float:
        # Over no elements, that is the least number of the wider dtype.
        greatest = greatest.op("Max", 0 if x.dtype == "bool" else x.lowest)
    return complement(greatest.like(x)).name


@patterns.decomposition("ReduceProd")
def product_by_halving(node: Node, b: Builder) -> str:
    given = operand(node, b, "data")
    axes, keeps = sorted(set(node.axes(given.rank))), node.value("keepdims")
    if not node.value("noop_with_empty_axes"):
        axes = axes or list(range(given.rank))
    kept = [axis for axis in range(given.rank) if axis not in axes]
    count, sizes = product(map(given.size, axes)), [given.size(axis) for axis in kept]
    x = given.wide().transpose([*axes, *kept]).reshape(count, *sizes)
    # A factor of 1 is the product of no elements, and the partner of an odd one.
    x = x.with_spare(0, fill=1)
    for _ in strides_below(x.size(0)):
        x = x if isinstance(size := x.size(0), int) and size % 2 == 0 else x.pad(0, 0, 1, 1)
        x = x.cut(0, -1, 0, 2) * x.cut(1, None, 0, 2)
    return x.take(0).unsqueeze(*axes if keeps else ()).like(given).name


@patterns.decomposition("ArgMax ArgMin")
def place_of_extreme(node: Node, b: Builder) -> str:
    """As in ONNX Runtime, a NaN wins only in the first place."""
    x = operand(node, b, "data").wide()
    x = complement(x) if node.name == "ArgMin" else x
    axis, keep = node.axis(x.rank), bool(node.value("keepdims"))
    places, size = positions(b, x.size(axis)).along(axis, x.rank), x.size(axis)
    numbers = x.equals(x).where(x, x.lowest) if x.is_float else x
    is_top = x.equals(numbers.max(axis, keep=True))
    if node.value("select_last_index"):
        y = is_top.where(places, 0).max(axis, keep=keep)
    else:
        y = size - is_top.where(size - places, 0).max(axis, keep=keep)
    if x.is_float:
        first = x.cut(0, 1, axis) if keep else x.take(0, axis)
        y = first.equals(first).where(y, 0)
    return y.name


@patterns.decomposition("Hardmax", since=13)
def one_at_greatest(node: Node, b: Builder) -> str:
    x = operand(node, b, "input")
    axis = node.axis(x.rank)
    places = positions(b, x.size(axis)).along(axis, x.rank)
    # ArgMax refuses an axis without elements.
    some = x.with_spare(axis, fill=x.lowest)
    return (places.equals(some.op("ArgMax", axis=axis)) & x.equals(x)).like(x).name


def power(x: Value, exponent: float) -> Value:
    if exponent == 2:
        return x * x
    return x if exponent == 1 else x.op("Sqrt") if exponent == 0.5 else x.op("Pow", exponent)


@patterns.decomposition("GlobalAveragePool GlobalMaxPool")
@patterns.decomposition("GlobalLpPool", since=2)
def pool_as_reduction(node: Node, b: Builder) -> str:
    x = operand(node, b, "X")
    axes = list(range(2, x.rank))
    if node.name == "GlobalLpPool":
        total = power(abs(x.wide()), node.value("p")).sum(*axes, keep=True)
        return power(total, 1 / node.value("p")).like(x).name
    reduction = "ReduceMax" if node.name == "GlobalMaxPool" else "ReduceMean"
    return (x.op(reduction, axes=axes) if axes else x).name


@patterns.decomposition("LpNormalization")
def divided_by_norm(node: Node, b: Builder) -> str:
    given, p = operand(node, b, "input"), node.value("p")
    x = given.wide()
    norm = power((x * x if p == 2 else abs(x)).sum(node.value("axis"), keep=True), 1 / p)
    return (x / norm.equals(0).where(math.inf, norm)).like(given).name


@patterns.decomposition("LRN")
def sum_over_channels(node: Node, b: Builder) -> str:
    given, width = operand(node, b, "X"), node.value("size")
    x = given.wide()
    squares = (x * x).pad(1, (width - 1) // 2, width // 2)
    shifted = (squares.cut(i, i + 1 - width or None, 1) for i in range(width))
    total = functools.reduce(Value.__add__, shifted) * (node.value("alpha") / width)
    return (x * power(total + node.value("bias"), -node.value("beta"))).like(given).name


def _moments(x: Value, axes: list[int], keep: bool) -> tuple[Value, Value]:
    """The mean and the variance."""
    mean = x.op("ReduceMean", axes=axes)
    variance = power(x - mean, 2).op("ReduceMean", axes=axes, keepdims=int(keep))
    return mean if keep else mean.flat(), variance


@patterns.decomposition("InstanceNormalization", since=6)
def instance_norm(node: Node, b: Builder) -> str:
    given = operand(node, b, "input")
    x, scale, bias = (value.wide() for value in operands(node, b))
    mean, variance = _moments(x, list(range(2, x.rank)), keep=True)
    factor: Value = scale.along(1, x.rank) / (variance + node.value("epsilon")).op("Sqrt")
    return ((x - mean) * factor + bias.along(1, x.rank)).like(given).name


@patterns.decomposition("BatchNormalization", since=14)
def batch_norm(node: Node, b: Builder) -> list[str]:
    """One Mul and one Add, whose factors a runtime computes once where they are constant."""
    given, momentum = operands(node, b), node.value("momentum")
    x = given[0].wide()
    scale, bias, mean, variance = (value.like(x) for value in given[1:])
    running: list[str] = []
    if node.value("training_mode"):
        moments = _moments(x, [0, *range(2, x.rank)], keep=False)
        for old, new in zip((mean, variance), moments, strict=True):
            running.append((old * momentum + new * (1 - momentum)).like(given[3]).name)
        mean, variance = moments
    factor = scale / (variance + node.value("epsilon")).op("Sqrt")
    axis = min(1, x.rank - 1)
    y = x * factor.along(axis, x.rank) + (bias - mean * factor).along(axis, x.rank)
    return [y.like(given[0]).name, *running]
