"""Operators that rearrange or repeat the elements of one tensor."""

from typing import Any

import numpy as np

from opforge._onnx import dims
from opforge._onnx.calls import Call, Values
from opforge._onnx.problems import Mismatch
from opforge._onnx.rules import arrays
from opforge._onnx.rules import helpers as h
from opforge._onnx.rules.registry import RuleSet, Shapes

rules = RuleSet()


@rules.fold("Flatten", "Identity", "Reshape", "Squeeze", "Unsqueeze")
def _same_elements(call: Call, results: Values) -> Any:
    return h.known(call.inputs[0].items)


@rules.shapes("Flatten")
def _flatten(call: Call) -> Shapes:
    shape, axis = call.inputs[0].shape, h.integer(call, "axis", 1)
    if shape is None:
        return 1 if axis == 0 else None, None
    if axis < 0 and h.since(call) < 11:
        raise Mismatch("`axis` cannot be negative before opset 11")
    if axis != len(shape):
        axis = h.axis_in(axis, len(shape))
    return dims.multiply(*shape[:axis]), dims.multiply(*shape[axis:])


@rules.shapes("Squeeze")
def _squeeze(call: Call) -> Shapes:
    shape, axes = h.shape_of(call), h.integers(call, "axes")
    if not axes:
        # With an empty list, onnx squeezes nothing and ONNX Runtime everything.
        is_disputed = 1 in shape and (h.is_given(call, "axes") or "axes" in call.attributes)
        is_clear = all(size == 1 or dims.differ(size, 1) for size in shape)
        return tuple(size for size in shape if size != 1) if is_clear and not is_disputed else None
    squeezed = {h.axis_in(axis, len(shape), "axes") for axis in axes}
    for axis in sorted(squeezed):
        h.same(call, shape[axis], 1, f"axis {axis} has the size {{}}, not {{}}")
    return tuple(size for axis, size in enumerate(shape) if axis not in squeezed)


@rules.shapes("Unsqueeze")
def _unsqueeze(call: Call) -> Shapes:
    sizes = list(h.shape_of(call))
    if (axes := call.integers("axes")) is None:
        rank = len(sizes) + len(h.elements(call, "axes"))
        return (1,) * rank if set(sizes) <= {1} else h.unknown(rank)
    for axis in sorted(h.axes_in(axes, len(sizes) + len(axes))):
        sizes.insert(axis, 1)
    return tuple(sizes)


@rules.shapes("Transpose")
def _transpose(call: Call) -> Shapes:
    order, shape = h.integers(call, "perm"), call.inputs[0].shape
    if not order:
        return shape and shape[::-1]
    if shape is not None and len(shape) != len(order):
        raise Mismatch(f"`perm` lists {len(order)} axes, but `data` has the rank {len(shape)}")
    if sorted(order) != list(range(len(order))):
        raise Mismatch(f"`perm` must have each axis from 0 to {len(order) - 1} once")
    return tuple([shape[axis] if shape else None for axis in order])


@rules.fold("Transpose")
def _transposed(call: Call, results: Values) -> Any:
    return arrays.first(call).transpose(h.integers(call, "perm") or None)


@rules.shapes("Expand")
def _expand(call: Call) -> Shapes:
    wanted = h.as_shape(call, "shape")
    return h.broadcast(h.shape_of(call), wanted)


@rules.fold("Expand")
def _expanded(call: Call, results: Values) -> Any:
    return np.broadcast_to(arrays.first(call), arrays.of(results[0]).shape)


@rules.shapes("Tile")
def _tile(call: Call) -> Shapes:
    if h.since(call) < 6:
        return h.unknown(len(h.shape_of(call)))
    if call.info("repeats").count is None:
        h.ranked(call, "repeats", 1)
        return h.unknown(len(h.shape_of(call)))
    repeats = h.as_shape(call, "repeats")
    return tuple(map(dims.multiply, h.ranked(call, 0, len(repeats)), repeats))


@rules.fold("Tile")
def _tiled(call: Call, results: Values) -> Any:
    return np.tile(arrays.first(call), h.integers(call, "repeats"))


_BLOCKS = "an axis of size {} does not fall into blocks of {}"


def _block(call: Call) -> int:
    if (block := h.integer(call, "blocksize")) < 1:
        raise Mismatch("`blocksize` must be positive")
    return block


@rules.shapes("DepthToSpace")
def _depth_to_space(call: Call) -> Shapes:
    (batch, channels, *sizes), block = h.ranked(call, 0, 4), _block(call)
    return (
        batch,
        h.divided(channels, block**2, _BLOCKS),
        *(dims.multiply(s, block) for s in sizes),
    )


@rules.shapes("SpaceToDepth")
def _space_to_depth(call: Call) -> Shapes:
    (batch, channels, *sizes), block = h.ranked(call, 0, 4), _block(call)
    return (
        batch,
        dims.multiply(channels, block**2),
        *(h.divided(s, block, _BLOCKS) for s in sizes),
    )


@rules.shapes("ReverseSequence")
def _reverse_sequence(call: Call) -> Shapes:
    (lengths,) = h.ranked(call, "sequence_lens", 1)
    batch = h.size_at(call, 0, h.integer(call, "batch_axis", 1))
    h.same(call, lengths, batch, "`sequence_lens` has {} values, for a batch of {}")
    return h.shape_of(call, least=2)
