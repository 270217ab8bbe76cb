"""The steps below opset 7, most of which shed what ONNX had from Caffe2."""

import math

import onnx

from opforge._onnx.rewrite.node import Node, invalid
from opforge._onnx.rewrite.pattern_set import PatternSet
from opforge._onnx.rewrite.patterns.standard.pools import pool_by_slices
from opforge._onnx.rewrite.patterns.standard.reducing import pool_as_reduction
from opforge._onnx.rewrite.patterns.standard.values import operands, positions
from opforge._onnx.rewrite.refusals import Refused
from opforge._onnx.rewrite.rewriter import Rewriter

patterns = PatternSet()

_IN_PLACE = """
    Abs Add BatchNormalization Ceil Clip Div Dropout Elu Exp Floor HardSigmoid InstanceNormalization
    LeakyRelu Log Max Mean Min Mul Neg PRelu Reciprocal Relu Selu Sigmoid Sqrt Sub Sum Tanh
"""


@patterns.upgrade(_IN_PLACE, "consumed_inputs", to=6)
@patterns.upgrade("Reshape", "consumed_inputs", to=5)
def in_place_hint(node: Node, rw: Rewriter) -> None:
    """It only told a runtime which inputs it may overwrite."""
    node.ignore("consumed_inputs")
    rw.drop("consumed_inputs")


@patterns.upgrade("Gemm", "broadcast", to=7)
@patterns.upgrade("GRU LSTM RNN", "output_sequence", to=7)
def needless_permission(node: Node, rw: Rewriter) -> None:
    """Later versions always allow what these attributes did."""
    node.ignore("broadcast", "output_sequence")
    rw.drop("broadcast", "output_sequence")


@patterns.upgrade("Add And Div Equal Greater Less Mul Or Pow Sub Xor", "axis broadcast", to=7)
def broadcast_from_axis(node: Node, rw: Rewriter) -> None:
    """The axes of the second input started at `axis`. Now they end where the first input's do."""
    first, second = (operand.name for operand in node.revision.operands)
    if node.value("broadcast") and node.has("axis") and node.info(second).count != 1:
        rank, own = node.rank(first), node.rank(second)
        if (missing := rank - node.axis(rank) - own) < 0:
            raise invalid("its second input has more axes than the first has from `axis` on")
        _append_axes(node, rw, second, missing)
    rw.drop("axis", "broadcast")


def _append_axes(node: Node, rw: Rewriter, name: str, count: int) -> None:
    if count:
        axes = rw.constant(range(node.rank(name), node.rank(name) + count), hint="axes")
        rw.set_input(name, rw.op("Unsqueeze", node[name], axes))


@patterns.downgrade_for("implied-broadcast")
def state_broadcast(node: Node, rw: Rewriter) -> None:
    if node.name != "Gemm":
        first, second = (node.shape(operand.name) for operand in node.revision.operands)
        is_suffix = None not in second and first[len(first) - len(second) :] == second
        if len(second) > len(first) or not (is_suffix or set(second) == {1}):
            raise Refused("Before version 7, the second shape must be the end of the first")
    rw.set(broadcast=1)


@patterns.upgrade_for("slope-axis")
def slope_of_channels(node: Node, rw: Rewriter) -> None:
    shape, slope = node.shape("X"), node.shape("slope")
    if len(shape) > 2 and len(slope) == 1 and slope != (1,):
        # A slope of another length can only be meant for the last axis.
        are_numbers = isinstance(shape[1], int) and isinstance(slope[0], int)
        if shape[1] == slope[0] or not are_numbers:
            _append_axes(node, rw, "slope", len(shape) - 2)


@patterns.upgrade_for("test-mode")
def mode_without_flag(node: Node, rw: Rewriter) -> None:
    is_test = node.value("is_test")
    if is_test and any(map(node.gives, range(1, len(node.outputs)))):
        raise Refused("With `is_test`, only its first output has a value")
    rw.drop("is_test")
    if is_test:
        rw.set_output_count(1)
    elif node.name == "BatchNormalization":
        rw.set_output_count(5, named=True)
    else:
        ratio, trains = rw.constant(node.value("ratio"), "float32"), rw.constant(True, "bool")
        y, mask = rw.ops(2, "Dropout", node["data"], ratio, trains)
        rw.replace(y, rw.cast_like(mask, y))


@patterns.downgrade_for("test-mode")
def state_test_mode(node: Node, rw: Rewriter) -> None:
    if node.name == "Dropout" and node.gives(1):
        raise Refused("Before version 7, it gives no `mask` outside training")
    rw.set(is_test=int(node.name == "Dropout" or not any(node.outputs[1:])))


@patterns.upgrade_for("open-clip")
def state_open_bounds(node: Node, rw: Rewriter) -> None:
    bounds = {"min": -math.inf, "max": math.inf}
    rw.set(**{name: bound for name, bound in bounds.items() if not node.has(name)})


@patterns.upgrade("Cast", "to", to=6)
def dtype_by_name(node: Node, rw: Rewriter) -> None:
    name = node.proto("to").s.decode(errors="replace").upper()
    if (code := dict(onnx.TensorProto.DataType.items()).get(name)) is None:
        raise invalid("`to` is not the name of a dtype")
    rw.replace(rw.op("Cast", node["input"], to=code))


@patterns.upgrade("Concat", "axis", to=4)
def state_concat_axis(node: Node, rw: Rewriter) -> None:
    """The schema states no default, and its text says 1."""
    rw.set(axis=node.attribute("axis") or 1)


@patterns.upgrade("GRU", "direction", to=3)
def misspelt_direction(node: Node, rw: Rewriter) -> None:
    if node.value("direction") == "foward":
        rw.set(direction="forward")


@patterns.upgrade("GlobalLpPool LpPool", "p", to=2)
def whole_exponent(node: Node, rw: Rewriter) -> None:
    if node.name == "LpPool" and not node.has("kernel_shape"):
        raise invalid("it has no `kernel_shape`")
    if float(p := node.value("p")).is_integer():
        rw.replace(rw.op(node.name, node["X"], opset=2, **node.given() | {"p": int(p)}))
    else:
        rw.replace((pool_by_slices if node.name == "LpPool" else pool_as_reduction)(node, rw))


@patterns.upgrade("Split", "split", to=2)
def split_by_input(node: Node, rw: Rewriter) -> None:
    """The sizes had the dtype of the data."""
    x, sizes = node["input"], rw.cast(node["split"], "int64")
    rw.replace(*rw.ops(len(node.outputs), "Split", x, sizes, **node.given("axis")))


@patterns.upgrade("Tile", "axis", to=6)
def tile_one_axis(node: Node, rw: Rewriter) -> None:
    x, tiles, axis = operands(node, rw)
    places, axis = positions(rw, x.rank), axis.cast("int64").reshape()
    is_tiled = places.equals(axis) | (places - x.rank).equals(axis)
    repeats = is_tiled.cast("int64") * (tiles.cast("int64").reshape() - 1) + 1
    rw.replace(x.op("Tile", repeats).name)


@patterns.upgrade("Upsample", "height_scale width_scale", to=7)
def scale_of_each_axis(node: Node, rw: Rewriter) -> None:
    scales = [1.0, 1.0, node.value("height_scale"), node.value("width_scale")]
    rw.set(scales=scales, mode=node.value("mode").removeprefix("bi"))
    rw.drop("height_scale", "width_scale")
