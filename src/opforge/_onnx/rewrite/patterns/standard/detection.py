"""Operators on boxes."""

import math

from opforge._onnx.rewrite.builder import Builder
from opforge._onnx.rewrite.node import Node
from opforge._onnx.rewrite.pattern_set import PatternSet
from opforge._onnx.rewrite.patterns.standard.unrolling import require_few
from opforge._onnx.rewrite.patterns.standard.values import (
    Value,
    concat,
    operand,
    operands,
    optional,
    positions,
)

patterns = PatternSet()


def _overlap(low: Value, high: Value, area: Value, chosen: Value) -> Value:
    """The intersection over union of each box with the `chosen` one of each image and class."""
    rows = chosen + (positions(low.b, low.size(0)) * low.size(2)).along(0, 3)
    own_low, own_high = (x.op("Reshape", [-1, 2]).take(rows) for x in (low, high))
    sides = (high.op("Min", own_high) - low.op("Max", own_low)).op("Max", 0)
    shared = sides.take(0, 3) * sides.take(1, 3)
    return shared / (area + area.flat().take(rows) - shared)


@patterns.decomposition("NonMaxSuppression")
def rounds_of_suppression(node: Node, b: Builder) -> str:
    """Each round picks the best box that is left of each image and class."""
    boxes, scores = operand(node, b, "boxes"), operand(node, b, "scores")
    # A box whose score is NaN is never picked.
    boxes, scores = boxes.with_spare(1).unsqueeze(1), scores.with_spare(2, fill=math.nan)
    rounds, size = node.value("max_output_boxes_per_class", 0), scores.size(2)
    rounds = min(rounds, size) if isinstance(size, int) else rounds
    limit, least = (optional(node, b, f"{name}_threshold") for name in ("iou", "score"))
    first, second = boxes.cut(0, 2, 3), boxes.cut(2, 4, 3)
    if node.value("center_point_box"):
        low, high = first - second / 2, first + second / 2
    else:
        low, high = first.op("Min", second), first.op("Max", second)
    if rounds <= 0:
        return b.filled(b.constant([0, 3]), 0, "int64")
    require_few(rounds)
    area = (high - low).take(0, 3) * (high - low).take(1, 3)
    is_left = scores > least.reshape() if least else scores.equals(scores)
    places, picks = positions(b, size), []
    for _ in range(rounds):
        top = is_left.where(scores, -math.inf).max(2, keep=True)
        # The first of the best, counted from the end. It is 0 where no box is left.
        picks.append((is_left & scores.equals(top)).where(size - places, 0).max(2, keep=True))
        chosen = (size - picks[-1]).op("Min", size - 1)
        is_covered = _overlap(low, high, area, chosen) > (limit.reshape() if limit else 0)
        is_left &= ~(is_covered | places.equals(chosen))
    found = concat(picks, 2)
    where = (found > 0).op("NonZero").transpose([1, 0])
    return concat([where.cut(0, 2, 1), size - found.op("GatherND", where).unsqueeze(1)], 1).name


@patterns.decomposition("MaxRoiPool")
def greatest_in_bins(node: Node, b: Builder) -> str:
    """One axis at a time. Each bin is read as wide as the widest, and repeats its last pixel."""
    given, rois = operands(node, b)
    scaled = rois.wide() * node.value("spatial_scale")
    corners = (scaled < 0).where((scaled - 0.5).op("Ceil"), (scaled + 0.5).op("Floor"))
    y = given.wide().with_spare(2, 3).take(rois.take(0, 1).cast("int64"))
    empties: list[Value] = []
    for axis, bins in enumerate(node.values("pooled_shape"), 2):
        start, end = (corners.take(column - axis, 1).unsqueeze(1) for column in (4, 6))
        step, places = (end - start + 1).op("Max", 1) / bins, positions(b, bins).like(start)
        edges = (places * step).op("Floor"), ((places + 1) * step).op("Ceil")
        size = given.size(axis)
        low, high = ((edge + start).cast("int64").clamp(0, size) for edge in edges)
        widest = (high - low).op("ReduceMax", keepdims=0).op("Max", 1)
        taps = (low.unsqueeze(2) + positions(b, widest)).op("Min", high.unsqueeze(2) - 1)
        taps = taps.op("Max", 0).reshape(y.size(0), widest * bins).unsqueeze(1, 5 - axis)
        before, after = y.sizes[:axis], y.sizes[axis + 1 :]
        taps = taps.op("Expand", [*before, widest * bins, *after])
        y = y.op("GatherElements", taps, axis=axis).reshape(*before, bins, widest, *after)
        y = y.max(axis + 1)
        empties.append((~(low < high)).unsqueeze(1, 5 - axis))
    return (empties[0] | empties[1]).where(0, y).like(given).name
