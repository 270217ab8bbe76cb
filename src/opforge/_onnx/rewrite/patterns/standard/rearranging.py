"""Operators that only move or pick elements."""

import itertools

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
    operands,
    optional,
    positions,
    product,
    scalar,
    sizes_in,
)

patterns = PatternSet()

_MOST_COPIES = 16


@patterns.decomposition("Flatten")
def flatten_as_reshape(node: Node, b: Builder) -> str:
    x, axis = operand(node, b, "input"), node.value("axis")
    if x.info.rank is None:
        halves = x.shape.cut(0, axis), x.shape.cut(axis, None)
        return x.reshape(*(half.op("ReduceProd", keepdims=0) for half in halves)).name
    return x.reshape(product(x.sizes[:axis]), product(x.sizes[axis:])).name


@patterns.decomposition("Size")
def product_of_sizes(node: Node, b: Builder) -> str:
    x = operand(node, b, "data")
    return (x.flat().shape.take(0) if x.info.rank is None else scalar(b, product(x.sizes))).name


@patterns.decomposition("Split", since=2)
def split_as_slices(node: Node, b: Builder) -> list[str]:
    x, axis, count = operand(node, b, "input"), node.value("axis"), len(node.outputs)
    node.ignore("num_outputs")
    sizes = sizes_in(node, b, "split", count) or [(x.size(axis) + (count - 1)) // count] * count
    starts: list[Size] = [0, *itertools.accumulate(sizes[:-1])]
    return [x.cut(*ends, axis).name for ends in zip(starts, [*starts[1:], None], strict=True)]


@patterns.decomposition("Tile", since=6)
def tile_by_copies(node: Node, b: Builder) -> str:
    y = operand(node, b, "input")
    for axis, repeats in enumerate(sizes_in(node, b, "repeats", y.rank)):
        if isinstance(repeats, int) and repeats <= _MOST_COPIES:
            y = concat([y] * repeats, axis) if repeats else y.cut(0, 0, axis)
        else:
            sizes = y.sizes
            sizes[axis] = sizes[axis] * repeats
            copies = [repeats, *[1] * (y.rank - axis)]
            y = y.unsqueeze(axis).op("Expand", copies).reshape(*sizes)
    return y.name


@patterns.decomposition("EyeLike")
def eye_by_comparison(node: Node, b: Builder) -> str:
    x = operand(node, b, "input")
    rows, columns = (positions(b, x.size(axis)) for axis in (0, 1))
    ones: Value = (rows + node.value("k")).unsqueeze(1).equals(columns)
    return ones.cast(node.value("dtype") or x.dtype).name


@patterns.decomposition("OneHot", since=11)
def one_hot_by_comparison(node: Node, b: Builder) -> str:
    indices, depth, values = operands(node, b)
    rank, count = indices.rank + 1, depth.cast("int64").reshape()
    axis = node.axis(rank)
    classes = positions(b, int(depth.info.numbers[0]) if depth.info.numbers else count)
    if indices.is_float:
        # A fraction is no class.
        places = (indices < 0).where(indices + count.like(indices), indices)
        classes = classes.like(indices)
    else:
        places = from_the_front(indices, count)
    return values.take(places.unsqueeze(axis).equals(classes.along(axis, rank))).name


def row_numbers(data: Value, indices: Value, depth: int, first: int = 0) -> Value:
    """Each tuple in `indices` as one number. It addresses `depth` axes of `data` from `first`."""
    rows = None
    for place in range(depth):
        size = data.size(first + place)
        index = from_the_front(indices.take(place, indices.rank - 1), size)
        rows = index if rows is None else rows * size + index
    return rows or indices.sum(indices.rank - 1)


@patterns.decomposition("GatherND")
def gather_rows(node: Node, b: Builder) -> str:
    data, indices = operands(node, b)
    depth, shared = node.size("indices", -1), node.value("batch_dims", 0)
    if (depth, shared) == (1, 0):
        return data.take(indices.take(0, indices.rank - 1)).name
    rows, sizes = row_numbers(data, indices, depth, shared), data.sizes
    for axis in range(shared):
        stride = product(sizes[axis + 1 : shared + depth])
        rows += (positions(b, sizes[axis]) * stride).along(axis, indices.rank - 1)
    return data.reshape(product(sizes[: shared + depth]), *sizes[shared + depth :]).take(rows).name


@patterns.decomposition("ReverseSequence")
def reverse_by_indices(node: Node, b: Builder) -> str:
    x, lengths = operands(node, b)
    time = node.value("time_axis")
    steps = positions(b, x.size(time)).along(time, x.rank)
    lengths = lengths.along(node.value("batch_axis"), x.rank)
    sources = (steps < lengths).where(lengths - 1 - steps, steps)
    return x.op("GatherElements", sources.op("Expand", x.shape), axis=time).name


@patterns.decomposition("TensorScatter")
def cache_by_indices(node: Node, b: Builder) -> str:
    cache, update = operand(node, b, "past_cache"), operand(node, b, "update")
    axis = node.axis(cache.rank)
    room = cache.size(axis)
    offsets = places = positions(b, room).along(axis, cache.rank)
    if starts := optional(node, b, "write_indices"):
        offsets = places - starts.along(0, cache.rank)
    if node.value("mode") == "circular":
        offsets = offsets.op("Mod", at_least(room, 1))
    sources = ((offsets > -1) & (offsets < update.size(axis))).where(offsets + room, places)
    both = concat([cache, update], axis)
    return both.op("GatherElements", sources.op("Expand", cache.shape), axis=axis).name


@patterns.decomposition("Compress")
def gather_where_true(node: Node, b: Builder) -> str:
    x, condition = operands(node, b)
    axis = node.value("axis")
    x = x.flat() if axis is None else x
    if node.is_constant("condition") and isinstance(size := x.size(axis or 0), int):
        places = Value(b, b.constant(node.array("condition")[:size].nonzero()[0], hint="places"))
    else:
        places = condition.cut(0, x.size(axis or 0)).op("NonZero").take(0)
    return x.take(places, axis or 0).name
