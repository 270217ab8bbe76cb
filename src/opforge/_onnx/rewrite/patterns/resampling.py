"""Resize, Upsample, RoiAlign and sampling grids."""

import numpy as np

from opforge._onnx.rewrite.builder import Builder
from opforge._onnx.rewrite.node import Node
from opforge._onnx.rewrite.pattern_set import PatternSet
from opforge._onnx.rewrite.refusals import Declined, Refused
from opforge._onnx.rewrite.rewriter import Rewriter

patterns = PatternSet()


_COORDINATES = "coordinate_transformation_mode"
# `half_pixel` is half a pixel to the left of `tf_half_pixel_for_nn`, and these round to the same.
_SHIFTED_ROUNDING = {"floor": "round_prefer_ceil", "round_prefer_floor": "ceil"}


def _asymmetric(node: Node, b: Builder, x: str, scales: str, rounding: str) -> str:
    is_nearest = node.value("mode") == "nearest"
    attributes = {_COORDINATES: "asymmetric", "nearest_mode": rounding if is_nearest else None}
    return b.op("Resize", x, "", scales, **node.given("mode"), **attributes)


@patterns.decomposition("Upsample", since=9)
def upsample_as_resize(node: Node, b: Builder) -> str:
    if b.opset == 10:
        return b.op("Resize", node["X"], node["scales"], opset=10, **node.given())
    return _asymmetric(node, b, node["X"], node["scales"], "floor")


@patterns.decomposition("Resize", until=10)
def resize_as_upsample(node: Node, b: Builder) -> str:
    if not b.has("Upsample"):
        raise Declined
    if min(node.values("scales")) < 1:
        raise Refused("Before opset 10, no operator shrinks a tensor")
    return b.op("Upsample", node["X"], node["scales"], opset=9, **node.given())


@patterns.upgrade_for("resize-coordinates")
def resize_coordinates(node: Node, rw: Rewriter) -> None:
    x, scales, info = node["X"], node["scales"], node.info("scales").numbers
    if node.value("mode") != "nearest" or (info and min(info) >= 1):
        rw.replace(_asymmetric(node, rw, x, scales, "floor"))
    elif info and max(info) <= 1:
        rw.replace(_asymmetric(node, rw, x, scales, "ceil"))
    else:
        # Version 10 rounds up where an axis shrinks, and down where it grows.
        one = rw.constant(1, "float32", "one")
        shrunk = _asymmetric(node, rw, x, rw.op("Min", scales, one), "ceil")
        rw.replace(_asymmetric(node, rw, shrunk, rw.op("Max", scales, one), "floor"))


@patterns.downgrade_for("resize-coordinates")
def first_resize(node: Node, rw: Rewriter) -> None:
    mode, coordinates, rounding = map(node.value, ("mode", _COORDINATES, "nearest_mode"))
    if node["sizes"]:
        sizes = node.values("sizes")
        scales = [size / node.size("X", axis) for axis, size in enumerate(sizes)]
        if any(float(np.float32(scale)) != scale for scale in scales):
            raise Refused(
                "Before version 11, it takes no `sizes`, and no scale gives these exactly"
            )
        rw.set_input("scales", rw.constant(scales, "float32", "scales"))
    if mode == "nearest":
        scales = node.values("scales")
        is_whole = all(scale.is_integer() for scale in scales)
        is_same = (coordinates, rounding) == ("asymmetric", "floor") and min(scales) >= 1
        is_same |= (coordinates, rounding) == ("asymmetric", "ceil") and max(scales) <= 1
        is_same |= coordinates == "half_pixel" and rounding.startswith("round") and is_whole
    else:
        is_same = (mode, coordinates) == ("linear", "asymmetric")
    if not is_same:
        raise Refused("Before version 11, it has no way to map and round coordinates like this")
    unused = [name for name in node.given() if name != "mode"]
    node.ignore(*unused)
    rw.drop("roi", "sizes", *unused)


@patterns.upgrade("Resize", _COORDINATES, to=13)
def resize_tf_half_pixel(node: Node, rw: Rewriter) -> None:
    rounding = _SHIFTED_ROUNDING.get(node.value("nearest_mode"))
    if (
        node.value("mode") == "nearest"
        and rounding
        and node.value(_COORDINATES).startswith("tf_half")
    ):
        rw.set(**{_COORDINATES: "half_pixel", "nearest_mode": rounding})


@patterns.upgrade_for("empty-scales")
def drop_empty_scales(node: Node, rw: Rewriter) -> None:
    """One of `scales` and `sizes` has no elements."""
    if node.info("scales").count == 0 or node.info("sizes").count:
        rw.drop("scales")
    elif node.info("sizes").count == 0 or node.info("scales").count:
        rw.drop("sizes")
    else:
        raise Refused("It needs to know which of `scales` and `sizes` is empty", "unknown")


@patterns.downgrade("Resize", "roi scales", below=13)
def resize_empty_inputs(node: Node, rw: Rewriter) -> None:
    for name in ("roi", "scales"):
        rw.set_input(name, node[name] or rw.constant([], "float32", "empty"))


@patterns.downgrade("Resize", _COORDINATES, below=19)
def resize_symmetric(node: Node, rw: Rewriter) -> None:
    """It is `half_pixel` where no size is rounded."""
    axes = node.values("axes") or range(node.rank("X"))
    if node["sizes"]:
        is_exact = node.value("keep_aspect_ratio_policy") == "stretch"
    else:
        pairs = zip(axes, node.values("scales"), strict=True)
        is_exact = all(s.is_integer() or (s * node.size("X", a)).is_integer() for a, s in pairs)
    if is_exact and node.value(_COORDINATES) == "half_pixel_symmetric":
        rw.set(**{_COORDINATES: "half_pixel"})


@patterns.downgrade("Resize", "antialias", below=18)
def resize_antialias(node: Node, rw: Rewriter) -> None:
    """The filter is used only to shrink, and never for the nearest pixel."""
    if node.value("mode") == "nearest" or not node.value("antialias"):
        node.ignore("antialias")
        rw.drop("antialias")


@patterns.downgrade("Resize", "keep_aspect_ratio_policy", below=18)
def resize_aspect_ratio(node: Node, rw: Rewriter) -> None:
    if not node["sizes"]:
        node.ignore("keep_aspect_ratio_policy")
        rw.drop("keep_aspect_ratio_policy")


@patterns.downgrade("Resize", "axes", below=18)
def resize_axes(node: Node, rw: Rewriter) -> None:
    rank = node.rank("X")
    axes = node.axes(rank)

    def spread(given: str, others: str, halves: int = 1) -> str:
        """Takes each axis from `given` if it is there, and else from `others`."""
        places = [
            half * len(axes) + axes.index(axis)
            if axis in axes
            else halves * len(axes) + half * rank + axis
            for half in range(halves)
            for axis in range(rank)
        ]
        return rw.op("Gather", rw.op("Concat", given, others, axis=0), rw.constant(places))

    def is_given(name: str) -> bool:
        return bool(node[name]) and node.info(name).count != 0

    def own(name: str) -> str:
        numbers = node.info(name).numbers
        return rw.constant(numbers, node.dtype(name)) if numbers else node[name]

    if is_given("sizes"):
        rw.set_input("sizes", spread(node["sizes"], rw.op("Shape", node["X"])))
    elif is_given("scales"):
        rw.set_input("scales", spread(own("scales"), rw.constant([1] * rank, "float32")))
    if is_given("roi"):
        whole = rw.constant_like([0] * rank + [1] * rank, node["roi"])
        rw.set_input("roi", spread(own("roi"), whole, halves=2))
    rw.drop("axes")


@patterns.upgrade_for("roi-half-pixel")
def state_no_shift(node: Node, rw: Rewriter) -> None:
    rw.set(**{_COORDINATES: "output_half_pixel"})


@patterns.downgrade_for("roi-half-pixel")
def shift_regions(node: Node, rw: Rewriter) -> None:
    if node.value(_COORDINATES) == "half_pixel":
        scale, rois = node.value("spatial_scale"), node.info("rois").numbers
        boxes = np.reshape(rois or [0] * 4, (-1, 4)) * scale
        if (boxes[:, 2:] - boxes[:, :2]).min() < 1:
            raise Refused(
                "Before version 16, it widens a region to one pixel, so it can shift by half a "
                "pixel only if `rois` is a constant without smaller regions"
            )
        rw.set_input(
            "rois", rw.op("Sub", node["rois"], rw.constant_like(0.5 / scale, node["rois"]))
        )
    rw.drop(_COORDINATES)


@patterns.downgrade("RoiAlign", _COORDINATES, below=16)
def roi_without_shift(node: Node, rw: Rewriter) -> None:
    if node.value(_COORDINATES) == "output_half_pixel":
        rw.drop(_COORDINATES)


@patterns.downgrade_for("grid-rank")
def grid_rank(node: Node, rw: Rewriter) -> None:
    """The grid has the rank of `X`, and may reveal it."""
    if node.info("grid").rank != 4:
        raise Refused("Before version 20, it takes only an `X` that is known to have the rank 4")


@patterns.decomposition("AffineGrid")
def grid_by_broadcasting(node: Node, b: Builder) -> str:
    """The sum of each column of `theta` times the coordinates along one axis.

    ONNX's function body fails on a batch of one.
    """
    count = node.info("size").count
    axes = count - 2 if count else node.size("theta", 1)
    theta = b.op("Unsqueeze", node["theta"], b.constant(range(1, axes + 1), hint="axes"))

    def column(index: int) -> str:
        return b.op("Gather", theta, b.constant(index), axis=axes + 2)

    grid = column(axes)
    for index in range(axes):
        size = b.op("Gather", node["size"], b.constant(axes + 1 - index))
        along = b.reshape(_grid_coordinates(node, b, size), -1, *[1] * (index + 1))
        grid = b.op("Add", grid, b.op("Mul", column(index), along))
    return grid


def _grid_coordinates(node: Node, b: Builder, size: str) -> str:
    """From -1 to 1. A single aligned pixel lies at 1, as in ONNX Runtime."""
    dtype = "float64" if node.dtype("theta") == "float64" else "float32"
    one, length = b.constant(1, dtype, "one"), b.cast(size, dtype)
    if node.value("align_corners"):
        length = b.op("Max", b.op("Sub", length, one), one)
    # Each pixel's distance from the far end, in half pixels.
    margin = b.constant(2 if node.value("align_corners") else 1)
    farthest = b.op("Sub", b.op("Add", size, size), margin)
    distances = b.cast(b.op("Range", farthest, b.constant(-1), b.constant(-2)), dtype)
    return b.cast_like(b.op("Sub", one, b.op("Div", distances, length)), node["theta"])
