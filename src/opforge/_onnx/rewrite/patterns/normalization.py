"""Batch, group, layer and mean-variance normalization."""

from opforge._catalog.dtypes import HALVES
from opforge._onnx.rewrite.builder import Builder
from opforge._onnx.rewrite.node import Node
from opforge._onnx.rewrite.pattern_set import PatternSet
from opforge._onnx.rewrite.refusals import Refused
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


def _stashed(node: Node, b: Builder, x: str) -> str:
    """Whatever `stash_type` says, ONNX Runtime computes in float32 or the wider input's dtype."""
    stash, dtype = node.value("stash_type"), b.info(x).dtype
    if dtype == "float64" or not (dtype or stash):
        return x
    return b.cast(x, "float64" if stash == "float64" else "float32")


def _normalized(node: Node, b: Builder, x: str, axes: list[int]) -> tuple[str, str, str]:
    """The result, the mean and the deviation.

    ONNX's own bodies subtract the squared mean from the mean square, which loses every digit where
    the mean is large. This is also the form that runtimes know how to fuse.
    """
    x = _stashed(node, b, x)
    mean = b.op("ReduceMean", x, axes=axes)
    centred = b.op("Sub", x, mean)
    squares = b.op("Pow", centred, b.constant_like(2, x, "two"))
    variance = b.op("ReduceMean", squares, axes=axes)
    deviation = b.op("Sqrt", b.op("Add", variance, b.scalar_like(node.attribute("epsilon"), x)))
    return b.op("Div", centred, deviation), mean, deviation


def _trailing_axes(node: Node) -> list[int]:
    axis = node.value("axis")
    return list(range(axis, 0 if axis < 0 else node.rank("X")))


def _affine(b: Builder, normalized: str, scale: str, bias: str = "") -> str:
    """The result has the scale's dtype, and is rounded to it only at the end."""
    if b.info(scale).dtype not in HALVES:
        normalized = b.cast_like(normalized, scale)
    y = b.op("Mul", normalized, b.cast_like(scale, normalized) if b.info(scale).dtype else scale)
    if bias:
        y = b.op("Add", y, b.cast_like(bias, y) if b.info(scale).dtype else bias)
    return b.cast_like(y, scale) if b.info(scale).dtype else y


@patterns.decomposition("LayerNormalization", since=17)
def layer_norm(node: Node, b: Builder) -> list[str]:
    normalized, mean, deviation = _normalized(node, b, node["X"], _trailing_axes(node))
    statistics = (
        b.cast(x, node.value("stash_type")) for x in (mean, b.op("Reciprocal", deviation))
    )
    return [_affine(b, normalized, node["Scale"], node["B"]), *statistics]


@patterns.decomposition("RMSNormalization")
def rms_norm(node: Node, b: Builder) -> str:
    """Unlike the operator's body, this needs no rank where `axis` is negative."""
    x = _stashed(node, b, node["X"])
    # Runtimes fuse this again if the square is a Pow.
    squares = b.op("Pow", x, b.constant_like(2, x, "two"))
    mean = b.op("ReduceMean", squares, axes=_trailing_axes(node))
    root = b.op("Sqrt", b.op("Add", mean, b.scalar_like(node.attribute("epsilon"), x)))
    return _affine(b, b.op("Div", x, root), node["scale"])


@patterns.decomposition("GroupNormalization")
def group_norm(node: Node, b: Builder) -> str:
    x = node["X"]
    groups = b.constant([node.value("num_groups")])
    # With a -1 for the size of a group, an empty batch would fail.
    size = b.op("Div", b.size_of(x, 1), groups)
    for axis in range(2, node.rank("X")):
        size = b.op("Mul", size, b.size_of(x, axis))
    grouped = b.op("Reshape", x, b.op("Concat", b.constant([0]), groups, size, axis=0))
    y = b.reshape_like(_normalized(node, b, grouped, [2])[0], x)
    scale, bias = node["scale"], node["bias"]
    if node.revision.since < 21:
        scale, bias = _per_channel(node, b, scale), _per_channel(node, b, bias)
    column = -1, *[1] * (node.rank("X") - 2)
    return _affine(b, y, b.reshape(scale, *column), b.reshape(bias, *column))


@patterns.upgrade_for("stated-axes")
def stated_axes(node: Node, rw: Rewriter) -> None:
    """ONNX Runtime passes over those of the default axes that the input lacks."""
    rw.set(axes=node.attribute("axes"))
    if (rank := node.info("X").rank) and max(axes := node.values("axes")) >= rank:
        rw.set(axes=[axis for axis in axes if axis < rank])


@patterns.upgrade_for("variance-formula")
def same_variance(node: Node, rw: Rewriter) -> None:
    """The later formula only loses fewer digits."""


@patterns.downgrade_for("variance-formula")
def variance_by_formula(node: Node, rw: Rewriter) -> None:
    rw.replace(centred_variance(node, rw))


@patterns.decomposition("MeanVarianceNormalization", since=9)
def centred_variance(node: Node, b: Builder) -> str:
    x, axes = node["X"], node.values("axes")
    if not node.has("axes") and (rank := node.info("X").rank):
        axes = [axis for axis in axes if axis < rank]
    wide = b.cast(x, "float32") if node.dtype("X") in HALVES else x
    centred = b.op("Sub", wide, b.op("ReduceMean", wide, axes=axes or None))
    variance = b.op("ReduceMean", b.op("Mul", centred, centred), axes=axes or None)
    deviation = b.op("Sqrt", variance)
    # Before version 29, ONNX Runtime adds nothing.
    if epsilon := node.value("epsilon"):
        deviation = b.op("Add", deviation, b.constant_like(epsilon, wide, "epsilon"))
    return b.cast_like(b.op("Div", centred, deviation), x)
