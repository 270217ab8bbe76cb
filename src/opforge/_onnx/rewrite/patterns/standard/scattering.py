"""Scatters as gathers: the updates are sorted by their place, and each place looks its own up."""

from collections.abc import Callable

from opforge._onnx.rewrite.builder import Builder
from opforge._onnx.rewrite.node import Node
from opforge._onnx.rewrite.pattern_set import PatternSet
from opforge._onnx.rewrite.patterns.standard.rearranging import row_numbers
from opforge._onnx.rewrite.patterns.standard.scanning import last_not_above, running
from opforge._onnx.rewrite.patterns.standard.sorting import ascending
from opforge._onnx.rewrite.patterns.standard.values import (
    Value,
    concat,
    from_the_front,
    operands,
    positions,
    product,
)
from opforge._onnx.rewrite.refusals import Refused

patterns = PatternSet()

_JOINS = {"add": "Add", "mul": "Mul", "max": "Max", "min": "Min", "mean": "Add"}
_JOINS_OF_BOOLS = {"add": "Max", "mul": "Min"}
_BEATS = {"Max": "Greater", "Min": "Less"}


@patterns.decomposition("ScatterElements", fallback=1)
def elements_by_search(node: Node, b: Builder) -> str:
    data, indices, updates = operands(node, b)
    axis = node.axis(data.rank)
    keys = from_the_front(indices, data.size(axis))
    pairs = zip(node.shape("data"), node.shape("indices"), strict=True)
    for other, (whole, part) in enumerate(pairs):
        # The indices may cover only a corner of the data. No place has the key -1.
        if other != axis and (whole is None or whole != part):
            missing = data.size(other) - indices.size(other)
            keys, updates = keys.pad(other, 0, missing, -1), updates.wide().pad(other, 0, missing)
    places = positions(b, data.size(axis)).along(axis, data.rank).op("Expand", data.shape)
    y = _scattered(
        node, data, places, keys, updates, axis, lambda x, i: x.op("GatherElements", i, axis=axis)
    )
    return y.name


@patterns.decomposition("ScatterND", fallback=1)
def rows_by_search(node: Node, b: Builder) -> str:
    data, indices, updates = operands(node, b)
    depth, sizes, count = node.size("indices", -1), data.sizes, product(indices.sizes[:-1])
    keys, rows = row_numbers(data, indices, depth).reshape(count), product(sizes[:depth])
    table, updates = data.reshape(rows, *sizes[depth:]), updates.reshape(count, *sizes[depth:])
    y = _scattered(node, table, positions(b, rows), keys, updates, 0, Value.take)
    return y.reshape(*sizes).name


def _scattered(
    node: Node,
    data: Value,
    places: Value,
    keys: Value,
    updates: Value,
    axis: int,
    take: Callable[[Value, Value], Value],
) -> Value:
    """`keys` has the place of each update along `axis`. Without a reduction, the last one wins."""
    reduction, trailing = node.value("reduction", "none"), range(keys.rank, data.rank)
    keys, order = ascending(keys, axis)
    marked = keys.pad(axis, 1, 0, -1)
    ends = last_not_above(marked, places, axis)
    is_hit = take(marked, ends).equals(places)
    sources = is_hit.where(ends + (data.size(axis) - 1), places)
    updates = take(updates, order)
    if reduction == "none":
        return take(concat([data, updates.like(data)], axis), sources)
    join = (_JOINS | _JOINS_OF_BOOLS if data.dtype == "bool" else _JOINS)[reduction]
    x = _summable(data) if reduction == "mean" else data.wide()
    updates = updates.like(x)
    # In ONNX Runtime a float stays only if it beats the next, so a NaN ends all that came before.
    is_contest = x.is_float and join in _BEATS
    nans = (~updates.is_number()).cast("int64").op("CumSum", axis) if is_contest else None

    def joined(before: Value, own: Value, stride: int) -> Value:
        def is_same(marks: Value) -> Value:
            return marks.cut(0, -stride, axis).equals(marks.cut(stride, None, axis))

        is_run = is_same(keys).unsqueeze(*trailing)
        if nans:
            return (is_run & is_same(nans) & before.op(_BEATS[join], own)).where(before, own)
        return is_run.where(before.op(join, own), own)

    y = take(concat([x, running(updates, axis, joined)], axis), sources)
    if nans:
        seen, starts = nans.pad(axis, 1, 0), last_not_above(marked, places - 1, axis)
        y = (take(seen, starts).equals(take(seen, ends)) & x.op(_BEATS[join], y)).where(x, y)
    else:
        y = x.op(join, y)
    if reduction == "mean":
        count = (ends - last_not_above(marked, places - 1, axis) + 1).unsqueeze(*trailing).like(y)
        y = (y if y.is_float else y - y.op("Mod", count)) / count
    return is_hit.unsqueeze(*trailing).where(y, x).like(data)


def _summable(x: Value) -> Value:
    """In a dtype in which the sum for a mean does not overflow."""
    if x.dtype.endswith("int64"):
        raise Refused("The sum for its mean may be too large for any integer dtype")
    return x.cast("float64" if x.is_float else "int64")
