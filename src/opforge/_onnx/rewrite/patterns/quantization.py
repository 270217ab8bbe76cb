"""QuantizeLinear and DequantizeLinear."""

import numpy as np

from opforge._onnx.rewrite.node import Node
from opforge._onnx.rewrite.pattern_set import PatternSet
from opforge._onnx.rewrite.refusals import Refused
from opforge._onnx.rewrite.rewriter import Rewriter

patterns = PatternSet()


def _names(node: Node) -> tuple[str, str]:
    side = "y" if node.name == "QuantizeLinear" else "x"
    return f"{side}_scale", f"{side}_zero_point"


@patterns.downgrade_for("per-axis-scale")
def per_axis_scale(node: Node, rw: Rewriter) -> None:
    names = _names(node)
    if node.info(names[0]).count == 1:
        for name in filter(node.has, names):
            rw.set_input(name, rw.reshape(node[name]))
        return
    if node.rank(names[0]) == 0:
        return
    axis = node.value("axis")
    later = -1 - axis if axis < 0 else node.rank("x") - 1 - axis
    scale, zero = (node[name] and rw.reshape(node[name], -1, *[1] * later) for name in names)
    if node.name == "DequantizeLinear":
        x, shift = node["x"], zero if any(node.info(names[1]).numbers or [True]) else ""
        if shift and node.dtype("x") == "int32":
            x, shift = rw.op("Sub", x, shift), ""
        # ONNX Runtime would fold a Cast of weights, and then quantise them with one scale for all.
        x = rw.op("DequantizeLinear", x, rw.constant(1, "float32", "one"), opset=10)
        x = rw.op("Sub", x, rw.cast(shift, "float32")) if shift else x
        rw.replace(rw.op("Mul", x, scale))
        return
    dtype = node.dtype(names[1]) if zero else "uint8"
    y = rw.op("Round", rw.op("Div", rw.cast(node["x"], "float32"), scale))
    y = rw.op("Add", y, rw.cast(zero, "float32")) if zero else y
    low, high = (rw.constant(x, "float32") for x in (np.iinfo(dtype).min, np.iinfo(dtype).max))
    # A NaN gives the least integer too, as on ONNX Runtime.
    y = rw.op("Where", rw.op("Greater", y, low), y, low)
    rw.replace(rw.cast(rw.op("Min", y, high), dtype))


@patterns.downgrade("DequantizeLinear QuantizeLinear", "axis", below=13)
def per_tensor_axis(node: Node, rw: Rewriter) -> None:
    """With one scale for the whole tensor, the axis is not used."""
    node.ignore("axis")
    rw.drop("axis")


@patterns.downgrade("QuantizeLinear", "saturate", below=19)
def integer_saturation(node: Node, rw: Rewriter) -> None:
    """It matters only for dtypes that the earlier version lacks anyway."""
    node.ignore("saturate")
    rw.drop("saturate")


@patterns.downgrade("QuantizeLinear", "output_dtype", below=21)
def dtype_by_zero_point(node: Node, rw: Rewriter) -> None:
    dtype = node.value("output_dtype")
    if not node["y_zero_point"] and dtype != "uint8":
        shape = [node.size("y_scale", axis) for axis in range(node.rank("y_scale"))]
        rw.set_input("y_zero_point", rw.constant(np.zeros(shape), dtype, "zero_point"))
    rw.drop("output_dtype")


@patterns.downgrade("DequantizeLinear", "output_dtype", below=23)
@patterns.downgrade("QuantizeLinear", "precision", below=23)
def precision_of_scale(node: Node, rw: Rewriter) -> None:
    name = "precision" if node.name == "QuantizeLinear" else "output_dtype"
    if node.value(name) != node.dtype(_names(node)[0]):
        raise Refused("Before version 23, it computes in the dtype of its scale")
    rw.drop(name)
