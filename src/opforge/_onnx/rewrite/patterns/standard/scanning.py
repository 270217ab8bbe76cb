"""Running totals and binary search. Without loops, both take one step for each bit of a size."""

from collections.abc import Callable

from opforge._onnx.rewrite.builder import Builder
from opforge._onnx.rewrite.node import Node
from opforge._onnx.rewrite.pattern_set import PatternSet
from opforge._onnx.rewrite.patterns.standard.values import (
    Size,
    Value,
    at_least,
    concat,
    from_the_front,
    operand,
    positions,
    product,
)

patterns = PatternSet()

# A size that has no number is taken to be below 2 ** 32.
_SIZE_BITS = 32


def strides_below(size: Size) -> list[int]:
    """The powers of two below a size."""
    bits = max(size - 1, 0).bit_length() if isinstance(size, int) else _SIZE_BITS
    return [2**bit for bit in range(bits)]


def running(x: Value, axis: int, join: Callable[[Value, Value, int], Value]) -> Value:
    """Each step joins every element with the one that lies `stride` before it."""
    sizes = x.sizes
    for stride in strides_below(sizes[axis]):
        joined = join(x.cut(0, -stride, axis), x.cut(stride, None, axis), stride)
        x = concat([x.cut(0, stride, axis), joined], axis).stated(sizes)
    return x


def last_not_above(keys: Value, wanted: Value, axis: int) -> Value:
    """Where each of `wanted` belongs among ascending `keys`. The first key is below all of them."""
    size = keys.size(axis)
    place, last = wanted * 0, wanted.of(size - 1)
    for stride in reversed(strides_below(size)):
        further = (place + stride).op("Min", last)
        place = (keys.op("GatherElements", further, axis=axis) > wanted).where(place, further)
    return place


@patterns.decomposition("CumProd CumSum")
def running_by_doubling(node: Node, b: Builder) -> str:
    given, axis = operand(node, b, "x"), operand(node, b, "axis")
    x = given.wide()
    if axis.info.numbers:
        return _running_along(node, x, node.axis(x.rank)).like(given).name
    y, chosen = _running_along(node, x, 0), from_the_front(axis.reshape(), x.rank)
    for other in range(1, x.rank):
        y = chosen.equals(other).where(_running_along(node, x, other), y)
    return y.like(given).name


def _running_along(node: Node, x: Value, axis: int) -> Value:
    is_sum = node.name == "CumSum"
    if node.value("reverse"):
        x = x.cut(-1, None, axis, -1)
    if node.value("exclusive"):
        x = x.pad(axis, 1, 0, 0 if is_sum else 1).cut(0, -1, axis)
    y = running(x, axis, lambda before, own, _: before + own if is_sum else before * own)
    return y.cut(-1, None, axis, -1) if node.value("reverse") else y


@patterns.decomposition("NonZero")
def search_in_counts(node: Node, b: Builder) -> str:
    """The i-th element that is not zero is at the last place with only i of them before it."""
    x = operand(node, b, "X")
    counts = x.cast("bool").cast("int64").flat().pad(0, 1, 0).op("CumSum", 0)
    places = last_not_above(counts, positions(b, counts.take(-1)), 0).unsqueeze(0)
    sizes, rows = x.sizes, []
    for axis in range(1, x.rank):
        stride = at_least(product(sizes[axis:]), 1)
        rows.append(places // stride)
        places -= rows[-1] * stride
    return concat([*rows, places], 0).name
