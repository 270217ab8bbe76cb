"""Operators that make their values: ranges, windows and random draws."""

import math

import numpy as np

from opforge._catalog.dtypes import HALVES
from opforge._onnx.rewrite.builder import Builder
from opforge._onnx.rewrite.node import Node
from opforge._onnx.rewrite.pattern_set import PatternSet
from opforge._onnx.rewrite.refusals import Refused
from opforge._onnx.rewrite.rewriter import Rewriter
from opforge._onnx.value_info import ValueInfo
from opforge._onnx.value_types import dtype_code

patterns = PatternSet()

_FIRST_HAMMING = {"alpha": 25 / 46, "beta": 21 / 46}
# The weight of each cosine, from the one that is constant on.
_COSINES = {"HannWindow": (0.5, -0.5), "BlackmanWindow": (0.42, -0.5, 0.08)}


@patterns.downgrade("Range", "start stash_type", below=27)
def range_in_stash_type(node: Node, rw: Rewriter) -> None:
    dtype = node.dtype("start")
    if dtype in HALVES:
        wide = (rw.cast(x, node.value("stash_type")) for x in node.input_list())
        rw.replace(rw.cast(rw.op("Range", *wide), dtype))
    node.ignore("stash_type")
    rw.drop("stash_type")


def _progression(node: Node, b: Builder) -> tuple[str, str, str]:
    """A Range's start and step in a wide dtype, and its count.

    It counts in float64, as ONNX Runtime does. In float32, 0.3 / 0.1 would give one too few.
    """
    wide = "int64" if "int" in node.dtype("start") else "float64"
    start, limit, delta = (b.cast(b.reshape(x), wide) for x in node.input_list())
    steps = b.op("Div", b.cast(b.op("Sub", limit, start), "float64"), b.cast(delta, "float64"))
    # ONNX Runtime has no Max of float64 before opset 8.
    has_any = b.cast(b.op("Greater", steps, b.constant(0, "float64", "zero")), "int64")
    return start, delta, b.op("Mul", b.cast(b.op("Ceil", steps), "int64"), has_any)


def _at(node: Node, b: Builder, start: str, delta: str, positions: str) -> str:
    values = b.op("Add", start, b.op("Mul", b.cast_like(b.reshape(positions, -1), start), delta))
    return b.cast_like(values, node["start"])


@patterns.decomposition("Range", until=26)
def range_by_positions(node: Node, b: Builder) -> str:
    start, delta, count = _progression(node, b)
    return _at(node, b, start, delta, b.op("NonZero", b.filled(b.reshape(count, 1), 1, "float32")))


@patterns.decomposition("Range", until=26, fallback=1)
def range_by_loop(node: Node, b: Builder) -> str:
    start, delta, count = _progression(node, b)
    # Old opsets need a value that the loop carries.
    given = [count, b.constant(True, "bool", "true"), count]
    loop = b.new("Loop", given, [b.fragment.value("Loop") for _ in range(2)], {})
    scalars = [ValueInfo(b.info(x).type, ()) for x in given]
    b.subgraph(loop, "body", scalars, lambda inner, inputs: [*inputs[1:], inputs[0]])
    b.add(loop)
    return _at(node, b, start, delta, loop.outputs[1])


@patterns.upgrade_for("hamming-coefficients")
def state_hamming(node: Node, rw: Rewriter) -> None:
    rw.set(**_FIRST_HAMMING)


@patterns.downgrade_for("hamming-coefficients")
def imply_hamming(node: Node, rw: Rewriter) -> None:
    if any(np.float32(node.value(k)) != np.float32(v) for k, v in _FIRST_HAMMING.items()):
        raise Refused("Before version 29, its coefficients are 25/46 and 21/46")
    rw.drop(*_FIRST_HAMMING)


@patterns.decomposition("BlackmanWindow HammingWindow HannWindow")
def window_of_cosines(node: Node, b: Builder) -> str:
    """Only a window of float32 or less may be computed in float32."""
    dtype, size = node.value("output_datatype"), node.info("size").numbers
    alpha, beta = (node.value(name, first) for name, first in _FIRST_HAMMING.items())
    weights, shortened = _COSINES.get(node.name, (alpha, -beta)), not node.value("periodic")
    if size:
        with np.errstate(all="ignore"):
            angles = np.arange(size[0]) * (2 * np.pi / np.float64(size[0] - shortened))
            window = sum(weight * np.cos(k * angles) for k, weight in enumerate(weights))
            return b.constant(window, dtype, "window")
    real = "float32" if dtype in ("float32", "float16", "bfloat16") else "float64"
    length = b.cast(b.reshape(node["size"]), "int64")
    period = b.cast(b.op("Sub", length, b.constant(shortened)), real)
    positions = b.cast(b.op("Range", b.constant(0), length, b.constant(1)), real)
    total = b.constant(weights[0], real)
    for k, weight in enumerate(weights[1:], 1):
        step = b.op("Div", b.constant(2 * math.pi * k, real), period)
        cosine = b.op("Cos", b.op("Mul", positions, step))
        total = b.op("Add", total, b.op("Mul", cosine, b.constant(weight, real)))
    return b.cast(total, dtype)


@patterns.decomposition("Bernoulli")
def draw_below(node: Node, b: Builder) -> str:
    """onnx's body gives 1 where the draw is above the probability, against the specification."""
    real = "float64" if node.info("input").dtype == "float64" else "float32"
    chance = b.cast(node["input"], real)
    draws = b.op("RandomUniformLike", chance, dtype=dtype_code(real), **node.given("seed"))
    hits = b.op("Less", draws, chance)
    if node.has("dtype"):
        return b.op("Cast", hits, to=node.attribute("dtype"))
    return b.cast_like(hits, node["input"])
