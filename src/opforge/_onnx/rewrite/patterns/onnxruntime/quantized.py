"""Operators on integers of 8 bits. Most dequantise, apply a standard operator, and quantise."""

from collections.abc import Sequence

import numpy as np

from opforge._onnx import dims
from opforge._onnx.rewrite.builder import Builder
from opforge._onnx.rewrite.expansion import inline
from opforge._onnx.rewrite.node import Node
from opforge._onnx.rewrite.pattern_set import Decomposition, PatternSet
from opforge._onnx.rewrite.patterns.onnxruntime.common import (
    MICROSOFT,
    in_layout,
    plus,
    scalar,
    scalar_if_single,
)
from opforge._onnx.rewrite.patterns.onnxruntime.fused import WINDOW

patterns = PatternSet()


def _operands(node: Node, b: Builder) -> list[str]:
    """Its inputs, with scales and zero points as the standard's operators want them."""
    found: list[str] = []
    for name in (operand.name for operand in node.revision.operands):
        if name.endswith(("_scale", "_zero_point")):
            # Left out, the result's zero point would no longer tell its dtype.
            found.append(scalar(b, node[name]) or b.constant_like(0, found[0], "zero_point"))
        else:
            found.append(node[name])
    return found


def _elementwise(name: str, operator: str, inputs: str, output: str, attribute: str = "") -> None:
    """Registers the body of the QLinear operator that stands for the standard's `operator`."""
    triples = [f"{x}, {x}_scale, {x}_zero_point" for x in inputs]
    last = f"{output}_scale, {output}_zero_point"
    declared = attribute and f"<{attribute}> "
    passed = attribute and f"<{attribute}: float = @{attribute}> "
    lines = [
        f'<domain: "{MICROSOFT}", opset_import: ["" : 13]>',
        f"QLinear{operator} {declared}({', '.join(triples)}, {last}) => ({output}) {{",
        *(f"  {triple[0].lower()} = DequantizeLinear ({triple})" for triple in triples),
        f"  {output.lower()} = {operator} {passed}({', '.join(inputs.lower())})",
        f"  {output} = QuantizeLinear ({output.lower()}, {last})",
        "}",
    ]
    text = "\n".join(lines)

    def apply(node: Node, b: Builder) -> list[str]:
        attributes = {attribute: node.attribute(attribute)} if attribute else {}
        return inline(b, text, *_operands(node, b), **attributes)

    patterns.add(Decomposition(name, apply, MICROSOFT, (f"QLinear{operator}",), body=text))


_elementwise("quantized-add", "Add", "AB", "C")
_elementwise("quantized-mul", "Mul", "AB", "C")
_elementwise("quantized-sigmoid", "Sigmoid", "X", "Y")
_elementwise("quantized-leaky-relu", "LeakyRelu", "X", "Y", "alpha")


def _dequantized(b: Builder, operands: Sequence[str]) -> list[str]:
    """Of operands that come as a value, its scale and its zero point."""
    triples = (operands[start : start + 3] for start in range(0, len(operands), 3))
    return [b.op("DequantizeLinear", x, scalar(b, s), scalar(b, z)) for x, s, z in triples]


@patterns.decomposition("QLinearWhere", MICROSOFT)
def quantized_where(node: Node, b: Builder) -> str:
    condition, *operands, scale, zero = _operands(node, b)
    return b.op("QuantizeLinear", b.op("Where", condition, *_dequantized(b, operands)), scale, zero)


@patterns.decomposition("QLinearConcat", MICROSOFT)
def quantized_concat(node: Node, b: Builder) -> str:
    scale, zero, *operands = node.input_list()
    joined = b.op("Concat", *_dequantized(b, operands), **node.given())
    return b.op("QuantizeLinear", joined, scalar(b, scale), scalar(b, zero))


@patterns.decomposition("QLinearAveragePool QLinearGlobalAveragePool QLinearReduceMean", MICROSOFT)
def quantized_average(node: Node, b: Builder) -> str:
    x, x_scale, x_zero, scale, zero = _operands(node, b)
    attributes = {name: value for name, value in node.given().items() if name != "channels_last"}

    counts_all = node.value("count_include_pad") and node.value("auto_pad") in ("NOTSET", "VALID")
    if counts_all and node.value("ceil_mode") and node.value("auto_pad") == "NOTSET":
        attributes |= {"ceil_mode": None, "pads": _pads_for_whole_windows(node)}

    def average(x: str) -> str:
        if counts_all and b.opset >= 19 and not node.value("ceil_mode"):
            x = _at_least_one_window(node, b, x, x_zero)
        real = b.op("DequantizeLinear", x, x_scale, x_zero)
        y = b.op(node.name.removeprefix("QLinear"), real, **attributes)
        return b.op("QuantizeLinear", y, scale, zero)

    return in_layout(node, b, x, average)


def _at_least_one_window(node: Node, b: Builder, x: str, zero: str) -> str:
    """ONNX Runtime also pools a picture that is less than a stride smaller than the window.

    This operator then divides by the whole window, and AveragePool from 19 only by what is there.
    """
    kernel, strides = node.values("kernel_shape"), node.values("strides")
    pads = np.reshape(node.values("pads") or [0] * 2 * len(kernel), (2, -1))
    least, sizes = (kernel - pads.sum(0)).tolist(), (b.info(x).shape or ())[2:]
    fits = len(sizes) == len(least) and all(map(dims.is_at_most, least, sizes))
    if fits or max(least) < 2 or max(strides, default=1) == 1:
        return x
    missing = b.op("Sub", b.constant(least), b.slice(b.op("Shape", x), 2, None))
    is_pooled = b.op("Less", missing, b.constant(strides))
    ends = b.op("Max", b.op("Where", is_pooled, missing, b.constant(0)), b.constant(0))
    return b.op("Pad", x, b.op("Concat", b.constant([0] * (len(kernel) + 4)), ends, axis=0), zero)


def _pads_for_whole_windows(node: Node) -> list[int]:
    """Unlike AveragePool, the kernel also counts what a last window has beyond the padding."""
    kernel = node.values("kernel_shape")
    pads, strides = node.values("pads") or [0] * 2 * len(kernel), node.values("strides")
    ends = zip(pads[len(kernel) :], strides or [1] * len(kernel), kernel, strict=True)
    return [*pads[: len(kernel)], *(min(pad + stride, size) - 1 for pad, stride, size in ends)]


@patterns.decomposition("QLinearSoftmax", MICROSOFT)
def quantized_softmax(node: Node, b: Builder) -> str:
    x, x_scale, x_zero, scale, zero = _operands(node, b)
    real, opset = (
        b.op("DequantizeLinear", x, x_scale, x_zero),
        11 if node.value("opset") < 13 else 13,
    )
    y = b.op("Softmax", real, axis=node.attribute("axis"), opset=opset)
    # The kernel multiplies by the inverse of the scale, and rounds that down first.
    known = b.info(scale).numbers
    if not known or known[0] <= 0 or (np.float32(1) / np.float32(known[0])) % 1:
        one = b.constant(1, "float32", "one")
        y, scale = b.op("Mul", y, b.op("Floor", b.op("Div", one, scale))), one
    return b.op("QuantizeLinear", y, scale, zero)


@patterns.decomposition("QuantizeLinear DequantizeLinear", MICROSOFT)
def standard_quantization(node: Node, b: Builder) -> str:
    x, *parameters = node.input_list()
    parameters = [scalar_if_single(b, parameter) for parameter in parameters]
    return b.op(node.name, x, *parameters, opset=21, **node.given())


@patterns.decomposition("QLinearConv", MICROSOFT)
def standard_quantized_conv(node: Node, b: Builder) -> str:
    x, *others = node.input_list()
    window = node.given(*WINDOW)
    return in_layout(node, b, x, lambda x: b.op("QLinearConv", x, *others, **window))


@patterns.decomposition("NhwcMaxPool", MICROSOFT)
def max_pool_with_channels_last(node: Node, b: Builder) -> str:
    return in_layout(node, b, node["x"], lambda x: b.op("MaxPool", x, **node.given()))


def with_scale(node: Node, name: str) -> list[str]:
    """An input, its scale and its zero point."""
    return [node[name], node[f"{name.lower()}_scale"], node[f"{name.lower()}_zero_point"]]


def integer_product(b: Builder, left: Sequence[str], right: Sequence[str], bias: str = "") -> str:
    """In float32. Each side is as `with_scale` gives it. `bias` holds integers."""
    zeros = (scalar_if_single(b, side[2]) for side in (left, right))
    product = plus(b, b.op("MatMulInteger", left[0], right[0], *zeros), bias)
    scales = (scalar_if_single(b, b.cast(side[1], "float32")) for side in (left, right))
    scale = b.op("Mul", *scales)
    if b.info(left[0]).rank == 1 and (b.info(scale).rank or 0) > 1:
        scale = b.op("Squeeze", scale, b.constant([-2]))
    return b.op("Mul", b.cast(product, "float32"), scale)


@patterns.decomposition("DynamicQuantizeMatMul MatMulIntegerToFloat", MICROSOFT)
def integer_matmul(node: Node, b: Builder) -> str:
    left, right = with_scale(node, "A"), with_scale(node, "B")
    if node.name == "DynamicQuantizeMatMul":
        left = b.ops(3, "DynamicQuantizeLinear", node["A"])
    return plus(b, b.cast_like(integer_product(b, left, right), node["b_scale"]), node["bias"])


@patterns.decomposition("QGemm", MICROSOFT)
def quantized_gemm(node: Node, b: Builder) -> str:
    left, right = with_scale(node, "A"), with_scale(node, "B")
    for side, flag in ((left, "transA"), (right, "transB")):
        side[0] = b.op("Transpose", side[0]) if node.value(flag) else side[0]
    if (alpha := node.value("alpha")) != 1:
        left[1] = b.op("Mul", left[1], b.constant(alpha, "float32", "alpha"))
    y = integer_product(b, left, right, node["C"])
    if not node["y_zero_point"]:
        return y
    return b.op("QuantizeLinear", y, scalar(b, node["y_scale"]), scalar(b, node["y_zero_point"]))
