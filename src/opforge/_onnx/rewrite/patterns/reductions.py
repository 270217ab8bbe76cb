"""Reductions."""

import numpy as np

from opforge import model as m
from opforge._onnx.rewrite.builder import Builder
from opforge._onnx.rewrite.node import Node
from opforge._onnx.rewrite.pattern_set import PatternSet
from opforge._onnx.rewrite.patterns.standard.values import Value, concat, operand, positions
from opforge._onnx.rewrite.refusals import Declined, Refused
from opforge._onnx.rewrite.rewriter import Rewriter
from opforge._onnx.value_info import ValueInfo

patterns = PatternSet()

_REDUCTIONS = (
    "ReduceL1 ReduceL2 ReduceLogSum ReduceLogSumExp ReduceMax ReduceMean ReduceMin ReduceProd "
    "ReduceSumSquare"
)
# What a reduction over no axis still does to each element.
_ELEMENTWISE = {"ReduceL1": "Abs", "ReduceL2": "Abs", "ReduceLogSum": "Log"}


@patterns.downgrade("ReduceSum", "axes noop_with_empty_axes", below=13)
@patterns.downgrade(_REDUCTIONS, "axes noop_with_empty_axes", below=18)
def empty_axes(node: Node, rw: Rewriter) -> None:
    x = node["data"]
    if node.info("axes").count != 0 and node.values("axes"):
        node.ignore("noop_with_empty_axes")
        rw.drop("noop_with_empty_axes")
    elif not node.value("noop_with_empty_axes"):
        rw.drop("axes")
    else:
        node.ignore("keepdims")
        is_square = node.name == "ReduceSumSquare"
        rw.replace(
            rw.op("Mul", x, x) if is_square else rw.op(_ELEMENTWISE.get(node.name, "Identity"), x)
        )


@patterns.downgrade("ReduceMax ReduceMin", "data", below=20)
def reduce_booleans(node: Node, rw: Rewriter) -> None:
    """Over no elements the result is the least or greatest int32, which compares as it should."""
    if node.info("data").dtype == "bool":
        rw.set_input("data", rw.cast(node["data"], "int32"))
        zero = rw.constant(0, "int32")
        rw.wrap(0, lambda y: rw.op("Greater", y, zero), ValueInfo(m.TensorType("int32")))


def _wide_floats(node: Node) -> str:
    """The data. Sums of halves or of integers would overflow sooner than the operator's."""
    if node.dtype("data") not in ("float32", "float64"):
        raise Declined
    return node["data"]


@patterns.decomposition("ReduceL2", since=18)
def root_of_squares(node: Node, b: Builder) -> str:
    squares = b.op("ReduceSumSquare", _wide_floats(node), node["axes"], opset=18, **node.given())
    return b.op("Sqrt", squares)


@patterns.decomposition("ReduceLogSumExp", since=18)
def shifted_log_sum(node: Node, b: Builder) -> str:
    """Subtracts the greatest element, so that no power overflows."""
    x, axes = _wide_floats(node), node["axes"]
    empty = node.given("noop_with_empty_axes")
    if not axes or node.info("axes").numbers is not None:
        top = b.op("ReduceMax", x, axes, opset=18, **empty)
    else:
        top = _greatest(node, b, b.op("Shape", b.op("ReduceSum", x, axes, **empty)))
    is_finite = b.op("Less", b.op("Abs", top), b.constant_like(np.inf, x, "infinity"))
    top = b.op("Where", is_finite, top, b.constant_like(0, x, "zero"))
    total = b.op("ReduceSum", b.op("Exp", b.op("Sub", x, top)), axes, **node.given())
    return b.op("Add", b.op("Log", total), b.op("ReduceSum", top, axes, **node.given()))


def _greatest(node: Node, b: Builder, kept: str) -> str:
    """Along each axis on which the shape `kept` has a 1. Before 18, ReduceMax has fixed axes."""
    top, rank = node["data"], node.rank("data")
    for axis in range(rank):
        is_reduced = b.op("Equal", b.op("Gather", kept, b.constant(axis)), b.constant(1))
        top = b.op("Where", is_reduced, b.op("ReduceMax", top, axes=[axis]), top)
    return b.op("Slice", top, b.constant([0] * rank), kept) if rank else top


@patterns.downgrade("ArgMax ArgMin", "select_last_index", below=12)
def last_index(node: Node, rw: Rewriter) -> None:
    """The first of the elements in reverse."""
    if not node.value("select_last_index"):
        return
    x, axis = node["data"], node.value("axis")
    last = rw.op("Sub", rw.reshape(rw.size_of(x, axis)), rw.constant(1))
    backwards = [rw.constant([bound]) for bound in (-1, -(2**63), axis, -1)]
    if "int" in node.dtype("data"):
        rw.set_input("data", rw.op("Slice", x, *backwards))
        rw.drop("select_last_index")
        rw.wrap(0, lambda y: rw.op("Sub", last, y))
        return
    keys = Value(rw, x) if node.name == "ArgMax" else -Value(rw, x)
    is_number, keeps = keys.is_number(), {"keepdims": node.attribute("keepdims")}
    ties = (is_number & ~(keys < _nan_as_least(keys).max(axis, keep=True))).cast("float32")
    tie = rw.op("ArgMax", rw.op("Slice", ties.name, *backwards), axis=axis, **keeps)
    # As in ONNX Runtime, a NaN wins only in the first place.
    nans = (~is_number).cast("float32")
    is_late = nans.op("ArgMax", axis=axis, **keeps).cast("bool")
    is_open = is_late | ~nans.op("ReduceMax", axes=[axis], **keeps).cast("bool")
    rw.replace(rw.op("Mul", rw.op("Sub", last, tie), is_open.cast("int64").name))


def _nan_as_least(x: Value) -> Value:
    """Minus infinity for each NaN. Before opset 9 there is no Where, and arithmetic keeps a NaN."""
    b, is_kept = x.b, x > -np.inf
    if b.has("Where"):
        return is_kept.where(x, -np.inf)
    # Reshape takes no size of 0 there, but a size of 1 broadcasts to it.
    shape = x.shape + (~x.shape.cast("bool")).cast("int64")
    places = (positions(b, shape.op("ReduceProd", keepdims=0)) + 1).op("Reshape", shape)
    return concat([x.of(-np.inf).flat(), x.flat()], 0).take(places * is_kept.cast("int64"))


@patterns.upgrade("TopK", "k", to=10)
def top_k_count(node: Node, rw: Rewriter) -> None:
    """`K` is a vector of one element, where other attributes become scalars."""
    rw.set(k=[node.value("k")])


@patterns.downgrade("TopK", "largest sorted", below=11)
def top_k_order(node: Node, rw: Rewriter) -> None:
    """The smallest are the largest of the negatives. A NaN comes last, after the infinities."""
    node.ignore("sorted")
    if node.value("largest"):
        rw.drop("largest", "sorted")
        return
    if "float" not in node.dtype("X"):
        raise Refused("Before version 11, it finds only the largest elements")

    def top(keys: Value) -> list[Value]:
        found = rw.ops(2, "TopK", keys.name, node["K"], axis=node.attribute("axis"))
        return [Value(rw, name) for name in found]

    x = operand(node, rw, "X")
    negatives, indices = top(_nan_as_least(-x))
    # Infinity and NaN now tie. A second search orders them: 0 for NaN, 1 for infinity, else 2.
    grades, late = top((x < np.inf).cast("float32") + x.is_number().cast("float32"))
    indices = late + (indices - late) * (grades > 1).cast("int64")
    # Infinity times 0 gives the NaN back.
    rw.replace((-negatives * (grades > 0).like(x)).name, indices.name)
