"""Operators that arrange elements or tell a shape."""

import numpy as np
import onnx

from opforge._onnx.rewrite.draft import Draft
from opforge._onnx.rewrite.fragment import Unmovable
from opforge._onnx.rewrite.registry import adapts, mends, replaces


@adapts("Shape", "start end", below=15)
def shape_slice(node: Draft) -> None:
    start, end = node.value("start"), node.value("end")
    node.drop("start", "end")
    node.wrap(0, lambda shape: node.slice(shape, start, end))


@adapts("Reshape", "allowzero", below=14)
def reshape_zeros(node: Draft) -> None:
    """Before version 14, a 0 in the shape copies the input's size on that axis."""
    node.value("allowzero")
    node.drop("allowzero")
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
        node["shape"] = node.constant(known, hint="shape")
        return
    # An empty input gets a 0 wherever the shape has one. Any other passes through unchanged.
    zeros = node.cast(node.cast(shape, "bool"), "int64")
    node["data"] = node.op("Expand", node.reshape(data, -1), zeros)


@mends("split-count")
def split_count(node: Draft) -> None:
    node.set(num_outputs=len(node.outputs))


@adapts("Split", "num_outputs", below=18)
def uneven_split(node: Draft) -> None:
    """With `num_outputs`, the last part may be smaller. Without it, all must be equal."""
    count, axis, shape = len(node.outputs), node.value("axis"), node.info("input").shape
    node.drop("num_outputs")
    if shape and isinstance(size := shape[axis], int):
        part = -(-size // count)
        if size % count:
            node["split"] = node.constant(
                [part] * (count - 1) + [size - part * (count - 1)], hint="split"
            )
        return
    whole, others = node.size_of(node["input"], axis), node.constant([count - 1])
    each = node.op("Div", node.op("Add", whole, others), node.constant([count]))
    last = node.op("Sub", whole, node.op("Mul", each, others))
    node["split"] = node.op("Concat", *[each] * (count - 1), last, axis=0)


@adapts("Split", "split", below=13)
def split_by_slices(node: Draft) -> None:
    """Sizes that are computed cannot be an attribute."""
    if not node["split"] or node.info("split").numbers:
        return
    axis, start, parts = node.constant([node.value("axis")]), node.constant([0]), []
    for index in range(len(node.outputs)):
        size = node.slice(node["split"], index, index + 1)
        end = node.op("Add", start, size) if index else size
        parts.append(node.op("Slice", node["input"], start, end, axis))
        start = end
    node.replace(*parts)


@adapts("Slice", "steps", below=10)
def unit_steps(node: Draft) -> None:
    if set(node.values("steps")) - {1}:
        raise Unmovable("Before version 10, it takes no `steps` other than 1")
    node.drop("steps")


@adapts("Pad", "axes", below=18)
def pad_axes(node: Draft) -> None:
    rank = node.rank("data")
    axes = node.axes(rank)
    # For each of the 2 * rank amounts, its place among the given ones, or that of an added 0.
    places = [
        half * len(axes) + axes.index(axis) if axis in axes else 2 * len(axes)
        for half in (0, 1)
        for axis in range(rank)
    ]
    if pads := node.info("pads").numbers:
        node["pads"] = node.constant(np.take([*pads, 0], places), hint="pads")
    else:
        with_zero = node.op("Concat", node["pads"], node.constant([0]), axis=0)
        node["pads"] = node.op("Gather", with_zero, node.constant(places))
    node.drop("axes")


@adapts("Pad", "mode", below=19)
def pad_wrap(node: Draft) -> None:
    y, pads = node["data"], node.values("pads")
    count = len(pads) // 2
    if min(pads, default=0) < 0:
        raise Unmovable('Before version 19, it has no mode "wrap"')
    axes = node.values("axes") or range(count)
    for axis, before, after in zip(axes, pads, pads[count:], strict=False):
        if before or after:
            size = node.reshape(node.size_of(y, axis))
            end = node.op("Add", size, node.constant(after))
            positions = node.op("Range", node.constant(-before), end, node.constant(1))
            y = node.op("Gather", y, node.op("Mod", positions, size), axis=axis)
    node.replace(y)


@adapts("Pad", "constant_value", below=11)
def pad_value(node: Draft) -> None:
    if node.value("mode") != "constant":
        node.drop("constant_value")


@adapts("Constant", "value_int value_ints value_float value_floats", below=12)
@adapts("Constant", "value_string value_strings", below=12)
def constant_tensor(node: Draft) -> None:
    (name,) = node.attributes
    values = node.values(name)
    dtype = {"i": "int64", "f": "float32", "s": "object"}[name.removeprefix("value_")[0]]
    if dtype == "object":
        values = (
            [*node.attributes[name].strings] if name.endswith("s") else [node.attributes[name].s]
        )
    node.drop(name)
    array = np.array(values if name.endswith("s") else values[0], dtype)
    node.set(value=onnx.numpy_helper.from_array(array))


@adapts("Constant", "output", below=9)
def constant_of_any_dtype(node: Draft) -> None:
    """Before version 9, a Constant holds only floats."""
    held = node.attributes["value"]
    if held.ref_attr_name:
        raise Unmovable("Before version 9, it holds only floats")
    node.replace(node.fragment.constant(held.t))


@replaces("ConstantOfShape")
def expanded_constant(node: Draft) -> None:
    held = node.attributes["value"] if node.has("value") else None
    if held and held.ref_attr_name:
        raise Unmovable("It needs the value of `value`, which the function's caller sets")
    value = node.reshape(node.fragment.constant(held.t)) if held else node.constant(0, "float32")
    node.replace(node.op("Expand", value, node["input"]))


@replaces("Trilu")
def triangle_mask(node: Draft) -> None:
    x, zero, one = node["input"], node.constant(0), node.constant(1)
    rows, columns = (
        node.op("Range", zero, node.reshape(node.size_of(x, axis)), one) for axis in (-2, -1)
    )
    diagonals = node.op("Sub", columns, node.op("Unsqueeze", rows, node.constant([1])))
    k = node.reshape(node["k"]) if node["k"] else zero
    outside = node.op("Less" if node.value("upper") else "Greater", diagonals, k)
    if node.info("input").dtype == "bool":
        node.replace(node.op("And", node.op("Not", outside), x))
    else:
        node.replace(node.op("Where", outside, node.constant_like(0, x), x))


@adapts("GRU LSTM RNN", "layout", below=14)
def time_major(node: Draft) -> None:
    def swapped(value: str) -> str:
        return node.op("Transpose", value, perm=[1, 0, 2])

    node.value("layout")
    node.drop("layout")
    for name in ("X", "initial_h", "initial_c"):
        if node[name]:
            node[name] = swapped(node[name])
    node.wrap(0, lambda y: node.op("Transpose", y, perm=[2, 0, 1, 3]))
    node.wrap(1, swapped)
    node.wrap(2, swapped)


@adapts("DepthToSpace", "mode", below=11)
def depth_order(node: Draft) -> None:
    """Puts the channels in the order that the only mode of that version expects."""
    node.value("mode")
    channels, block = node.size("input", 1), node.value("blocksize") ** 2
    order = np.arange(channels).reshape(-1, block).T.ravel()
    node["input"] = node.op("Gather", node["input"], node.constant(order), axis=1)
    node.drop("mode")
