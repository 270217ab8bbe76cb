"""Convolutions and products that the session's optimiser has fused with their neighbours."""

from typing import Any

from opforge._base.phrases import code
from opforge._onnx.rewrite.builder import Builder
from opforge._onnx.rewrite.node import Node, invalid
from opforge._onnx.rewrite.pattern_set import PatternSet
from opforge._onnx.rewrite.patterns.onnxruntime.common import (
    MICROSOFT,
    channels_first,
    in_layout,
    plus,
)
from opforge._onnx.rewrite.refusals import Refused

patterns = PatternSet()

WINDOW = "auto_pad", "dilations", "group", "kernel_shape", "pads", "strides"
# The parameters of each activation, in the order of FusedConv's `activation_params`.
_ACTIVATIONS = {
    **dict.fromkeys(("", "Relu", "Sigmoid", "Softplus", "Softsign", "Tanh", "HardSwish"), ()),
    **dict.fromkeys(("Elu", "LeakyRelu", "ThresholdedRelu"), ("alpha",)),
    **dict.fromkeys(("HardSigmoid", "ParametricSoftplus", "ScaledTanh"), ("alpha", "beta")),
    "Selu": ("alpha", "gamma"),
    "Clip": ("min", "max"),
}


def _parameter_names(node: Node) -> tuple[str, ...]:
    if (name := node.value("activation", "")) not in _ACTIVATIONS:
        raise Refused(f"Its activation {code(name)} is not known")
    return _ACTIVATIONS[name]


def _activated(node: Node, b: Builder, x: str, values: list[Any]) -> str:
    name, names = node.value("activation", ""), _parameter_names(node)
    if len(values) < len(names) or None in values:
        raise invalid(f"{code(name)} lacks its parameters")
    constants = [
        b.constant_like(value, x, hint) for hint, value in zip(names, values, strict=False)
    ]
    if name == "Clip":
        return b.op("Clip", x, *constants)
    if name in ("ParametricSoftplus", "ScaledTanh"):
        inner = b.op("Tanh" if name == "ScaledTanh" else "Softplus", b.op("Mul", x, constants[1]))
        return b.op("Mul", inner, constants[0])
    return b.op(name, x, opset=14, **dict(zip(names, values, strict=False))) if name else x


@patterns.decomposition("FusedConv", MICROSOFT)
def fused_conv(node: Node, b: Builder) -> str:
    y = b.op("Conv", node["X"], node["W"], node["B"], **node.given(*WINDOW))
    return _activated(node, b, plus(b, y, node["Z"]), node.values("activation_params"))


@patterns.decomposition("NhwcConv", MICROSOFT)
def conv_with_channels_last(node: Node, b: Builder) -> str:
    weights = channels_first(b, node["W"], node.rank("W"))
    bias, window = node["B"], node.given()
    return in_layout(node, b, node["X"], lambda x: b.op("Conv", x, weights, bias, **window))


@patterns.decomposition("FusedGemm", MICROSOFT)
def fused_gemm(node: Node, b: Builder) -> str:
    attributes = node.given("alpha", "beta", "transA", "transB")
    y = b.op("Gemm", node["A"], node["B"], node["C"], **attributes)
    node.ignore("activation_alpha", "activation_beta", "activation_gamma")
    values = [node.value(f"activation_{name}") for name in _parameter_names(node)]
    return _activated(node, b, y, values)


@patterns.decomposition("FusedMatMul TransposeMatMul", MICROSOFT)
def fused_matmul(node: Node, b: Builder) -> str:
    y = b.op("MatMul", _transposed(node, b, "A"), _transposed(node, b, "B"))
    alpha = node.value("alpha")
    return y if alpha == 1 else b.op("Mul", y, b.constant_like(alpha, y, "alpha"))


def _transposed(node: Node, b: Builder, side: str) -> str:
    flips, moves_batch = node.value(f"trans{side}"), node.value(f"transBatch{side}")
    if not (flips or moves_batch) or node.rank(side) == 1:
        return node[side]
    *axes, last = range(node.rank(side))
    *stack, rows = [*axes[1:], 0] if moves_batch else axes
    return b.op("Transpose", node[side], perm=[*stack, *((last, rows) if flips else (rows, last))])
