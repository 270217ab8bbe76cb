"""Scaled dot-product attention in simple operators, which every kind of attention comes down to."""

import math
from typing import NamedTuple

import ml_dtypes
import numpy as np

from opforge._onnx.rewrite.builder import Builder
from opforge._onnx.tensors import numpy_dtype


class Attended(NamedTuple):
    """The result, and the stages of the scores, all with the axes batch, head and query first."""

    output: str
    scores: str
    capped: str
    biased: str
    weights: str


def _size(b: Builder, x: str, axis: int) -> int | None:
    shape = b.info(x).shape
    return size if shape and isinstance(size := shape[axis], int) else None


def split_heads(b: Builder, x: str, count: int) -> str:
    """From batch, token and width to batch, head, token and size."""
    width = _size(b, x, 2)
    split = b.reshape(x, 0, 0, count, width // count if width else -1)
    return b.op("Transpose", split, perm=[0, 2, 1, 3])


def merge_heads(b: Builder, x: str) -> str:
    count, size = _size(b, x, 1), _size(b, x, 3)
    joined = b.op("Transpose", x, perm=[0, 2, 1, 3])
    return b.reshape(joined, 0, 0, count * size if count and size else -1)


def length_of(b: Builder, x: str, axis: int) -> str:
    """A scalar."""
    if (size := _size(b, x, axis)) is not None:
        return b.constant(size, hint="length")
    return b.op("Gather", b.op("Shape", x), b.constant(axis))


def counting(b: Builder, length: str) -> str:
    return b.op("Range", b.constant(0), length, b.constant(1))


def unsqueeze(b: Builder, x: str, *axes: int) -> str:
    return b.op("Unsqueeze", x, b.constant(axes, hint="axes"))


def lowest(dtype: str) -> float:
    return float(ml_dtypes.finfo(numpy_dtype(dtype)).min)  # type: ignore[no-untyped-call]


def hiding(b: Builder, is_hidden: str, bias: str, dtype: str) -> str:
    """The bias, if there is one, with minus infinity where a query may not see a key."""
    never = b.constant(-np.inf, dtype, "never")
    return b.op("Where", is_hidden, never, bias or b.constant(0, dtype, "zero"))


def attend(
    b: Builder,
    q: str,
    k: str,
    v: str,
    *,
    scale: float | None = None,
    bias: str = "",
    is_padding: str = "",
    softcap: float = 0,
    sink: str = "",
    blind_at: float | None = None,
    precision: str = "",
) -> Attended:
    """`sink` is a further score for each head, which takes its share of the weight from the keys.

    A query gets zeros if none of its `bias` is above `blind_at`. The softmax has the dtype
    `precision`. A key that `is_padding` is hidden even if its score is NaN.
    """

    counts = [(b.info(x).shape or (None,) * 4)[1] for x in (q, k)]

    def regrouped(x: str, like: str) -> str:
        # Heads that share their keys become rows of one product, so the cache is read only once.
        if counts[0] == counts[1] and counts[0] is not None:
            return x
        # With a -1 for the rows, an empty batch would fail.
        heads = b.size_of(like, 1)
        rows = b.op("Div", b.op("Mul", b.size_of(q, 1), b.size_of(q, 2)), heads)
        sizes = b.constant([0]), heads, rows, b.constant([0])
        return b.op("Reshape", x, b.op("Concat", *sizes, axis=0))

    queries = regrouped(b.op("Mul", q, _factor(b, q, scale)), k)
    keys = b.op("Transpose", k, perm=[0, 1, 3, 2])
    capped = scores = regrouped(b.op("MatMul", queries, keys), q)
    if softcap > 0:
        cap = b.constant_like(softcap, q, "softcap")
        capped = b.op("Mul", b.op("Tanh", b.op("Div", scores, cap)), cap)
    biased = b.op("Add", capped, bias) if bias else capped
    if is_padding:
        biased = b.op("Where", is_padding, b.constant_like(-np.inf, q, "never"), biased)
    logits = b.cast(biased, precision) if precision else biased
    weights = _softmax_with_sink(b, logits, sink) if sink else b.op("Softmax", logits)
    weights = b.cast_like(weights, q)
    if blind_at is not None:
        highest = b.op("ReduceMax", bias, axes=[-1])
        # Asked this way round, a NaN in the bias hides nothing.
        is_blind = b.op("Less", highest, _next_above(b, blind_at, bias))
        weights = b.op("Where", is_blind, b.constant_like(0, q), weights)
    output = regrouped(b.op("MatMul", regrouped(weights, k), v), q)
    return Attended(output, scores, capped, biased, weights)


def _next_above(b: Builder, number: float, like: str) -> str:
    stored = numpy_dtype(b.info(like).dtype or "float32")
    with np.errstate(over="ignore"):
        above = np.nextafter(np.array(number).astype(stored), np.zeros((), stored))
    return b.constant_like(above, like, "lowest")


def _factor(b: Builder, q: str, scale: float | None) -> str:
    if scale is None and (size := _size(b, q, 3)):
        scale = 1 / math.sqrt(size)
    if scale is not None:
        return b.constant_like(scale, q, "scale")
    root = b.op("Sqrt", b.cast_like(length_of(b, q, 3), q))
    return b.op("Div", b.constant_like(1, q), root)


def _softmax_with_sink(b: Builder, scores: str, sink: str) -> str:
    highest = b.op("Max", b.op("ReduceMax", scores, axes=[-1]), sink)
    shares, lost = (b.op("Exp", b.op("Sub", x, highest)) for x in (scores, sink))
    return b.op("Div", shares, b.op("Add", b.op("ReduceSum", shares, b.constant([-1])), lost))
