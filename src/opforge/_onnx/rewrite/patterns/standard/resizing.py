"""Resize as a weighted gather along each axis, with the float32 arithmetic of ONNX Runtime."""

from typing import NamedTuple

from opforge._onnx.rewrite.builder import Builder
from opforge._onnx.rewrite.node import Node
from opforge._onnx.rewrite.pattern_set import PatternSet
from opforge._onnx.rewrite.patterns.standard.sampling import cubic_weight
from opforge._onnx.rewrite.patterns.standard.values import (
    Size,
    Value,
    operand,
    positions,
    scalar,
    sizes_in,
)
from opforge._onnx.rewrite.refusals import Refused

patterns = PatternSet()

_COORDINATES = "coordinate_transformation_mode"


class _Axis(NamedTuple):
    """`crop` is where the region of interest starts and ends."""

    axis: int
    old: Size
    new: Size
    scale: Value
    crop: tuple[Value, Value] | None


@patterns.decomposition("Resize", since=11, fallback=1)
def resize_by_gather(node: Node, b: Builder) -> str:
    given, is_nearest = operand(node, b, "X"), node.value("mode") == "nearest"
    if not is_nearest and not given.is_float:
        raise Refused("Runtimes differ on how they round what they interpolate between integers")
    node.ignore("antialias", "cubic_coeff_a", "exclude_outside", "extrapolation_value")
    node.ignore("keep_aspect_ratio_policy", "nearest_mode", "roi", _COORDINATES, "scales", "sizes")
    axes = _axes(node, given)
    y, outside = given if is_nearest else given.wide(), []
    for own in axes:
        place = _source_places(node, b, own)
        y = _nearest(node, y, own, place) if is_nearest else _interpolated(node, y, own, place)
        if own.crop:
            is_outside = (place < 0) | (place > scalar(b, own.old - 1, "float32"))
            outside.append(is_outside.along(own.axis, given.rank))
    for is_outside in outside:
        y = is_outside.where(node.value("extrapolation_value"), y.wide())
    return y.like(given).name


def _axes(node: Node, x: Value) -> list[_Axis]:
    """Those that may change."""
    b, axes = x.b, node.axes(x.rank) or list(range(x.rank))
    olds = [x.size(axis) for axis in axes]
    lengths = [scalar(b, size, "float32") for size in olds]
    policy = node.value("keep_aspect_ratio_policy", "stretch")
    if node["sizes"] and node.info("sizes").count != 0:
        news = sizes_in(node, b, "sizes", len(axes))
        scales = [scalar(b, new, "float32") / old for new, old in zip(news, lengths, strict=True)]
        items = node.info("sizes").items or [None] * len(axes)
        stays = [
            n is not None and n == node.shape("X")[a] for n, a in zip(items, axes, strict=True)
        ]
        if policy != "stretch":
            scale = scales[0].op("Min" if policy == "not_larger" else "Max", *scales[1:])
            scales, stays = [scale] * len(axes), [False] * len(axes)
            news = [(scale * length + 0.5).op("Floor").cast("int64") for length in lengths]
    else:
        scales = [operand(node, b, "scales").take(i) for i in range(len(axes))]
        news = [(scale * old).cast("int64") for scale, old in zip(scales, lengths, strict=True)]
        stays = [scale == 1 for scale in node.info("scales").numbers or [0] * len(axes)]
    crops: list[tuple[Value, Value] | None] = [None] * len(axes)
    if node.value(_COORDINATES) == "tf_crop_and_resize":
        roi = operand(node, b, "roi").cast("float32")
        crops = [(roi.take(i), roi.take(len(axes) + i)) for i in range(len(axes))]
    found = map(_Axis, axes, olds, news, scales, crops)
    return [axis for axis, is_same in zip(found, stays, strict=True) if not is_same]


def _source_places(node: Node, b: Builder, axis: _Axis) -> Value:
    """Where each new pixel lies among the old ones."""
    mode, scale = node.value(_COORDINATES), axis.scale
    index = positions(b, axis.new).cast("float32")
    old, new = (scalar(b, size, "float32") for size in (axis.old, axis.new))
    centre, gaps = (index + 0.5) / scale, (new - 1).op("Max", 1)
    if axis.crop:
        start, end = axis.crop
        spread = start * (old - 1) + index * (end - start) * (old - 1) / gaps
        place = (new > 1).where(spread, (start + end) * 0.5 * (old - 1))
    elif mode == "align_corners":
        place = index * (old - 1) / gaps
    elif mode == "half_pixel_symmetric":
        # ONNX Runtime adds these in float64, which decides the pixel at a tie.
        offset = (old / 2 * (1 - new / (scale * old))).cast("float64")
        middle = (index + 0.5).like(offset) / scale.like(offset)
        place = (offset + middle - 0.5).like(index)
    elif mode == "pytorch_half_pixel":
        place = (new > 1).where(centre - 0.5, 0)
    else:
        place = {"asymmetric": index / scale, "tf_half_pixel_for_nn": centre}.get(
            mode, centre - 0.5
        )
    return scale.equals(1).where(index, place)


def _nearest(node: Node, x: Value, axis: _Axis, place: Value) -> Value:
    rounding = node.value("nearest_mode")
    index = place.op("Ceil" if rounding == "ceil" else "Floor")
    if rounding.startswith("round"):
        # ONNX Runtime takes what is this near to a half for a tie.
        middle = 0.5 + (1e-6 if rounding == "round_prefer_floor" else -1e-6)
        index += (place - index > middle).like(index)
    return x.take(index.cast("int64").clamp(0, axis.old - 1), axis.axis)


def _interpolated(node: Node, x: Value, axis: _Axis, place: Value) -> Value:
    """The weights have a row for each neighbour. With `antialias`, shrinking widens the kernel."""
    b, is_cubic, is_filtered = x.b, node.value("mode") == "cubic", node.value("antialias")
    reach: Size = 2 if is_cubic else 1
    if is_filtered:
        widening = (1 / axis.scale).op("Max", 1)
        support, centre = widening * reach, place + 0.5
        reach = support.op("Ceil").cast("int64")
    index = place.op("Floor").cast("int64") + (positions(b, reach * 2) - (reach - 1)).unsqueeze(1)
    pixels = index.cast("float32")
    distance = abs(pixels - place)
    if is_filtered:
        # Rounding decides whether the farthest neighbours count, which matters if they are NaN.
        first, end = ((edge + 0.5).op("Floor") for edge in (centre - support, centre + support))
        distance = abs(pixels - centre + 0.5) * (1 / widening)
        distance = ((pixels < end) & ~(pixels < first)).where(distance, 2)
    if is_cubic:
        weights = cubic_weight(distance, node.value("cubic_coeff_a"))
    else:
        weights = (1 - distance).op("Max", 0)
    inside = index.clamp(0, axis.old - 1)
    if excludes := node.value("exclude_outside") and (is_cubic or is_filtered):
        weights = inside.equals(index).where(weights, 0)
    if excludes or is_filtered:
        weights /= weights.sum(0)
    if is_cubic and is_filtered and not excludes:
        # Neighbours that read one edge share their weight, as opposite signs make infinity a NaN.
        for edge in (0, axis.old - 1):
            is_edge = inside.equals(edge)
            mean = is_edge.where(weights, 0).sum(0) / is_edge.like(weights).sum(0)
            weights = is_edge.where(mean, weights)
    # A neighbour without weight reads the nearest pixel, lest its NaN or infinity spread.
    nearest = place.op("Round").cast("int64").clamp(0, axis.old - 1)
    is_weightless = weights.equals(0)
    taken = x.take(is_weightless.where(nearest, inside), axis.axis)
    # If that pixel is infinite, a weight of exactly 0 would make a NaN of it.
    weights = is_weightless.where(1e-30, weights)
    return (taken * weights.like(x).unsqueeze(*range(2, x.rank - axis.axis + 1))).sum(axis.axis)
