"""Activations, in forms that neither overflow nor lose the digits of small values."""

import math

import numpy as np

from opforge._catalog.dtypes import HALVES
from opforge._onnx.rewrite.builder import Builder
from opforge._onnx.rewrite.node import Node
from opforge._onnx.rewrite.pattern_set import PatternSet
from opforge._onnx.rewrite.refusals import Declined
from opforge._onnx.rewrite.trusted_bodies import ON_WIDE_FLOATS

patterns = PatternSet()

_FORMULAS = (
    "Celu Elu Expm1 Gelu Log1p LogSoftmax Mish ReduceL2 ReduceLogSumExp Selu Softmax Softplus"
)


@patterns.decomposition(f"{_FORMULAS} {ON_WIDE_FLOATS.replace('FlexAttention', '')}")
@patterns.decomposition("FlexAttention", "ai.onnx.preview")
def in_float32(node: Node, b: Builder) -> list[str]:
    """Kernels round only their result to a half float, and a formula would round at every step."""
    inputs = node.input_list()
    is_typed = all(b.info(name).dtype for name in node.outputs if name)
    if b.info(inputs[0]).dtype not in HALVES or not is_typed or node.subgraphs:
        raise Declined
    wide = [b.cast(x, "float32") if b.info(x).dtype in HALVES else x for x in inputs]
    count, given = len(node.outputs), node.given()
    results = b.ops(count, node.name, *wide, opset=node.opset, domain=node.domain, **given)
    return [own and b.cast_like(y, own) for y, own in zip(results, node.outputs, strict=True)]


@patterns.decomposition("Log1p", fallback=1)
def log_of_one_plus(node: Node, b: Builder) -> str:
    """Dividing by what was really added makes up for the rounding of 1 + x."""
    (x,) = node.input_list()
    one = b.constant_like(1, x, "one")
    total = b.op("Add", x, one)
    ratio = b.op("Div", b.op("Log", total), b.op("Sub", total, one))
    is_infinite = b.op("Equal", total, b.constant_like(np.inf, x, "infinity"))
    is_itself = b.op("Or", b.op("Equal", total, one), is_infinite)
    # A product keeps the sign of a zero, which ONNX Runtime's Where does not.
    return b.op("Mul", x, b.op("Where", is_itself, one, ratio))


@patterns.decomposition("Expm1", fallback=1)
def exp_minus_one(node: Node, b: Builder) -> str:
    """tanh(x / 2) * (exp(x) + 1) keeps the digits that exp(x) - 1 loses near 0."""
    (x,) = node.input_list()
    tangent = b.op("Tanh", b.op("Mul", x, b.constant_like(0.5, x, "half")))
    return b.op("Mul", tangent, b.op("Add", b.op("Exp", x), b.constant_like(1, x, "one")))


def _exponential_unit(b: Builder, x: str, alpha: str, *, is_scaled: bool = False) -> str:
    below = b.op("Neg", b.op("Relu", b.op("Neg", x)))
    curve = b.op("Expm1", b.op("Div", below, alpha) if is_scaled else below, opset=29)
    return b.op("Add", b.op("Relu", x), b.op("Mul", alpha, curve))


@patterns.decomposition("Elu Selu", fallback=1)
def elu_by_halves(node: Node, b: Builder) -> str:
    x = node["X"]
    y = _exponential_unit(b, x, b.scalar_like(node.attribute("alpha"), x))
    return y if node.name == "Elu" else b.op("Mul", y, b.scalar_like(node.attribute("gamma"), x))


@patterns.decomposition("Celu", fallback=1)
def celu_by_halves(node: Node, b: Builder) -> str:
    x = node["X"]
    return _exponential_unit(b, x, b.scalar_like(node.attribute("alpha"), x), is_scaled=True)


@patterns.decomposition("Celu", fallback=1)
def celu_as_elu(node: Node, b: Builder) -> str:
    if node.value("alpha") <= 0:
        raise Declined
    alpha = b.scalar_like(node.attribute("alpha"), node["X"])
    return b.op("Mul", alpha, b.op("Elu", b.op("Div", node["X"], alpha)))


@patterns.decomposition("Softplus", fallback=1)
def softplus(node: Node, b: Builder) -> str:
    x = node["X"]
    rest = b.op("Log1p", b.op("Exp", b.op("Neg", b.op("Abs", x))), opset=29)
    return b.op("Add", b.op("Relu", x), rest)


@patterns.decomposition("Mish", fallback=1)
def mish(node: Node, b: Builder) -> str:
    return b.op("Mul", node["X"], b.op("Tanh", b.op("Softplus", node["X"])))


@patterns.decomposition("Gelu", fallback=1)
def gelu_by_formula(node: Node, b: Builder) -> str:
    """In the forms that runtimes know how to fuse."""
    x = node["X"]
    if node.value("approximate") == "tanh":
        cubed = b.op("Mul", x, b.op("Mul", x, x))
        inner = b.op("Add", x, b.op("Mul", cubed, b.constant_like(0.044715, x)))
        curve = b.op("Tanh", b.op("Mul", inner, b.constant_like(math.sqrt(2 / math.pi), x)))
    else:
        curve = b.op("Erf", b.op("Div", x, b.constant_like(math.sqrt(2), x, "root_of_two")))
    half = b.op("Mul", x, b.constant_like(0.5, x, "half"))
    return b.op("Mul", half, b.op("Add", curve, b.constant_like(1, x, "one")))


@patterns.decomposition("Softmax LogSoftmax", since=13, fallback=1)
def softmax_by_formula(node: Node, b: Builder) -> str:
    x, axes = node["input"], [node.value("axis")]
    shifted = b.op("Sub", x, b.op("ReduceMax", x, axes=axes))
    powers = b.op("Exp", shifted)
    total = b.op("ReduceSum", powers, b.constant(axes, hint="axes"))
    if node.name == "Softmax":
        return b.op("Div", powers, total)
    return b.op("Sub", shifted, b.op("Log", total))
