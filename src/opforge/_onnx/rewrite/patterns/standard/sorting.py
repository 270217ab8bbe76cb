"""TopK and Unique, without a loop.

Elements are ordered by a key and then by a priority, from which their index can be read back.
"""

from opforge._onnx.rewrite.builder import Builder
from opforge._onnx.rewrite.node import Node
from opforge._onnx.rewrite.pattern_set import PatternSet
from opforge._onnx.rewrite.patterns.standard.integers import complement
from opforge._onnx.rewrite.patterns.standard.scanning import strides_below
from opforge._onnx.rewrite.patterns.standard.values import (
    Size,
    Value,
    at_least,
    concat,
    operand,
    positions,
    product,
    sizes_in,
)
from opforge._onnx.rewrite.refusals import Refused

patterns = PatternSet()

# Up to here, comparing all pairs or taking one round for each result beats a sorting network.
_FEW = 32
# Rounds are linear in a size that has no number, and each adds six nodes.
_MOST_ROUNDS = 512
_MOST_COLUMNS = 16


@patterns.decomposition("TopK", since=11)
def top_by_comparison(node: Node, b: Builder) -> list[str]:
    """Of equal elements the first wins, and a NaN counts as the greatest, as in ONNX Runtime."""
    x, is_largest = operand(node, b, "X"), node.value("largest")
    node.ignore("sorted")
    axis, (count,) = node.axis(x.rank), sizes_in(node, b, "K", 1)
    size, keys = x.size(axis), x.wide() if is_largest else complement(x.wide())
    priorities = (size * 2 - 1 - positions(b, size)).along(axis, x.rank)
    if x.is_float:
        is_number = keys.equals(keys)
        keys = is_number.where(keys, -keys.lowest if is_largest else keys.lowest)
        priorities = is_number.where(priorities, priorities + (size if is_largest else -size))
    else:
        priorities = priorities.op("Expand", x.shape).stated(x.sizes)
    if isinstance(size, int) and size <= _FEW:
        best = _by_pairs(keys, priorities, axis, count)
    elif isinstance(count, int) and 0 < count <= (_FEW if isinstance(size, int) else _MOST_ROUNDS):
        best = _by_rounds(keys, priorities, axis, count)
    elif isinstance(size, int):
        best = _by_network(keys, priorities, axis, size).cut(0, count, axis)
    else:
        best = _by_pairs(keys, priorities, axis, count)
    indices = size - 1 - best % at_least(size, 1)
    return [x.op("GatherElements", indices, axis=axis).name, indices.name]


def _beats(key: Value, priority: Value, other_key: Value, other_priority: Value) -> Value:
    return (key > other_key) | (key.equals(other_key) & (priority > other_priority))


def _by_pairs(keys: Value, priorities: Value, axis: int, count: Size) -> Value:
    """An element's place is the number of those that beat it."""
    rivals = keys.unsqueeze(axis), priorities.unsqueeze(axis)
    beaten = _beats(*rivals, keys.unsqueeze(axis + 1), priorities.unsqueeze(axis + 1))
    places = beaten.cast("int32").sum(axis + 1).unsqueeze(axis)
    wanted = positions(keys.b, count).cast("int32").along(axis, keys.rank + 1)
    return places.equals(wanted).where(rivals[1], 0).max(axis + 1)


def _by_rounds(keys: Value, priorities: Value, axis: int, count: int) -> Value:
    winners = []
    for _ in range(count):
        is_top = keys.equals(keys.max(axis, keep=True))
        winners.append(is_top.where(priorities, -1).max(axis, keep=True))
        is_taken = priorities.equals(winners[-1])
        keys, priorities = is_taken.where(keys.lowest, keys), is_taken.where(-1, priorities)
    return concat(winners, axis)


def _by_network(keys: Value, priorities: Value, axis: int, size: int) -> Value:
    """Batcher's bitonic sort. In each stage every element meets a partner, and the better leads."""
    strides = strides_below(size)
    filling, places = 2 * strides[-1] - size, positions(keys.b, 2 * strides[-1])
    keys, priorities = keys.pad(axis, 0, filling, keys.lowest), priorities.pad(axis, 0, filling, -1)
    halvings: list[tuple[Value, Value]] = []
    for stride in strides:
        offsets = places % (2 * stride)
        leads = offsets < stride
        mirror = places - offsets * 2 + (2 * stride - 1), leads.along(axis, keys.rank)
        for partners, is_first in (mirror, *reversed(halvings)):
            others = keys.take(partners, axis), priorities.take(partners, axis)
            stays = _beats(keys, priorities, *others).equals(is_first)
            keys, priorities = stays.where(keys, others[0]), stays.where(priorities, others[1])
        halvings.append((places + leads.where(stride, -stride), mirror[1]))
    return priorities


def ascending(x: Value, axis: int = 0) -> tuple[Value, Value]:
    """The sorted elements and their indices. Equal ones keep their order."""
    count = x.b.op("Unsqueeze", x.shape.take(axis).name, x.b.constant([0]))
    if isinstance(size := x.size(axis), int):
        count = x.b.constant([size])
    values, indices = x.b.ops(2, "TopK", x.name, count, axis=axis, largest=0)
    return Value(x.b, values).stated(x.sizes), Value(x.b, indices).stated(x.sizes)


@patterns.decomposition("Unique")
def unique_by_sorting(node: Node, b: Builder) -> list[str]:
    x, axis = operand(node, b, "X"), node.value("axis")
    x, axis = (x.flat(), 0) if axis is None else (x, node.axis(x.rank))
    others = [other for other in range(x.rank) if other != axis]
    size, width = x.size(axis), product(map(x.size, others))
    if not isinstance(width, int) or width > _MOST_COLUMNS:
        raise Refused(f"It sorts once for each element of a slice, and for at most {_MOST_COLUMNS}")
    rows, order = x.wide().transpose([axis, *others]).reshape(size, width), positions(b, size)
    for column in reversed(range(width)):
        order = order.take(ascending(rows.take(column, 1).take(order))[1])
    rows = rows.take(order)
    changes = (~rows.cut(1, None).equals(rows.cut(0, -1))).cast("int64").sum(1)
    is_first = (changes > 0).cast("int64").pad(0, 1, 0, 1).cut(0, size).stated([size])
    starts = is_first.op("NonZero").take(0)
    firsts, counts = order.take(starts), starts.op("Concat", [size], axis=0).cut(1, None) - starts
    groups = (is_first.op("CumSum", 0) - 1).take(ascending(order)[1])
    if not node.value("sorted"):
        firsts, by_appearance = ascending(firsts)
        groups, counts = ascending(by_appearance)[1].take(groups), counts.take(by_appearance)
    return [x.take(firsts, axis).name, firsts.name, groups.name, counts.name]
