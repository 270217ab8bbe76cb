"""Pools as strided slices, one axis at a time, and the operators that undo a pool."""

import functools
import math
from typing import NamedTuple

import numpy as np

from opforge._onnx.rewrite.builder import Builder
from opforge._onnx.rewrite.node import Node
from opforge._onnx.rewrite.pattern_set import PatternSet
from opforge._onnx.rewrite.patterns.standard.reducing import power
from opforge._onnx.rewrite.patterns.standard.values import (
    Size,
    Value,
    at_least,
    operand,
    operands,
    positions,
    product,
    scalar,
    sizes_in,
)

patterns = PatternSet()


class Windows(NamedTuple):
    """The windows along one axis of `size` elements. There are `number` of them."""

    size: Size
    width: int
    stride: int
    dilation: int
    before: Size
    after: Size
    number: Size

    def places(self, b: Builder) -> Value:
        """A row for each window, with the places of its elements."""
        starts = positions(b, self.number) * self.stride - self.before
        return starts.unsqueeze(1) + positions(b, self.width) * self.dilation


def windows_of(node: Node, b: Builder, sizes: list[Size], kernel: list[int]) -> list[Windows]:
    """Unlike `_onnx/windows.py`, this has the graph compute what the model does not state."""
    rank, padding, found = len(kernel), node.value("auto_pad", "NOTSET"), []
    strides, dilations = (node.values(name) or [1] * rank for name in ("strides", "dilations"))
    pads, rounds_up = node.values("pads") or [0] * 2 * rank, node.value("ceil_mode")
    for axis, (size, width) in enumerate(zip(sizes, kernel, strict=True)):
        stride, extent = strides[axis], (width - 1) * dilations[axis] + 1
        before, after = pads[axis], pads[rank + axis]
        if padding.startswith("SAME"):
            number = (size + (stride - 1)) // stride
            total = at_least((number - 1) * stride + extent - size, 0)
            before = (total + int(padding == "SAME_LOWER")) // 2
            after = total - before
        elif rounds_up:
            # A window must start inside the input or the padding before it.
            reach = before + min(after - extent + stride, 0) + stride - 1
            number = at_least(size + reach, 0) // stride
        else:
            # Runtimes round toward 0, so an input a little smaller than a window still gives one.
            room = size + (before + after - extent)
            number = at_least(
                (int(room / stride) if isinstance(room, int) else room / stride) + 1, 0
            )
        found.append(Windows(size, width, stride, dilations[axis], before, after, number))
    return found


@patterns.decomposition("MaxPool", fallback=1)
@patterns.decomposition("AveragePool", since=7, fallback=1)
@patterns.decomposition("LpPool", since=2, fallback=1)
def pool_by_slices(node: Node, b: Builder) -> str:
    given, is_max = operand(node, b, "X"), node.name == "MaxPool"
    node.ignore("storage_order")
    y, rank = given.wide(), given.rank
    y = power(abs(y), node.value("p")) if node.name == "LpPool" else y
    limits = np.finfo(y.dtype) if y.is_float else np.iinfo(given.dtype)
    join, fill = ("Max", float(limits.min)) if is_max else ("Add", 0.0)
    for axis, w in enumerate(windows_of(node, b, y.sizes[2:], node.values("kernel_shape")), 2):
        span, last = w.number * w.stride - (w.stride - 1), (w.width - 1) * w.dilation
        y = y.pad(axis, w.before, at_least(span + last - w.size - w.before, 0), fill)
        span = at_least(span, 0)
        taps = (y.cut(i, span + i, axis, w.stride) for i in range(0, last + 1, w.dilation))
        y = functools.reduce(lambda total, tap: total.op(join, tap), taps)
        if node.name == "AveragePool":
            places, counts_pads = w.places(b), node.value("count_include_pad")
            inside = places < w.size + w.after if counts_pads else (places > -1) & (places < w.size)
            y /= inside.like(y).sum(1).op("Max", 1).along(axis, rank)
    return (power(y, 1 / node.value("p")) if node.name == "LpPool" else y).like(given).name


@patterns.decomposition("MaxUnpool")
def unpool_by_scatter(node: Node, b: Builder) -> str:
    x, indices, *_ = operands(node, b)
    kernel = node.values("kernel_shape")
    strides = node.values("strides") or [1] * len(kernel)
    pads = node.values("pads") or [0] * 2 * len(kernel)
    sizes = sizes_in(node, b, "output_shape", len(kernel) + 2) or x.sizes[:2] + [
        (x.size(2 + i) - 1) * strides[i] + (width - pads[i] - pads[len(kernel) + i])
        for i, width in enumerate(kernel)
    ]
    count = product(x.sizes)
    zeros = x.of(0).op("Expand", [product(sizes)])
    y = zeros.op("ScatterElements", indices.reshape(count), x.reshape(count))
    return y.reshape(*sizes).name


@patterns.decomposition("Col2Im")
def sum_of_blocks(node: Node, b: Builder) -> str:
    """Each pixel gathers from the blocks that cover it, one axis at a time."""
    given, kernel = operand(node, b, "input"), node.values("block_shape")
    windows = windows_of(node, b, sizes_in(node, b, "image_shape", len(kernel)), kernel)
    batch, channels, rank = given.size(0), given.size(1) // math.prod(kernel), len(kernel)
    y = given.wide().reshape(batch * channels, *kernel, *(w.number for w in windows))
    y = y.transpose([0, *(1 + i + half * rank for i in range(rank) for half in (0, 1))])
    y = y.reshape(batch, channels, *(w.number * w.width for w in windows))
    for axis, w in enumerate(windows, 2):
        taps = positions(b, w.width).unsqueeze(1)
        starts = positions(b, w.size) + w.before - taps * w.dilation
        block = starts // w.stride
        is_covered = (starts > -1) & (block * w.stride).equals(starts) & (block < w.number)
        sources = is_covered.where(taps * w.number + block + 1, scalar(b, 0))
        y = y.pad(axis, 1, 0).take(sources, axis).sum(axis)
    return y.like(given).name
