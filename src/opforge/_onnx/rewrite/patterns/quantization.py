"""QuantizeLinear and DequantizeLinear."""

import numpy as np

from opforge._onnx.rewrite.draft import Draft
from opforge._onnx.rewrite.fragment import Unmovable
from opforge._onnx.rewrite.registry import adapts, mends


def _names(node: Draft) -> tuple[str, str]:
    side = "y" if node.name == "QuantizeLinear" else "x"
    return f"{side}_scale", f"{side}_zero_point"


@mends("per-axis-scale")
def per_axis_scale(node: Draft) -> None:
    names = _names(node)
    if node.info(names[0]).count == 1:
        for name in filter(node.has, names):
            node[name] = node.reshape(node[name])
        return
    if node.rank(names[0]) == 0:
        return
    axis = node.value("axis")
    later = -1 - axis if axis < 0 else node.rank("x") - 1 - axis
    scale, zero = (node[name] and node.reshape(node[name], -1, *[1] * later) for name in names)
    if node.name == "DequantizeLinear":
        x = node.cast(node["x"], "int32")
        x = node.op("Sub", x, node.cast(zero, "int32")) if zero else x
        node.replace(node.op("Mul", node.cast(x, "float32"), scale))
        return
    dtype = node.dtype(names[1]) if zero else "uint8"
    y = node.op("Round", node.op("Div", node.cast(node["x"], "float32"), scale))
    y = node.op("Add", y, node.cast(zero, "float32")) if zero else y
    limits = (
        node.constant(limit, "float32") for limit in (np.iinfo(dtype).min, np.iinfo(dtype).max)
    )
    node.replace(node.cast(node.op("Clip", y, *limits), dtype))


@adapts("DequantizeLinear QuantizeLinear", "axis", below=13)
def per_tensor_axis(node: Draft) -> None:
    """With one scale for the whole tensor, the axis is not used."""
    node.drop("axis")


@adapts("QuantizeLinear", "saturate", below=19)
def integer_saturation(node: Draft) -> None:
    """It matters only for dtypes that the earlier version lacks anyway."""
    node.drop("saturate")


@adapts("QuantizeLinear", "output_dtype", below=21)
def dtype_by_zero_point(node: Draft) -> None:
    dtype = node.value("output_dtype")
    if not node["y_zero_point"] and dtype != "uint8":
        shape = [node.size("y_scale", axis) for axis in range(node.rank("y_scale"))]
        node["y_zero_point"] = node.constant(np.zeros(shape), dtype, "zero_point")
    node.drop("output_dtype")


@adapts("DequantizeLinear", "output_dtype", below=23)
@adapts("QuantizeLinear", "precision", below=23)
def precision_of_scale(node: Draft) -> None:
    name = "precision" if node.name == "QuantizeLinear" else "output_dtype"
    if node.value(name) != node.dtype(_names(node)[0]):
        raise Unmovable("Before version 23, it computes in the dtype of its scale")
    node.drop(name)
