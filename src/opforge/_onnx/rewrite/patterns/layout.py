"""Operators that arrange elements or tell a shape."""

import numpy as np
import onnx

from opforge._onnx.rewrite.builder import Builder
from opforge._onnx.rewrite.node import Node
from opforge._onnx.rewrite.pattern_set import PatternSet
from opforge._onnx.rewrite.refusals import Declined, Refused
from opforge._onnx.rewrite.rewriter import Rewriter

patterns = PatternSet()


@patterns.downgrade("Shape", "start end", below=15)
def shape_slice(node: Node, rw: Rewriter) -> None:
    start, end = node.value("start"), node.value("end")
    rw.drop("start", "end")
    rw.wrap(0, lambda shape: rw.slice(shape, start, end))


@patterns.downgrade("Reshape", "allowzero", below=14)
def reshape_zeros(node: Node, rw: Rewriter) -> None:
    """Before version 14, a 0 in the shape copies the input's size on that axis."""
    if not node.value("allowzero"):
        return
    rw.drop("allowzero")
    data, shape, had = node["data"], node["shape"], node.info("data").shape or ()
    if node.info("data").count:
        return
    # Where nothing is known of the shape, it is treated as any with several unknown sizes.
    sizes = node.info("shape").items or (None, None)
    open_axes = [a for a, size in enumerate(sizes) if not isinstance(size, int) or size == 0]
    # A shape cannot have both 0 and -1, and a size that is the input's own may be copied.
    if -1 in sizes or all(
        sizes[a] is not None and had[a : a + 1] == (sizes[a],) for a in open_axes
    ):
        return
    if len(open_axes) == 1:
        known = [-1 if axis in open_axes else size for axis, size in enumerate(sizes)]
        rw.set_input("shape", rw.constant(known, hint="shape"))
        return
    # An empty input gets a 0 wherever the shape has one. Any other passes through unchanged.
    zeros = rw.cast(rw.cast(shape, "bool"), "int64")
    rw.set_input("data", rw.op("Expand", rw.reshape(data, -1), zeros))


@patterns.upgrade_for("split-count")
def split_count(node: Node, rw: Rewriter) -> None:
    rw.set(num_outputs=len(node.outputs))


@patterns.downgrade("Split", "num_outputs", below=18)
def uneven_split(node: Node, rw: Rewriter) -> None:
    """With `num_outputs`, the last part may be smaller. Without it, all must be equal."""
    count, axis, shape = len(node.outputs), node.value("axis"), node.info("input").shape
    node.ignore("num_outputs")
    rw.drop("num_outputs")
    if shape and isinstance(size := shape[axis], int):
        part = -(-size // count)
        if size % count:
            sizes = [part] * (count - 1) + [size - part * (count - 1)]
            rw.set_input("split", rw.constant(sizes, hint="split"))
        return
    whole, others = rw.size_of(node["input"], axis), rw.constant([count - 1])
    each = rw.op("Div", rw.op("Add", whole, others), rw.constant([count]))
    last = rw.op("Sub", whole, rw.op("Mul", each, others))
    rw.set_input("split", rw.op("Concat", *[each] * (count - 1), last, axis=0))


@patterns.downgrade("Split", "split", below=13)
def split_by_slices(node: Node, rw: Rewriter) -> None:
    """Sizes that are computed cannot be an attribute."""
    if not node["split"] or node.info("split").numbers:
        return
    axis, start, parts = rw.constant([node.value("axis")]), rw.constant([0]), []
    for index in range(len(node.outputs)):
        size = rw.slice(node["split"], index, index + 1)
        end = rw.op("Add", start, size) if index else size
        parts.append(rw.op("Slice", node["input"], start, end, axis))
        start = end
    rw.replace(*parts)


@patterns.downgrade("Slice", "steps", below=10)
def unit_steps(node: Node, rw: Rewriter) -> None:
    if set(node.values("steps")) - {1}:
        raise Refused("Before version 10, it takes no `steps` other than 1")
    rw.drop("steps")


@patterns.downgrade("Pad", "axes", below=18)
def pad_axes(node: Node, rw: Rewriter) -> None:
    rank = node.rank("data")
    axes = node.axes(rank)
    # For each of the 2 * rank amounts, its place among the given ones, or that of an added 0.
    places = [
        half * len(axes) + axes.index(axis) if axis in axes else 2 * len(axes)
        for half in (0, 1)
        for axis in range(rank)
    ]
    if pads := node.info("pads").numbers:
        rw.set_input("pads", rw.constant(np.take([*pads, 0], places), hint="pads"))
    else:
        with_zero = rw.op("Concat", node["pads"], rw.constant([0]), axis=0)
        rw.set_input("pads", rw.op("Gather", with_zero, rw.constant(places)))
    rw.drop("axes")


@patterns.downgrade("Pad", "mode", below=19)
def pad_wrap(node: Node, rw: Rewriter) -> None:
    if node.value("mode") != "wrap":
        return
    y, pads = node["data"], node.values("pads")
    count = len(pads) // 2
    axes = node.values("axes") or range(count)
    for axis, before, after in zip(axes, pads, pads[count:], strict=False):
        if before < 0 or after < 0:
            # What is cut off does not wrap around.
            bounds = max(-before, 0), after if after < 0 else 2**63 - 1, axis
            y = rw.op("Slice", y, *(rw.constant([bound]) for bound in bounds))
        if before > 0 or after > 0:
            size = rw.reshape(rw.size_of(y, axis))
            end = rw.op("Add", size, rw.constant(max(after, 0)))
            positions = rw.op("Range", rw.constant(-max(before, 0)), end, rw.constant(1))
            y = rw.op("Gather", y, rw.op("Mod", positions, size), axis=axis)
    rw.replace(y)


@patterns.downgrade("Pad", "constant_value", below=11)
def pad_value(node: Node, rw: Rewriter) -> None:
    if node.value("mode") != "constant":
        rw.drop("constant_value")


@patterns.downgrade("Constant", "value_int value_ints value_float value_floats", below=12)
@patterns.downgrade("Constant", "value_string value_strings", below=12)
def constant_tensor(node: Node, rw: Rewriter) -> None:
    (name,) = node.attributes
    values = node.values(name)
    dtype = {"i": "int64", "f": "float32", "s": "object"}[name.removeprefix("value_")[0]]
    if dtype == "object":
        values = [*node.proto(name).strings] if name.endswith("s") else [node.proto(name).s]
    rw.drop(name)
    array = np.array(values if name.endswith("s") else values[0], dtype)
    rw.set(value=onnx.numpy_helper.from_array(array))


@patterns.downgrade("Constant", "output", below=9)
def constant_of_any_dtype(node: Node, rw: Rewriter) -> None:
    """Before version 9, a Constant holds only floats."""
    rw.replace(rw.tensor(node.proto("value").t))


@patterns.decomposition("Constant", until=11)
def constant_as_initializer(node: Node, b: Builder) -> str:
    if not node.has("value") or node.fragment.site.is_in_function:
        raise Declined
    return b.tensor(node.proto("value").t)


@patterns.decomposition("ConstantOfShape")
def expanded_constant(node: Node, b: Builder) -> str:
    held = node.proto("value") if node.has("value") else None
    value = b.reshape(b.tensor(held.t)) if held else b.constant(0, "float32")
    return b.op("Expand", value, node["input"])


@patterns.decomposition("Trilu")
def triangle_mask(node: Node, b: Builder) -> str:
    x, zero, one = node["input"], b.constant(0), b.constant(1)
    rows, columns = (b.op("Range", zero, b.reshape(b.size_of(x, axis)), one) for axis in (-2, -1))
    diagonals = b.op("Sub", columns, b.op("Unsqueeze", rows, b.constant([1])))
    k = b.reshape(node["k"]) if node["k"] else zero
    outside = b.op("Less" if node.value("upper") else "Greater", diagonals, k)
    if node.info("input").dtype == "bool":
        return b.op("And", b.op("Not", outside), x)
    return b.op("Where", outside, b.constant_like(0, x), x)


@patterns.downgrade("GRU LSTM RNN", "layout", below=14)
def time_major(node: Node, rw: Rewriter) -> None:
    def swapped(value: str) -> str:
        return rw.op("Transpose", value, perm=[1, 0, 2])

    if not node.value("layout"):
        return
    rw.drop("layout")
    for name in ("X", "initial_h", "initial_c"):
        if node[name]:
            rw.set_input(name, swapped(node[name]))
    rw.wrap(0, lambda y: rw.op("Transpose", y, perm=[2, 0, 1, 3]))
    rw.wrap(1, swapped)
    rw.wrap(2, swapped)


@patterns.downgrade("DepthToSpace", "mode", below=11)
def depth_order(node: Node, rw: Rewriter) -> None:
    """Puts the channels in the order that the only mode of that version expects."""
    if node.value("mode") != "CRD":
        return
    channels, block = node.size("input", 1), node.value("blocksize") ** 2
    order = np.arange(channels).reshape(-1, block).T.ravel()
    rw.set_input("input", rw.op("Gather", node["input"], rw.constant(order), axis=1))
    rw.drop("mode")
