"""Axes and indices: which one an operator works along, and whether they may be negative."""

from opforge import model as m
from opforge._onnx.rewrite.draft import Draft
from opforge._onnx.rewrite.fragment import Unmovable
from opforge._onnx.rewrite.registry import adapts, mends, replaces
from opforge._onnx.value_info import ValueInfo

_REDUCTIONS = (
    "ReduceL1 ReduceL2 ReduceLogSum ReduceLogSumExp ReduceMax ReduceMean ReduceMin ReduceProd "
    "ReduceSumSquare"
)
# What a reduction over no axis still does to each element.
_ELEMENTWISE = {"ReduceL1": "Abs", "ReduceL2": "Abs", "ReduceLogSum": "Log"}


@mends("softmax-axis")
def softmax_axis(node: Draft) -> None:
    x = node["input"]
    if node.is_going_up:
        node["input"] = node.op("Flatten", x, axis=node.attribute("axis"))
        node.set(axis=-1)
        node.wrap(0, lambda y: node.reshape_like(y, x))
        return
    order, axis = list(range(node.rank("input"))), node.value("axis")
    order[axis], order[-1] = order[-1], order[axis]
    node["input"] = node.op("Transpose", x, perm=order)
    node.set(axis=len(order) - 1)
    node.wrap(0, lambda y: node.op("Transpose", y, perm=order))


@mends("dft-axis")
def dft_axis(node: Draft) -> None:
    if node.is_going_up:
        node.set(axis=node.attribute("axis"))
    elif not node.has("axis"):
        node["axis"] = node.constant(node.rank("input") - 2)


@mends("negative-axes")
def negative_axes(node: Draft) -> None:
    if node.name == "Scan":
        _scan_axes(node)
        return
    name = "axes" if node.has("axes") else "axis"
    axes, first = node.values(name), node.revision.operands[0].name
    # These count in the output, which has more axes.
    rank = node.rank(first) + (len(axes) if node.name in ("Unsqueeze", "OneHot") else 0)
    axes = [axis + rank if axis < 0 else axis for axis in axes]
    if node.name in ("Squeeze", "Unsqueeze"):
        axes.sort()
    if name in node.inputs:
        node[name] = node.constant(axes, node.dtype(name), name)
    else:
        node.set(**{name: axes if name == "axes" else axes[0]})


def _scan_axes(node: Draft) -> None:
    call = node.call()
    for name, values in (("scan_input_axes", call.inputs), ("scan_output_axes", call.outputs)):
        if axes := node.values(name):
            ranks = [info.rank or 0 for info in values[-len(axes) :]]
            axes = [a + rank if a < 0 else a for a, rank in zip(axes, ranks, strict=True)]
            if min(axes) < 0:
                raise Unmovable("It needs the rank of each scanned value, which is not known")
            node.set(**{name: axes})


@mends("negative-indices")
def negative_indices(node: Draft) -> None:
    indices, info = node["indices"], node.info("indices")
    if node.name == "OneHot":
        size = node.reshape(node.cast(node["depth"], "int64"))
    else:
        axis, shape = node.value("axis"), node.info("data").shape
        fixed = shape[axis] if shape else None
        if isinstance(fixed, int) and info.numbers and info.shape is not None:
            wrapped = node.constant(
                [i + fixed * (i < 0) for i in info.numbers], node.dtype("indices")
            )
            node["indices"] = node.reshape(wrapped, *(int(size or 0) for size in info.shape))
            return
        size = node.reshape(node.size_of(node["data"], axis))
    indices = node.cast(indices, "int64")
    indices = node.op("Add", indices, node.op("Mul", _is_negative(node, indices), size))
    if node.name == "OneHot":
        # What is still negative was out of range. It must stay so, and runtimes would wrap it.
        beyond = node.op("Sub", size, indices)
        indices = node.op("Add", indices, node.op("Mul", _is_negative(node, indices), beyond))
    node["indices"] = indices


def _is_negative(node: Draft, indices: str) -> str:
    """As 1 or 0. Before opset 9, only floats can be compared."""
    is_less = node.op("Less", node.cast(indices, "float32"), node.constant(0, "float32"))
    return node.cast(is_less, "int64")


@adapts("ReduceSum", "axes noop_with_empty_axes", below=13)
@adapts(_REDUCTIONS, "axes noop_with_empty_axes", below=18)
def empty_axes(node: Draft) -> None:
    x = node["data"]
    if node.info("axes").count != 0 and node.values("axes"):
        node.drop("noop_with_empty_axes")
    elif not node.value("noop_with_empty_axes"):
        node.drop("axes")
    elif node.name == "ReduceSumSquare":
        node.replace(node.op("Mul", x, x))
    else:
        node.replace(node.op(_ELEMENTWISE.get(node.name, "Identity"), x))


@adapts("ReduceMax ReduceMin", "data", below=20)
def reduce_booleans(node: Draft) -> None:
    """Over no elements the result is the least or greatest int32, which compares as it should."""
    if node.info("data").dtype == "bool":
        node["data"] = node.cast(node["data"], "int32")
        node.wrap(
            0,
            lambda y: node.op("Greater", y, node.constant(0, "int32")),
            ValueInfo(m.TensorType("int32")),
        )


@adapts("ArgMax ArgMin", "select_last_index", below=12)
def last_index(node: Draft) -> None:
    x, axis = node["data"], node.value("axis")
    bounds = (node.constant([bound]) for bound in (-1, -(2**63), axis, -1))
    node["data"] = node.op("Slice", x, *bounds)
    last = node.op("Sub", node.reshape(node.size_of(x, axis)), node.constant(1))
    node.drop("select_last_index")
    node.wrap(0, lambda y: node.op("Sub", last, y))


@adapts("TopK", "k", up_to=10)
def top_k_count(node: Draft) -> None:
    """`K` is a vector of one element, where other attributes become scalars."""
    node.set(k=[node.value("k")])


@adapts("TopK", "largest sorted", below=11)
def top_k_order(node: Draft) -> None:
    if not node.value("largest"):
        if "float" not in node.dtype("X"):
            raise Unmovable("Before version 11, it finds only the largest elements")
        node["X"] = node.op("Neg", node["X"])
        node.wrap(0, lambda y: node.op("Neg", y))
    node.drop("largest", "sorted")


@replaces("Scatter")
def scatter_elements(node: Draft) -> None:
    if not node.is_going_up:
        raise Unmovable("The operator does not exist before opset 9")
    node.replace(node.op("ScatterElements", *node.input_list(), axis=node.attributes.get("axis")))


@replaces("ScatterElements")
def scatter(node: Draft) -> None:
    if min(node.info("indices").numbers or [-1]) < 0:
        negative_indices(node)
    axis = node.value("axis")
    axis = axis + node.rank("data") if axis < 0 else axis
    node.replace(node.op("Scatter", *node.input_list(), axis=axis, opset=9))
