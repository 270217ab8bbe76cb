"""Fourier transforms as matrix products. A complex tensor is a pair of real ones."""

import math

import numpy as np

from opforge._onnx.rewrite.builder import Builder
from opforge._onnx.rewrite.node import Node
from opforge._onnx.rewrite.pattern_set import PatternSet
from opforge._onnx.rewrite.patterns.standard.values import (
    Size,
    Value,
    at_least,
    concat,
    operand,
    optional,
    positions,
    scalar,
    sizes_in,
)
from opforge._onnx.rewrite.refusals import Refused

patterns = PatternSet()

# Above this length, a transform is split into two shorter ones.
_LONGEST_MATRIX = 512

_Complex = tuple[Value, Value | None]


@patterns.decomposition("DFT", since=20)
def transform_by_matrix(node: Node, b: Builder) -> str:
    given, is_inverse = operand(node, b, "input"), node.value("inverse")
    rank, is_onesided = given.rank - 1, node.value("onesided")
    axis = node.axis(given.rank, -2)
    order = [*(other for other in range(rank) if other != axis), axis]
    x, size = given.wide().transpose([*order, rank]), given.size(axis)
    makes_real = is_inverse and is_onesided
    (length,) = sizes_in(node, b, "dft_length", 1) or [(size - 1) * 2 if makes_real else size]
    half = length // 2 + 1
    if length is not size:
        x = x.cut(0, half if makes_real else length, rank - 1)
        x = x.pad(rank - 1, 0, length - x.size(rank - 1))
    if makes_real:
        # Each bin but the first and the middle one also stands for its mirror image.
        bins = positions(b, length)
        x *= (bins.equals(0) | (bins * 2).equals(length)).where(1, 2).like(x).unsqueeze(1)
    signal = x.take(0, rank), x.take(1, rank) if node.size("input", -1) == 2 else None
    count = half if is_onesided and not is_inverse else length
    parts = _transformed(signal, length, count, 1 if is_inverse else -1)
    y = concat([part.unsqueeze(rank) for part in parts[: 1 if makes_real else 2]], rank)
    y = y / scalar(b, length, y.dtype) if is_inverse else y
    return y.transpose([*map(order.index, range(rank)), rank]).like(given).name


def _roots(like: Value, rows: Size, columns: Size, length: Size, sign: int) -> tuple[Value, Value]:
    """Powers of the root of unity. Whole turns are taken off first, while the angle is exact."""
    b, length = like.b, at_least(length, 1)
    turns = positions(b, rows).unsqueeze(1) * positions(b, columns) % length
    angles = turns.like(like) / scalar(b, length, like.dtype) * (sign * 2 * math.pi)
    return angles.op("Cos"), angles.op("Sin")


def _times(x: _Complex, y: tuple[Value, Value], operator: str) -> tuple[Value, Value]:
    real, imaginary = (x[0].op(operator, part) for part in y)
    if x[1] is None:
        return real, imaginary
    return real - x[1].op(operator, y[1]), imaginary + x[1].op(operator, y[0])


def _transformed(x: _Complex, length: Size, count: Size, sign: int) -> tuple[Value, Value]:
    """The first `count` bins along the last axis, by Cooley and Tukey where the length splits."""
    real, rows = x[0], 1
    if isinstance(length, int) and length > _LONGEST_MATRIX:
        rows = max(n for n in range(1, math.isqrt(length) + 1) if length % n == 0)
    if rows == 1 or not isinstance(length, int):
        return _times(x, _roots(real, length, count, length, sign), "MatMul")
    columns, outer = length // rows, real.sizes[:-1]
    swap = [*range(len(outer)), len(outer) + 1, len(outer)]
    first, second = (part and part.reshape(*outer, rows, columns).transpose(swap) for part in x)
    y = _transformed((first or real, second), rows, rows, sign)
    y = _times(y, _roots(real, columns, rows, length, sign), "Mul")
    y = _transformed((y[0].transpose(swap), y[1].transpose(swap)), columns, columns, sign)
    first, second = (p.transpose(swap).reshape(*outer, length).cut(0, count, len(outer)) for p in y)
    return first, second


@patterns.decomposition("MelWeightMatrix")
def stored_filters(node: Node, b: Builder) -> str:
    """Triangles whose corners are rounded down to whole bins."""
    names = (operand.name for operand in node.revision.operands)
    count, length, rate, *edges = map(node.value, names)
    low, high = (2595 * math.log10(1 + hertz / 700) for hertz in edges)
    mels = low + np.arange(count + 2) * ((high - low) / (count + 2))
    corners = np.floor((length + 1) * 700 * (10 ** (mels / 2595) - 1) / rate)
    left, top, right = corners[:-2], corners[1:-1], corners[2:]
    bins = np.arange(length // 2 + 1)[:, None]
    slopes = (bins - left) / np.maximum(top - left, 1), (right - bins) / np.maximum(right - top, 1)
    weights = np.where(bins == top, 1, np.minimum(*slopes).clip(0))
    return b.constant(weights, node.value("output_datatype"), "filters")


@patterns.decomposition("STFT")
def transform_of_frames(node: Node, b: Builder) -> str:
    given, window = operand(node, b, "signal"), optional(node, b, "window")
    signal = given.wide() if given.rank == 3 else given.wide().unsqueeze(2)
    (step,), stated = sizes_in(node, b, "frame_step", 1), sizes_in(node, b, "frame_length", 1)
    if not window and not stated:
        raise Refused("It has neither a `window` nor a `frame_length`")
    lengths = [*stated, *([window.size(0)] if window else [])]
    length = next((size for size in lengths if isinstance(size, int)), lengths[0])
    starts = positions(b, (signal.size(1) - length) // step + 1) * step
    frames = signal.take(starts.unsqueeze(1) + positions(b, length), 1)
    frames = frames * window.wide().unsqueeze(1) if window else frames
    y = frames.op("DFT", axis=2, onesided=node.value("onesided"), opset=17)
    return y.like(given).name
