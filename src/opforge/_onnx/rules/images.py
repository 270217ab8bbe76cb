"""Operators that sample images."""

import math
from collections.abc import Sequence

import numpy as np

from opforge._base.phrases import code
from opforge._onnx import dims
from opforge._onnx.calls import Call
from opforge._onnx.dims import Size
from opforge._onnx.problems import Mismatch
from opforge._onnx.rules import helpers as h
from opforge._onnx.rules.registry import RuleSet, Shapes
from opforge._onnx.value_info import Shape

rules = RuleSet()

# The product of a size and a scale with so few binary digits is exact in any precision.
_FINEST = 64


rules.disputed("Resize", "Upsample")


@rules.shapes("Resize", "Upsample")
def _resize(call: Call) -> Shapes:
    sizes = list(h.shape_of(call))
    axes = h.axes_in(h.integers(call, "axes"), len(sizes)) or range(len(sizes))
    for name in ("scales", "sizes"):
        # An empty tensor stands for none.
        count = call.info(name).count or len(call.constant(name) or ()) or None
        h.same(call, count, len(axes), f"{code(name)} has {{}} values, for {{}} axes")
    if not call.parameter("sizes") and call.parameter("scales") and call.constant("scales") == ():
        raise Mismatch("`scales` is empty")
    before = [sizes[axis] for axis in axes]
    if call.info("sizes").count:
        after = _fitted(call, before, h.as_shape(call, "sizes"))
    elif scales := call.constant("scales"):
        # The text has the region of interest shrink the result, and runtimes do not.
        is_cropped = h.word(call, "coordinate_transformation_mode") == "tf_crop_and_resize"
        region = call.constant("roi") if is_cropped else ()
        whole = [
            not is_cropped or (region or ())[i :: len(axes)] == (0, 1) for i in range(len(axes))
        ]
        after = tuple(
            _scaled(s, k) if w else None for s, k, w in zip(before, scales, whole, strict=True)
        )
    else:
        after = h.unknown(len(axes))
    for axis, size in zip(axes, after, strict=True):
        sizes[axis] = size
    return tuple(sizes)


def _scaled(size: Size, scale: object) -> Size:
    """ONNX Runtime multiplies in float32, so 1280 times 0.7 is 896. Exactly, it is just less."""
    if not isinstance(scale, int | float) or not 0 < scale < 2**31:
        return None
    numerator, denominator = float(np.float32(scale)).as_integer_ratio()
    exact = dims.floor_divide(dims.multiply(size, numerator), denominator)
    if isinstance(size, int):
        return exact if exact == int(np.float32(size) * np.float32(scale)) else None
    return exact if denominator <= _FINEST else None


def _fitted(call: Call, before: Sequence[Size], wanted: Shape) -> Shape:
    policy = h.word(call, "keep_aspect_ratio_policy")
    if policy in ("", "stretch"):
        return wanted
    pairs = [
        (a, b)
        for a, b in zip(before, wanted, strict=True)
        if isinstance(a, int) and a and isinstance(b, int)
    ]
    if len(pairs) < len(wanted):
        return h.unknown(len(wanted))
    pick = min if policy == "not_larger" else max
    results = []
    for real in (np.float32, np.float64):
        scale = pick(real(b) / real(a) for a, b in pairs)
        results.append([math.floor(float(scale * real(a)) + 0.5) for a, _ in pairs])
    return tuple(a if a == b and a < 2**63 else None for a, b in zip(*results, strict=True))


@rules.shapes("GridSample")
def grid_sample(call: Call) -> Shapes:
    rank = 4 if h.since(call) < 20 else h.known(call.inputs[0].rank or call.inputs[1].rank)
    if rank < 3:
        raise Mismatch(f"its inputs have the rank {rank}, not 3 or more")
    x, grid = h.ranked(call, 0, rank), h.ranked(call, 1, rank)
    batch = h.same(call, x[0], grid[0], "the input has a batch of {}, but the grid of {}")
    h.same(call, grid[-1], rank - 2, "the grid has {} coordinates, for {} axes")
    return (batch, x[1], *grid[1:-1])


@rules.shapes("AffineGrid")
def _affine_grid(call: Call) -> Shapes:
    h.ranked(call, "size", 1)
    size = h.as_shape(call, "size")
    if len(size) not in (4, 5):
        raise Mismatch(f"`size` has {len(size)} values, not 4 or 5")
    rank = len(size) - 2
    h.require_shape(call, "theta", (None, rank, rank + 1))
    # The text takes the batch from `size`, and ONNX Runtime from `theta`.
    batch = h.size_at(call, "theta", 0)
    return (
        size[0] if batch is None else batch if size[0] in (None, batch) else None,
        *size[2:],
        rank,
    )


@rules.shapes("RoiAlign")
def _roi_align(call: Call) -> Shapes:
    h.require_shape(call, "rois", (None, 4))
    counts = h.ranked(call, "rois", 2)[0], h.ranked(call, "batch_indices", 1)[0]
    count = h.same(call, *counts, "there are {} regions, and {} batch indices")
    sizes = (h.integer(call, name, 1) for name in ("output_height", "output_width"))
    return (count, h.ranked(call, 0, 4)[1], *sizes)


@rules.shapes("MaxRoiPool")
def _roi_pool(call: Call) -> Shapes:
    sizes = h.per_axis(call, "pooled_shape", 2, 1)
    return (h.ranked(call, "rois", 2)[0], h.ranked(call, 0, 4)[1], *sizes)


@rules.shapes("NonMaxSuppression")
def _non_max_suppression(call: Call) -> Shapes:
    batch, boxes, _ = h.ranked(call, "boxes", 3)
    h.require_shape(call, "boxes", (batch, boxes, 4))
    h.require_shape(call, "scores", (batch, None, boxes))
    return None, 3
