"""Operators that pick elements by their indices or values, or put them in place."""

import math
from typing import Any

import numpy as np

from opforge._onnx import dims
from opforge._onnx.calls import Call, Values
from opforge._onnx.dims import Size
from opforge._onnx.problems import Mismatch
from opforge._onnx.rules import arrays
from opforge._onnx.rules import helpers as h
from opforge._onnx.rules.registry import RuleSet, Shapes, Unknown
from opforge._onnx.value_info import Shape

rules = RuleSet()


def gather(call: Call, data: Shape, axis: int) -> Shape:
    axis = h.axis_in(axis, len(data))
    _require_within(call, data[axis])
    return (*data[:axis], *h.shape_of(call, "indices"), *data[axis + 1 :])


def _require_within(call: Call, size: Size) -> None:
    for index in call.integers("indices") or () if isinstance(size, int) else ():
        if dims.is_at_most(size, max(index, -1 - index)):
            raise Mismatch(f"the index {index} is outside an axis of size {size}")


@rules.shapes("Gather")
def _gather(call: Call) -> Shapes:
    return gather(call, h.shape_of(call, least=1), h.integer(call, "axis"))


@rules.fold("Gather")
def _gathered(call: Call, results: Values) -> Any:
    indices = np.array(h.integers(call, "indices"), int)
    return np.take(arrays.first(call), indices, h.integer(call, "axis"))


@rules.constraints("GatherElements", "Scatter", "ScatterElements")
def _one_index_each(call: Call) -> None:
    indices = call.info("indices")
    h.same(call, indices.rank, call.info("data").rank, "`indices` has the rank {}, but `data` {}")
    h.require_shape(call, "updates", indices.shape)
    _require_within(call, h.size_at(call, "data", h.integer(call, "axis")))


@rules.shapes("GatherElements")
def _gather_elements(call: Call) -> Shapes:
    return call.info("indices").shape


rules.shapes("Scatter", "ScatterElements", "ScatterND", "TensorScatter")(h.like_input)


def _picked(call: Call, skipped: int = 0) -> Shape:
    """The shape of what rows of `indices` pick, after `skipped` axes of a batch."""
    data, indices = h.shape_of(call, "data", least=1), h.shape_of(call, "indices", least=1)
    if not isinstance(depth := indices[-1], int):
        raise Unknown
    if not 0 <= skipped < len(indices) or skipped + depth > len(data):
        raise Mismatch(f"`indices` reaches {skipped + depth} axes deep, but `data` has {len(data)}")
    return (*indices[:-1], *data[skipped + depth :])


@rules.shapes("GatherND")
def _gather_nd(call: Call) -> Shapes:
    if h.size_at(call, "indices", -1) == 0:
        raise Mismatch("the last axis of `indices` cannot be empty")
    return _picked(call, h.integer(call, "batch_dims"))


@rules.constraints("ScatterND")
def _scatter_nd(call: Call) -> None:
    h.require_shape(call, "updates", _picked(call))


@rules.constraints("TensorScatter")
def _tensor_scatter(call: Call) -> None:
    cache = h.shape_of(call, least=2)
    if h.integer(call, "axis", -2) == -len(cache):
        raise Mismatch(f"`axis` cannot be {-len(cache)}, which is the axis of the batch")
    h.require_shape(call, "update", h.with_size(cache, h.integer(call, "axis", -2), None))
    h.require_shape(call, "write_indices", cache[:1])


@rules.shapes("Compress")
def _compress(call: Call) -> Shapes:
    if call.inputs[0].rank == 0:
        raise Mismatch("`input` cannot be a scalar")
    if not (axes := h.integers(call, "axis")):
        return (None,)
    return h.with_size(h.shape_of(call), axes[0], None)


@rules.shapes("NonZero")
def _non_zero(call: Call) -> Shapes:
    # For a scalar the text says 0 rows, and ONNX Runtime gives one.
    return call.inputs[0].rank or None, None


@rules.shapes("Unique")
def _unique(call: Call) -> Shapes:
    shape, axes = call.inputs[0].shape, h.integers(call, "axis")
    if axes and shape is not None:
        h.axis_in(axes[0], len(shape))
    count = None if shape is None else dims.multiply(*(shape[axes[0] :][:1] if axes else shape))
    values = shape and h.with_size(shape, axes[0], None) if axes else (None,)
    return [values, (None,), (count,), (None,)]


@rules.shapes("OneHot")
def _one_hot(call: Call) -> Shapes:
    h.require_shape(call, "values", (2,))
    depth = h.element(call, "depth")
    if (numbers := call.info("depth").numbers) and math.isfinite(numbers[0]):
        depth = int(numbers[0]) if abs(numbers[0]) < 2**63 else None
    shape = h.shape_of(call, least=1)
    axis = h.axis_in(h.integer(call, "axis", -1), len(shape) + 1)
    return (*shape[:axis], depth, *shape[axis:])


@rules.shapes("TopK")
def _top_k(call: Call) -> Shapes:
    h.ranked(call, "K", 1)
    count, shape = h.element(call, "K" if h.is_given(call, "K") else "k"), h.shape_of(call)
    axis = h.axis_in(h.integer(call, "axis", -1), len(shape))
    if dims.is_at_most(dims.add(shape[axis], 1), count):
        raise Mismatch(f"an axis of size {shape[axis]} does not have {count} elements")
    return [h.with_size(shape, axis, count)] * 2
