"""Operators that join tensors, split them, or add to their edges."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from opforge._base.phrases import code
from opforge._onnx import dims
from opforge._onnx.calls import Call, Values
from opforge._onnx.dims import Size
from opforge._onnx.problems import Mismatch
from opforge._onnx.rules import arrays
from opforge._onnx.rules import helpers as h
from opforge._onnx.rules.registry import RuleSet, Shapes
from opforge._onnx.value_info import Shape

rules = RuleSet()


def concat(call: Call, shapes: Sequence[Shape | None]) -> Shape:
    first, *others = [shape for shape in shapes if shape is not None] or h.known(None)
    axis, sizes = h.axis_in(h.integer(call, "axis", 1), len(first)), list(first)
    for shape in others:
        if len(shape) != len(first):
            raise Mismatch(f"its inputs have the ranks {len(first)} and {len(shape)}")
        for index, size in enumerate(shape):
            if index == axis:
                sizes[axis] = dims.add(sizes[axis], size)
            elif size != sizes[index]:
                message = f"its inputs have the sizes {{}} and {{}} on axis {index}"
                sizes[index] = h.same(call, sizes[index], size, message)
    if len(others) + 1 < len(shapes):
        sizes[axis] = None
    return tuple(sizes)


@rules.shapes("Concat")
def _concat(call: Call) -> Shapes:
    return concat(call, [info.shape for info in call.inputs])


@rules.fold("Concat")
def _joined(call: Call, results: Values) -> Any:
    return np.concatenate([*map(arrays.of, call.inputs)], h.integer(call, "axis", 1))


@rules.shapes("Split")
def _split(call: Call) -> Shapes:
    count = len(call.declared)
    if (stated := h.integer(call, "num_outputs", count)) != count:
        raise Mismatch(f"`num_outputs` is {stated}, but the node has {count}")
    shape = h.shape_of(call)
    axis = h.axis_in(h.integer(call, "axis"), len(shape))
    return [h.with_size(shape, axis, size) for size in _parts(call, shape[axis], count)]


def _parts(call: Call, size: Size, count: int) -> Sequence[Size]:
    if h.is_given(call, 1) and (call.inputs[1].count is None or h.since(call) < 13):
        return h.unknown(count)
    if call.info("split").count not in (None, 0, count):
        raise Mismatch(f"`split` has {call.info('split').count} sizes, for {count} results")
    if call.info("split").items is None and h.is_given(call, 1):
        return h.unknown(count)
    if parts := h.as_shape(call, "split"):
        h.same(call, len(parts), count, "`split` has {} sizes, for {} results")
        h.same(call, dims.add(*parts), size, "`split` adds up to {}, for an axis of size {}")
        return parts
    if call.value("num_outputs") is None:
        return [h.divided(size, count, "an axis of size {} does not fall into {} parts")] * count
    part = dims.ceil_divide(size, count)
    return [*[part] * (count - 1), dims.subtract(size, dims.multiply(part, count - 1))]


@rules.fold("Split")
def _split_elements(call: Call, results: Values) -> Any:
    axis = h.integer(call, "axis")
    sizes = [arrays.of(info).shape[axis] for info in results]
    return np.split(arrays.first(call), np.cumsum(sizes)[:-1], axis)


@rules.shapes("Pad")
def _pad(call: Call) -> Shapes:
    sizes = list(h.shape_of(call))
    name = "paddings" if call.parameter("paddings") else "pads"
    if (listed := call.integers("axes")) is None:
        return h.unknown(len(sizes))
    axes = h.axes_in(listed, len(sizes)) if h.is_given(call, "axes") else range(len(sizes))
    is_counted = not h.is_given(call, name) or call.info(name).count is not None
    pads = h.elements(call, name) if is_counted else h.unknown(2 * len(axes))
    if len(pads) != 2 * len(axes):
        raise Mismatch(f"{code(name)} has {len(pads)} values, not two for each of {len(axes)} axes")
    for axis, before, after in zip(axes, pads, pads[len(axes) :], strict=False):
        sizes[axis] = dims.add(sizes[axis], before, after)
    return tuple(sizes)


@rules.shapes("CenterCropPad")
def _center_crop_pad(call: Call) -> Shapes:
    sizes = list(h.shape_of(call))
    axes = h.axes_in(h.integers(call, "axes"), len(sizes)) or range(len(sizes))
    h.require_shape(call, "shape", (len(axes),))
    is_counted = call.info("shape").count is not None
    for axis, size in zip(
        axes, h.as_shape(call, "shape") if is_counted else h.unknown(len(axes)), strict=True
    ):
        sizes[axis] = size
    return tuple(sizes)
