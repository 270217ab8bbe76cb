"""Batch, group, layer and mean-variance normalization."""

from opforge._onnx.rewrite.builder import Builder
from opforge._onnx.rewrite.expansion import function_body
from opforge._onnx.rewrite.node import Node
from opforge._onnx.rewrite.pattern_set import PatternSet
from opforge._onnx.rewrite.refusals import Declined, Refused
from opforge._onnx.rewrite.rewriter import Rewriter

patterns = PatternSet()


@patterns.upgrade_for("batch-norm-training")
def state_training_mode(node: Node, rw: Rewriter) -> None:
    if node.gives(3) or node.gives(4):
        raise Refused("From version 14, it gives no `saved_mean` and `saved_var`")
    rw.set_output_count(3, named=True)
    rw.set(training_mode=1)


@patterns.downgrade_for("batch-norm-training")
def train_by_outputs(node: Node, rw: Rewriter) -> None:
    if node.value("training_mode"):
        rw.drop("training_mode")
        rw.set_output_count(5, named=True)


@patterns.upgrade("BatchNormalization", "spatial", to=9)
def batch_norm_per_activation(node: Node, rw: Rewriter) -> None:
    """Each activation becomes a channel of its own."""
    x = node["X"]
    if node.value("spatial") == 0:
        if any(node.outputs[1:]):
            raise Refused("From version 9, it cannot train with `spatial = 0`")
        rw.set_input("X", rw.op("Flatten", x, axis=1))
        for name in ("scale", "B", "mean", "var"):
            rw.set_input(name, rw.reshape(node[name], -1))
        rw.wrap(0, lambda y: rw.reshape_like(y, x))
    rw.drop("spatial")


@patterns.downgrade_for("batch-norm-vector")
def batch_norm_vector(node: Node, rw: Rewriter) -> None:
    if node.rank("X") == 1:
        rw.set_input("X", rw.reshape(node["X"], -1, 1))
        rw.wrap(0, lambda y: rw.reshape(y, -1))


@patterns.upgrade_for("group-norm-scale")
def group_norm_scale(node: Node, rw: Rewriter) -> None:
    for name in ("scale", "bias"):
        rw.set_input(name, _per_channel(node, rw, node[name]))


def _per_channel(node: Node, b: Builder, per_group: str) -> str:
    groups, shape = node.value("num_groups"), node.info("X").shape
    if shape and isinstance(shape[1], int):
        owners = [channel * groups // shape[1] for channel in range(shape[1])]
        return per_group if groups == shape[1] else b.op("Gather", per_group, b.constant(owners))
    width = b.op("Div", b.size_of(node["X"], 1), b.constant([groups]))
    return b.reshape(b.op("Expand", b.reshape(per_group, -1, 1), width), -1)


def _normalized(node: Node, b: Builder, x: str, axes: list[int]) -> tuple[str, str, str]:
    """The result, the mean and the deviation, in the stash type.

    ONNX's own bodies subtract the squared mean from the mean square, which loses every digit where
    the mean is large. This is also the form that runtimes know how to fuse.
    """
    stash = node.value("stash_type")
    x = b.cast(x, stash) if stash else x
    mean = b.op("ReduceMean", x, axes=axes)
    centred = b.op("Sub", x, mean)
    squares = b.op("Pow", centred, b.constant_like(2, x, "two"))
    variance = b.op("ReduceMean", squares, axes=axes)
    epsilon = b.cast_like(b.op("Constant", value_float=node.attribute("epsilon")), x)
    deviation = b.op("Sqrt", b.op("Add", variance, epsilon))
    return b.op("Div", centred, deviation), mean, deviation


def _trailing_axes(node: Node) -> list[int]:
    axis = node.value("axis")
    return list(range(axis, 0 if axis < 0 else node.rank("X")))


@patterns.decomposition("LayerNormalization", since=17)
def layer_norm(node: Node, b: Builder) -> tuple[str, str, str]:
    normalized, mean, deviation = _normalized(node, b, node["X"], _trailing_axes(node))
    y = b.op("Mul", b.cast_like(normalized, node["X"]), node["Scale"])
    y = b.op("Add", y, node["B"]) if node["B"] else y
    return (y, mean, b.op("Reciprocal", deviation))


@patterns.decomposition("RMSNormalization")
def rms_norm(node: Node, b: Builder) -> str:
    """Unlike the operator's body, this needs no rank where `axis` is negative."""
    x = b.cast(node["X"], node.value("stash_type"))
    mean = b.op("ReduceMean", b.op("Mul", x, x), axes=_trailing_axes(node))
    epsilon = b.cast_like(b.op("Constant", value_float=node.attribute("epsilon")), x)
    normalized = b.op("Div", x, b.op("Sqrt", b.op("Add", mean, epsilon)))
    scaled = b.cast_like(b.cast_like(normalized, node["X"]), node["scale"])
    return b.op("Mul", scaled, node["scale"])


@patterns.decomposition("GroupNormalization")
def group_norm(node: Node, b: Builder) -> str:
    x = node["X"]
    grouped = b.reshape(x, 0, node.value("num_groups"), -1)
    y = b.cast_like(_normalized(node, b, grouped, [2])[0], x)
    scale, bias = node["scale"], node["bias"]
    if node.revision.since < 21:
        scale, bias = _per_channel(node, b, scale), _per_channel(node, b, bias)
    column = -1, *[1] * (node.rank("X") - 2)
    y = b.op("Mul", b.reshape_like(y, x), b.reshape(scale, *column))
    return b.op("Add", y, b.reshape(bias, *column))


@patterns.upgrade_for("stated-axes")
def stated_axes(node: Node, rw: Rewriter) -> None:
    """ONNX Runtime passes over those of the default axes that the input lacks."""
    rw.set(axes=node.attribute("axes"))
    if (rank := node.info("X").rank) and max(axes := node.values("axes")) >= rank:
        rw.set(axes=[axis for axis in axes if axis < rank])


@patterns.upgrade_for("variance-formula")
def variance_formula(node: Node, rw: Rewriter) -> None:
    """The later formula only loses fewer digits, but it computes halves in float32."""
    if node.dtype("X").endswith("16"):
        variance_by_body(node, rw)


@patterns.downgrade_for("variance-formula")
def variance_by_body(node: Node, rw: Rewriter) -> None:
    try:
        rw.replace(*function_body(node, rw))
    except Declined:
        raise Refused("Version 29 computes the variance in another way") from None
