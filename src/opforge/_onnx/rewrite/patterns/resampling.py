"""Resize, Upsample, RoiAlign and sampling grids."""

import numpy as np

from opforge._onnx.rewrite.draft import Draft
from opforge._onnx.rewrite.fragment import Unmovable
from opforge._onnx.rewrite.registry import adapts, mends, replaces

_COORDINATES = "coordinate_transformation_mode"
# `half_pixel` is half a pixel to the left of `tf_half_pixel_for_nn`, and these round to the same.
_SHIFTED_ROUNDING = {"floor": "round_prefer_ceil", "round_prefer_floor": "ceil"}


def _asymmetric(node: Draft, x: str, scales: str, rounding: str) -> str:
    is_nearest = node.value("mode") == "nearest"
    attributes = {_COORDINATES: "asymmetric", "nearest_mode": rounding if is_nearest else None}
    return node.op("Resize", x, "", scales, mode=node.attributes.get("mode"), **attributes)


@replaces("Upsample")
def upsample_as_resize(node: Draft) -> None:
    if node.target == 10:
        node.replace(node.op("Resize", node["X"], node["scales"], opset=10, **node.attributes))
    else:
        node.replace(_asymmetric(node, node["X"], node["scales"], "floor"))


@replaces("Resize")
def resize_as_upsample(node: Draft) -> None:
    if min(node.values("scales")) < 1:
        raise Unmovable("Before opset 10, no operator shrinks a tensor")
    node.replace(node.op("Upsample", node["X"], node["scales"], opset=9, **node.attributes))


@mends("resize-coordinates")
def resize_coordinates(node: Draft) -> None:
    if not node.is_going_up:
        _first_resize(node)
        return
    x, scales, info = node["X"], node["scales"], node.info("scales").numbers
    if node.value("mode") != "nearest" or (info and min(info) >= 1):
        node.replace(_asymmetric(node, x, scales, "floor"))
    elif info and max(info) <= 1:
        node.replace(_asymmetric(node, x, scales, "ceil"))
    else:
        # Version 10 rounds up where an axis shrinks, and down where it grows.
        one = node.constant(1, "float32", "one")
        shrunk = _asymmetric(node, x, node.op("Min", scales, one), "ceil")
        node.replace(_asymmetric(node, shrunk, node.op("Max", scales, one), "floor"))


def _first_resize(node: Draft) -> None:
    mode, coordinates, rounding = map(node.value, ("mode", _COORDINATES, "nearest_mode"))
    if node["sizes"]:
        sizes = node.values("sizes")
        scales = [size / node.size("X", axis) for axis, size in enumerate(sizes)]
        if any(float(np.float32(scale)) != scale for scale in scales):
            raise Unmovable(
                "Before version 11, it takes no `sizes`, and no scale gives these exactly"
            )
        node["scales"] = node.constant(scales, "float32", "scales")
    if mode == "nearest":
        scales = node.values("scales")
        is_whole = all(scale.is_integer() for scale in scales)
        is_same = (coordinates, rounding) == ("asymmetric", "floor") and min(scales) >= 1
        is_same |= (coordinates, rounding) == ("asymmetric", "ceil") and max(scales) <= 1
        is_same |= coordinates == "half_pixel" and rounding.startswith("round") and is_whole
    else:
        is_same = (mode, coordinates) == ("linear", "asymmetric")
    if not is_same:
        raise Unmovable("Before version 11, it has no way to map and round coordinates like this")
    node.drop("roi", "sizes", *(name for name in node.attributes if name != "mode"))


@adapts("Resize", _COORDINATES, up_to=13)
def resize_tf_half_pixel(node: Draft) -> None:
    rounding = _SHIFTED_ROUNDING.get(node.value("nearest_mode"))
    if (
        node.value("mode") == "nearest"
        and rounding
        and node.value(_COORDINATES).startswith("tf_half")
    ):
        node.set(**{_COORDINATES: "half_pixel", "nearest_mode": rounding})


@adapts("Resize", "roi scales", below=13)
def resize_empty_inputs(node: Draft) -> None:
    for name in ("roi", "scales"):
        node[name] = node[name] or node.constant([], "float32", "empty")


@adapts("Resize", _COORDINATES, below=19)
def resize_symmetric(node: Draft) -> None:
    """It is `half_pixel` where no size is rounded."""
    axes = node.values("axes") or range(node.rank("X"))
    if node["sizes"]:
        is_exact = node.value("keep_aspect_ratio_policy") == "stretch"
    else:
        pairs = zip(axes, node.values("scales"), strict=True)
        is_exact = all(s.is_integer() or (s * node.size("X", a)).is_integer() for a, s in pairs)
    if is_exact and node.value(_COORDINATES) == "half_pixel_symmetric":
        node.set(**{_COORDINATES: "half_pixel"})


@adapts("Resize", "antialias", below=18)
def resize_antialias(node: Draft) -> None:
    """The filter is used only to shrink, and never for the nearest pixel."""
    if node.value("mode") == "nearest" or not node.value("antialias"):
        node.drop("antialias")


@adapts("Resize", "keep_aspect_ratio_policy", below=18)
def resize_aspect_ratio(node: Draft) -> None:
    if not node["sizes"]:
        node.drop("keep_aspect_ratio_policy")


@adapts("Resize", "axes", below=18)
def resize_axes(node: Draft) -> None:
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
        return node.op("Gather", node.op("Concat", given, others, axis=0), node.constant(places))

    def is_given(name: str) -> bool:
        return bool(node[name]) and node.info(name).count != 0

    def own(name: str) -> str:
        numbers = node.info(name).numbers
        return node.constant(numbers, node.dtype(name)) if numbers else node[name]

    if is_given("sizes"):
        node["sizes"] = spread(node["sizes"], node.op("Shape", node["X"]))
    elif is_given("scales"):
        node["scales"] = spread(own("scales"), node.constant([1] * rank, "float32"))
    if is_given("roi"):
        whole = node.constant_like([0] * rank + [1] * rank, node["roi"])
        node["roi"] = spread(own("roi"), whole, halves=2)
    node.drop("axes")


@mends("roi-half-pixel")
def roi_half_pixel(node: Draft) -> None:
    if node.is_going_up:
        node.set(**{_COORDINATES: "output_half_pixel"})
        return
    if node.value(_COORDINATES) == "half_pixel":
        scale, rois = node.value("spatial_scale"), node.info("rois").numbers
        boxes = np.reshape(rois or [0] * 4, (-1, 4)) * scale
        if (boxes[:, 2:] - boxes[:, :2]).min() < 1:
            raise Unmovable(
                "Before version 16, it widens a region to one pixel, so it can shift by half a "
                "pixel only if `rois` is a constant without smaller regions"
            )
        node["rois"] = node.op("Sub", node["rois"], node.constant_like(0.5 / scale, node["rois"]))
    node.drop(_COORDINATES)


@adapts("RoiAlign", _COORDINATES, below=16)
def roi_without_shift(node: Draft) -> None:
    node.drop(_COORDINATES)


@mends("grid-rank")
def grid_rank(node: Draft) -> None:
    """The grid has the rank of `X`, and may reveal it."""
    if node.info("grid").rank != 4:
        raise Unmovable("Before version 20, it takes only an `X` that is known to have the rank 4")


@replaces("AffineGrid")
def grid_by_broadcasting(node: Draft) -> None:
    """The sum of each column of `theta` times the coordinates along one axis.

    ONNX's function body fails on a batch of one.
    """
    count = node.info("size").count
    axes = count - 2 if count else node.size("theta", 1)
    theta = node.op("Unsqueeze", node["theta"], node.constant(range(1, axes + 1), hint="axes"))

    def column(index: int) -> str:
        return node.op("Gather", theta, node.constant(index), axis=axes + 2)

    grid = column(axes)
    for index in range(axes):
        size = node.op("Gather", node["size"], node.constant(axes + 1 - index))
        along = node.reshape(_grid_coordinates(node, size), -1, *[1] * (index + 1))
        grid = node.op("Add", grid, node.op("Mul", column(index), along))
    node.replace(grid)


def _grid_coordinates(node: Draft, size: str) -> str:
    """From -1 to 1. A single aligned pixel lies at 1, as in ONNX Runtime."""
    dtype = "float64" if node.dtype("theta") == "float64" else "float32"
    one, length = node.constant(1, dtype, "one"), node.cast(size, dtype)
    if node.value("align_corners"):
        length = node.op("Max", node.op("Sub", length, one), one)
    # Each pixel's distance from the far end, in half pixels.
    margin = node.constant(2 if node.value("align_corners") else 1)
    farthest = node.op("Sub", node.op("Add", size, size), margin)
    distances = node.cast(node.op("Range", farthest, node.constant(-1), node.constant(-2)), dtype)
    return node.cast_like(node.op("Sub", one, node.op("Div", distances, length)), node["theta"])
