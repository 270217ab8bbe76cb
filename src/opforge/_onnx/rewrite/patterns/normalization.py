"""Batch, group, layer and mean-variance normalization."""

from opforge._onnx.rewrite.draft import Draft
from opforge._onnx.rewrite.expansion import body_of, expand
from opforge._onnx.rewrite.fragment import Unmovable
from opforge._onnx.rewrite.registry import adapts, mends, replaces


@mends("batch-norm-training")
def batch_norm_training(node: Draft) -> None:
    if node.is_going_up:
        if node.gives(3) or node.gives(4):
            raise Unmovable("From version 14, it gives no `saved_mean` and `saved_var`")
        node.outputs[1:] = [name or node.fragment.value("running") for name in node.outputs[1:3]]
        node.set(training_mode=1)
    elif node.value("training_mode"):
        node.drop("training_mode")
        names = [*node.outputs, "", "", "", ""][1:5]
        node.outputs[1:] = [name or node.fragment.value("statistic") for name in names]


@adapts("BatchNormalization", "spatial", up_to=9)
def batch_norm_per_activation(node: Draft) -> None:
    """Each activation becomes a channel of its own."""
    x = node["X"]
    if node.value("spatial") == 0:
        if any(node.outputs[1:]):
            raise Unmovable("From version 9, it cannot train with `spatial = 0`")
        node["X"] = node.op("Flatten", x, axis=1)
        for name in ("scale", "B", "mean", "var"):
            node[name] = node.reshape(node[name], -1)
        node.wrap(0, lambda y: node.reshape_like(y, x))
    node.drop("spatial")


@mends("batch-norm-vector")
def batch_norm_vector(node: Draft) -> None:
    if node.rank("X") == 1:
        node["X"] = node.reshape(node["X"], -1, 1)
        node.wrap(0, lambda y: node.reshape(y, -1))


@mends("group-norm-scale")
def group_norm_scale(node: Draft) -> None:
    for name in ("scale", "bias"):
        node[name] = _per_channel(node, node[name])


def _per_channel(node: Draft, per_group: str) -> str:
    groups, shape = node.value("num_groups"), node.info("X").shape
    if shape and isinstance(shape[1], int):
        owners = [channel * groups // shape[1] for channel in range(shape[1])]
        return (
            per_group if groups == shape[1] else node.op("Gather", per_group, node.constant(owners))
        )
    width = node.op("Div", node.size_of(node["X"], 1), node.constant([groups]))
    return node.reshape(node.op("Expand", node.reshape(per_group, -1, 1), width), -1)


def _normalized(node: Draft, x: str, axes: list[int]) -> tuple[str, str, str]:
    """The result, the mean and the deviation, in the stash type.

    ONNX's own bodies subtract the squared mean from the mean square, which loses every digit where
    the mean is large. This is also the form that runtimes know how to fuse.
    """
    stash = node.value("stash_type")
    x = node.cast(x, stash) if stash else x
    mean = node.op("ReduceMean", x, axes=axes)
    centred = node.op("Sub", x, mean)
    squares = node.op("Pow", centred, node.constant_like(2, x, "two"))
    variance = node.op("ReduceMean", squares, axes=axes)
    epsilon = node.cast_like(node.op("Constant", value_float=node.attribute("epsilon")), x)
    deviation = node.op("Sqrt", node.op("Add", variance, epsilon))
    return node.op("Div", centred, deviation), mean, deviation


def _trailing_axes(node: Draft) -> list[int]:
    axis = node.value("axis")
    return list(range(axis, 0 if axis < 0 else node.rank("X")))


@replaces("LayerNormalization")
def layer_norm(node: Draft) -> None:
    normalized, mean, deviation = _normalized(node, node["X"], _trailing_axes(node))
    y = node.op("Mul", node.cast_like(normalized, node["X"]), node["Scale"])
    y = node.op("Add", y, node["B"]) if node["B"] else y
    node.replace(y, mean, node.op("Reciprocal", deviation))


@replaces("RMSNormalization")
def rms_norm(node: Draft) -> None:
    """Unlike the operator's body, this needs no rank where `axis` is negative."""
    x = node.cast(node["X"], node.value("stash_type"))
    mean = node.op("ReduceMean", node.op("Mul", x, x), axes=_trailing_axes(node))
    epsilon = node.cast_like(node.op("Constant", value_float=node.attribute("epsilon")), x)
    normalized = node.op("Div", x, node.op("Sqrt", node.op("Add", mean, epsilon)))
    scaled = node.cast_like(node.cast_like(normalized, node["X"]), node["scale"])
    node.replace(node.op("Mul", scaled, node["scale"]))


@replaces("GroupNormalization")
def group_norm(node: Draft) -> None:
    x = node["X"]
    grouped = node.reshape(x, 0, node.value("num_groups"), -1)
    y = node.cast_like(_normalized(node, grouped, [2])[0], x)
    scale, bias = node["scale"], node["bias"]
    if node.revision.since < 21:
        scale, bias = _per_channel(node, scale), _per_channel(node, bias)
    column = -1, *[1] * (node.rank("X") - 2)
    y = node.op("Mul", node.reshape_like(y, x), node.reshape(scale, *column))
    node.replace(node.op("Add", y, node.reshape(bias, *column)))


@mends("stated-axes")
def stated_axes(node: Draft) -> None:
    """ONNX Runtime passes over those of the default axes that the input lacks."""
    node.set(axes=node.attribute("axes"))
    if (rank := node.info("X").rank) and max(axes := node.values("axes")) >= rank:
        node.set(axes=[axis for axis in axes if axis < rank])


@mends("variance-formula")
def variance_formula(node: Draft) -> None:
    """The later formula only loses fewer digits. In any other case the node's own body serves."""
    if not node.is_going_up or node.dtype("X").endswith("16"):
        if (body := body_of(node)) is None:
            raise Unmovable("Version 29 computes the variance in another way")
        expand(node, body)
