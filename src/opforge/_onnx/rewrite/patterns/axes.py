"""Axes and indices: which one an operator works along, and whether they may be negative."""

from opforge._onnx.rewrite.builder import Builder
from opforge._onnx.rewrite.node import Node
from opforge._onnx.rewrite.pattern_set import PatternSet
from opforge._onnx.rewrite.refusals import Declined, Refused
from opforge._onnx.rewrite.rewriter import Rewriter

patterns = PatternSet()


@patterns.upgrade_for("softmax-axis")
def flattened_softmax(node: Node, rw: Rewriter) -> None:
    x = node["input"]
    rw.set_input("input", rw.op("Flatten", x, axis=node.attribute("axis")))
    rw.set(axis=-1)
    rw.wrap(0, lambda y: rw.reshape_like(y, x))


@patterns.downgrade_for("softmax-axis")
def transposed_softmax(node: Node, rw: Rewriter) -> None:
    order, axis = list(range(node.rank("input"))), node.value("axis")
    order[axis], order[-1] = order[-1], order[axis]
    rw.set_input("input", rw.op("Transpose", node["input"], perm=order))
    rw.set(axis=len(order) - 1)
    rw.wrap(0, lambda y: rw.op("Transpose", y, perm=order))


@patterns.upgrade_for("dft-axis")
def state_first_dft_axis(node: Node, rw: Rewriter) -> None:
    rw.set(axis=node.attribute("axis"))


@patterns.downgrade_for("dft-axis")
def state_last_dft_axis(node: Node, rw: Rewriter) -> None:
    if not node.has("axis"):
        rw.set_input("axis", rw.constant(node.rank("input") - 2))


@patterns.upgrade_for("broadcast-mask")
def expanded_mask(node: Node, rw: Rewriter) -> None:
    if isinstance(length := (node.info("attn_mask").shape or [None])[-1], int) and length != 1:
        return
    keys = rw.size_of(node["K"], -2)
    if node["past_key"]:
        keys = rw.op("Add", keys, rw.size_of(node["past_key"], -2))
    rw.set_input("attn_mask", rw.op("Expand", node["attn_mask"], keys))


@patterns.downgrade_for("negative-axes")
def negative_axes(node: Node, rw: Rewriter) -> None:
    if node.name == "Scan":
        _scan_axes(node, rw)
        return
    name = "axes" if node.has("axes") else "axis"
    axes, first = node.values(name), node.revision.operands[0].name
    # These count in the output, which has more axes.
    rank = node.rank(first) + (len(axes) if node.name in ("Unsqueeze", "OneHot") else 0)
    axes = [axis + rank if axis < 0 else axis for axis in axes]
    if node.name in ("Squeeze", "Unsqueeze"):
        axes.sort()
    if name in node.inputs:
        rw.set_input(name, rw.constant(axes, node.dtype(name), name))
    else:
        rw.set(**{name: axes if name == "axes" else axes[0]})


@patterns.downgrade_for("unsorted-axes")
def sorted_axes(node: Node, rw: Rewriter) -> None:
    """onnx infers the shape wrongly for any other order, and runtimes then refuse the model."""
    axes = node.values("axes")
    rw.set(axes=sorted(node.axes(node.rank("data")) if min(axes) < 0 else axes))


def _scan_axes(node: Node, rw: Rewriter) -> None:
    call = node.call()
    for name, values in (("scan_input_axes", call.inputs), ("scan_output_axes", call.outputs)):
        if axes := node.values(name):
            ranks = [info.rank or 0 for info in values[-len(axes) :]]
            axes = [a + rank if a < 0 else a for a, rank in zip(axes, ranks, strict=True)]
            if min(axes) < 0:
                raise Refused("It needs the rank of each scanned value, which is not known")
            rw.set(**{name: axes})


@patterns.downgrade_for("negative-indices")
def negative_indices(node: Node, rw: Rewriter) -> None:
    rw.set_input("indices", _from_the_front(node, rw))


def _from_the_front(node: Node, b: Builder) -> str:
    indices, info = node["indices"], node.info("indices")
    if node.name == "OneHot":
        size = b.reshape(b.cast(node["depth"], "int64"))
    else:
        axis, shape = node.value("axis"), node.info("data").shape
        fixed = shape[axis] if shape else None
        if isinstance(fixed, int) and info.numbers and info.shape is not None:
            wrapped = b.constant([i + fixed * (i < 0) for i in info.numbers], node.dtype("indices"))
            return b.reshape(wrapped, *(int(size or 0) for size in info.shape))
        size = b.reshape(b.size_of(node["data"], axis))
    indices = b.cast(indices, "int64")
    indices = b.op("Add", indices, b.op("Mul", _is_negative(b, indices), size))
    if node.name == "OneHot":
        # What is still negative was out of range. It must stay so, and runtimes would wrap it.
        beyond = b.op("Sub", size, indices)
        indices = b.op("Add", indices, b.op("Mul", _is_negative(b, indices), beyond))
    return indices


def _is_negative(b: Builder, indices: str) -> str:
    """As 1 or 0. Before opset 9, only floats can be compared."""
    is_less = b.op("Less", b.cast(indices, "float32"), b.constant(0, "float32"))
    return b.cast(is_less, "int64")


@patterns.decomposition("Scatter")
def scatter_elements(node: Node, b: Builder) -> str:
    return b.op("ScatterElements", *node.input_list(), **node.given())


@patterns.decomposition("ScatterElements", until=12)
def scatter(node: Node, b: Builder) -> str:
    if not b.has("Scatter"):
        raise Declined
    is_positive = min(node.info("indices").numbers or [-1]) >= 0
    indices = node["indices"] if is_positive else _from_the_front(node, b)
    axis = node.value("axis")
    axis = axis + node.rank("data") if axis < 0 else axis
    return b.op("Scatter", node["data"], indices, node["updates"], axis=axis, opset=9)
