"""Operators that read an image between its pixels: GridSample, RoiAlign and DeformConv."""

import functools
import itertools
import math
from collections.abc import Iterator, Sequence

from opforge._onnx.rewrite.builder import Builder
from opforge._onnx.rewrite.node import Node
from opforge._onnx.rewrite.pattern_set import PatternSet
from opforge._onnx.rewrite.patterns.standard.pools import windows_of
from opforge._onnx.rewrite.patterns.standard.values import (
    Operand,
    Size,
    Value,
    at_least,
    operand,
    operands,
    optional,
    positions,
    product,
    scalar,
)

patterns = PatternSet()

# The index of a pixel along one axis, and its weight.
Tap = tuple[Value, Operand]


def cubic_weight(distance: Value, a: float) -> Value:
    """Keys' kernel, for a distance that is not negative."""
    near = ((distance * (a + 2)) - (a + 3)) * distance * distance + 1
    far = ((distance * a - 5 * a) * distance + 8 * a) * distance - 4 * a
    return (distance > 1).where((distance < 2).where(far, 0), near)


def _taps(place: Value, mode: str) -> list[Tap]:
    if mode == "nearest":
        return [(place.op("Round").cast("int64"), 1)]
    floor = place.op("Floor")
    index, rest = floor.cast("int64"), place - floor
    if mode.endswith("linear"):
        return [(index, 1 - rest), (index + 1, rest)]
    return [(index + i, cubic_weight(abs(rest - i), -0.75)) for i in (-1, 0, 1, 2)]


def _weighted(x: Value, image: Value, taps: Sequence[Sequence[Tap]]) -> Iterator[Value]:
    """Each neighbouring pixel times its weight, with the channels last.

    `image` picks from the batch, and `taps` has those of each spatial axis.
    """
    batch, channels, *sizes = x.sizes
    pixels = x.transpose([0, *range(2, x.rank), 1]).reshape(product([batch, *sizes]), channels)
    rows = [
        [(index * product(sizes[axis + 1 :]), weight) for index, weight in own]
        for axis, own in enumerate(taps)
    ]
    first = image * product(sizes)
    for corner in itertools.product(*rows):
        values = pixels.take(sum((index for index, _ in corner), first))
        weight = functools.reduce(lambda a, b: a * b, (weight for _, weight in corner))
        yield values * (weight.unsqueeze(-1) if isinstance(weight, Value) else weight)


def _with_border(x: Value) -> Value:
    """One zero on each side. A weight of 0 would not hide an infinity."""
    return x.op("Pad", [0, 0, *[1] * (x.rank - 2)] * 2)


def _in_border(taps: list[Tap], size: Size) -> list[Tap]:
    return [((index + 1).clamp(0, size + 1), weight) for index, weight in taps]


@patterns.decomposition("GridSample")
def sample_by_gather(node: Node, b: Builder) -> str:
    given = operand(node, b, "X")
    x, grid = given.wide(), operand(node, b, "grid").wide()
    x = x if x.is_float or node.value("mode") == "nearest" else x.like(grid)
    padding, is_aligned, taps = node.value("padding_mode"), node.value("align_corners"), []
    for axis, size in enumerate(x.sizes[2:], 2):
        unit, length = grid.take(x.rank - 1 - axis, x.rank - 1) + 1, scalar(b, size, grid.dtype)
        place = unit / 2 * (length - 1) if is_aligned else (unit * length - 1) / 2
        # ONNX Runtime moves what no int64 holds to the near edge.
        place = (abs(place) < 2.0**62).where(place, 0 if is_aligned else -0.5)
        own = _taps(place, node.value("mode"))
        own = [(index, w.like(x) if isinstance(w, Value) else w) for index, w in own]
        if padding == "reflection":
            own = [(_reflected(index, size, is_aligned), weight) for index, weight in own]
        elif padding == "border":
            own = [(index.clamp(0, size - 1), weight) for index, weight in own]
        taps.append(_in_border(own, size) if padding == "zeros" else own)
    images = positions(b, x.size(0)).along(0, x.rank - 1)
    terms = _weighted(_with_border(x) if padding == "zeros" else x, images, taps)
    y = functools.reduce(Value.__add__, terms)
    return y.transpose([0, x.rank - 1, *range(1, x.rank - 1)]).like(given).name


def _reflected(index: Value, size: Size, is_aligned: bool) -> Value:
    """The mirror lies on the last pixel if corners are aligned, and otherwise beyond it."""
    gap = int(not is_aligned)
    period = at_least((size - 1 + gap) * 2, 1)
    place = (index < 0).where(-gap - index, index) % period
    return place.op("Min", period - gap - place)


@patterns.decomposition("RoiAlign", since=16)
def regions_by_gather(node: Node, b: Builder) -> str:
    """The samples have the axes region, row, sample in the row, column, sample in the column.

    Where the number of samples depends on the region, all get the most, and the surplus is hidden.
    """
    given, rois, images = operands(node, b)
    x, ratio, is_max = given.wide(), node.value("sampling_ratio"), node.value("mode") == "max"
    is_shifted = node.value("coordinate_transformation_mode") == "half_pixel"
    boxes = rois.wide() * node.value("spatial_scale") - (0.5 if is_shifted else 0)
    taps, is_real, counts, insides = [], [], [], []
    for axis, name in enumerate(("output_height", "output_width")):
        start, end = (boxes.take(column - axis, 1).along(0, 3) for column in (1, 3))
        size, bins = x.size(2 + axis), node.value(name)
        step = (end - start if is_shifted else (end - start).op("Max", 1)) / bins
        count = x.of(ratio) if ratio > 0 else step.op("Ceil")
        most = ratio if ratio > 0 else count.op("ReduceMax", keepdims=0).op("Max", 1).cast("int64")
        samples, others = positions(b, most).like(x), (1, 2) if axis else (3, 4)
        place = start + positions(b, bins).like(x).unsqueeze(1) * step
        place += (samples + 0.5) * step / count.op("Max", 1)
        length = scalar(b, size, x.dtype)
        is_inside = ~((place < -1) | (place > length))
        own = _taps(place.clamp(0, length - 1), "linear")
        own = [
            (i.op("Min", size - 1).op("Max", 0), is_inside.where(weight, 0)) for i, weight in own
        ]
        taps.append([(i.unsqueeze(*others), x.of(w).unsqueeze(*others)) for i, w in own])
        is_real.append((samples < count).unsqueeze(*others, 5) if ratio <= 0 else None)
        counts.append(count)
        insides.append(is_inside.unsqueeze(*others))
    # Outside the image, ONNX Runtime reads the first pixel. A weight of 0 does not hide a NaN.
    is_inside = insides[0] & insides[1]
    taps = [[(is_inside.where(i, 0), weight) for i, weight in own] for own in taps]
    terms = _weighted(x.with_spare(2, 3), images.cast("int64").along(0, 5), taps)
    y = functools.reduce(_greater if is_max else Value.__add__, terms)
    if is_real[0] and is_real[1]:
        y = (is_real[0] & is_real[1]).where(y, -math.inf if is_max else 0)
    if is_max:
        y = _greater(y.take(0, 4).take(0, 2), (y > -math.inf).where(y, -math.inf).max(2, 4))
    else:
        y = y.sum(2, 4)
    if ratio > 0:
        y = y if is_max else y / ratio**2
    elif is_max:
        y = ((counts[0] > 0) & (counts[1] > 0)).unsqueeze(3).where(y, 0)
    else:
        y /= (counts[0] * counts[1]).op("Max", 1).unsqueeze(3)
    return y.transpose([0, 3, 1, 2]).like(given).name


def _greater(first: Value, second: Value) -> Value:
    """As in ONNX Runtime's RoiAlign, a NaN wins only if it comes first."""
    return (first < second).where(second, first)


@patterns.decomposition("DeformConv")
def deform_by_gather(node: Node, b: Builder) -> str:
    """The samples have the axes image, group of offsets, place in the kernel, output pixel."""
    given, weights = operand(node, b, "X"), operand(node, b, "W").wide()
    x, groups = given.wide(), node.value("offset_group")
    node.ignore("kernel_shape")
    kernel, (batch, channels, *sizes) = [node.size("W", i) for i in range(2, x.rank)], x.sizes
    rank, windows = len(kernel), windows_of(node, b, sizes, kernel)
    counts, width = [w.number for w in windows], math.prod(kernel)
    offsets = operand(node, b, "offset").wide().reshape(batch, groups, width, rank, *counts)
    taps = []
    for axis, w in enumerate(windows):
        tap = positions(b, width) // math.prod(kernel[axis + 1 :]) % w.width
        others = (1 + other for other in range(rank) if other != axis)
        regular = w.places(b).transpose([1, 0]).take(tap).unsqueeze(*others).like(x)
        place = (regular + offsets.take(axis, 3)).clamp(-2, scalar(b, w.size + 1, x.dtype))
        taps.append(_in_border(_taps(place, "linear"), w.size))
    images = positions(b, batch * groups).reshape(batch, groups, *[1] * (rank + 1))
    grouped = _with_border(x.reshape(batch * groups, channels // groups, *sizes))
    y = functools.reduce(Value.__add__, _weighted(grouped, images, taps))
    if mask := optional(node, b, "mask"):
        y *= mask.wide().reshape(batch, groups, width, *counts, 1)
    y = y.transpose([0, 1, rank + 3, *range(2, rank + 3)])
    parts, filters = node.value("group"), weights.size(0)
    columns = y.reshape(batch, parts, channels // parts * width, product(counts))
    y = weights.reshape(parts, filters // parts, channels // parts * width) @ columns
    y = y.reshape(batch, filters, *counts)
    bias = optional(node, b, "B")
    return (y + bias.wide().along(1, x.rank) if bias else y).like(given).name
