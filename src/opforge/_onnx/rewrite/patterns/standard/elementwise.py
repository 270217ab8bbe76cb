"""Functions of single elements, to the precision of their dtype."""

import functools
import math

from opforge._onnx.rewrite.builder import Builder
from opforge._onnx.rewrite.node import Node
from opforge._onnx.rewrite.pattern_set import PatternSet
from opforge._onnx.rewrite.patterns.standard.values import Value, operand, operands
from opforge._onnx.rewrite.refusals import Declined, Refused

patterns = PatternSet()

# From here on, a float64 cannot tell x * x + 1 from x * x.
_LARGE = 1e9


@patterns.decomposition("Reciprocal", since=6)
def one_over(node: Node, b: Builder) -> str:
    return (1 / operand(node, b, "X")).name


@patterns.decomposition("Pow", since=7)
def power_by_products(node: Node, b: Builder) -> str:
    given, exponent = operand(node, b, "X"), node.value("Y")
    if node.info("Y").count != 1 or node.rank("Y") > given.rank or exponent not in (1, 2, 3, 4):
        raise Refused("Its exponent is not one small whole number")
    return functools.reduce(Value.__mul__, [given.wide()] * int(exponent)).like(given).name


@patterns.decomposition("OptionalGetElement OptionalHasElement", since=18)
def tensor_is_its_element(node: Node, b: Builder) -> str:
    if node["input"] and not node.info("input").dtype:
        raise Declined
    if node.name == "OptionalGetElement":
        return node["input"]
    return b.constant(bool(node["input"]), "bool")


@patterns.decomposition("Sum Mean", since=6)
def chain_of_additions(node: Node, b: Builder) -> str:
    terms = operands(node, b)
    if len(terms) == 1 or (len(terms) == 2 and node.name == "Sum"):
        return functools.reduce(Value.__add__, terms).name
    total = functools.reduce(Value.__add__, (term.wide() for term in terms))
    return (total / len(terms) if node.name == "Mean" else total).like(terms[0]).name


def _comparable(x: Value) -> Value:
    return x.cast("float32") if x.dtype.startswith("float8") else x


@patterns.decomposition("IsNaN")
def unequal_to_itself(node: Node, b: Builder) -> str:
    x = _comparable(operand(node, b, "X"))
    return (~x.equals(x)).name


@patterns.decomposition("IsInf")
def equal_to_infinity(node: Node, b: Builder) -> str:
    x = _comparable(operand(node, b, "X"))
    above, below = node.value("detect_positive"), node.value("detect_negative")
    if above and below:
        return abs(x).equals(math.inf).name
    return (x.equals(math.inf if above else -math.inf) if above or below else x > math.inf).name


@patterns.decomposition("Sign")
def sign_by_comparison(node: Node, b: Builder) -> str:
    given = operand(node, b, "input")
    if given.dtype.startswith("uint"):
        return given.cast("bool").like(given).name
    x = given.wide()
    # ONNX Runtime keeps a NaN, but for a half float.
    rest = x if x.dtype == given.dtype else x.of(0)
    return (x > 0).where(1, (x < 0).where(-1, rest)).like(given).name


@patterns.decomposition("Xor", since=7)
def either_but_not_both(node: Node, b: Builder) -> str:
    first, second = operands(node, b)
    return ((first | second) & ~(first & second)).name


@patterns.decomposition("Dropout", since=12)
def dropout_outside_training(node: Node, b: Builder) -> list[str]:
    if node.value("training_mode") and node.value("ratio", 0.5):
        raise Refused("It draws random numbers in training")
    node.ignore("ratio", "seed")
    return [node["data"], b.filled(b.op("Shape", node["data"]), True, "bool")]


@patterns.decomposition("Tan")
def sine_over_cosine(node: Node, b: Builder) -> str:
    given = operand(node, b, "input")
    x = given.wide()
    return (x.op("Sin") / x.op("Cos")).like(given).name


@patterns.decomposition("Cosh Sinh")
def hyperbolic_by_exp(node: Node, b: Builder) -> str:
    """exp(x) would overflow before its half does, and a difference would lose small values."""
    given = operand(node, b, "input")
    x = given.wide()
    root = (abs(x) * 0.5).op("Exp")
    half = root * 0.5 * root
    cosine = half + 0.25 / half
    return (cosine if node.name == "Cosh" else cosine * x.op("Tanh")).like(given).name


@patterns.decomposition("Acosh Asinh Atanh")
def area_by_log(node: Node, b: Builder) -> str:
    given = operand(node, b, "input")
    x = given.wide()
    size = x if node.name == "Acosh" else abs(x)
    if node.name == "Atanh":
        y = ((size + size) / (1 - size)).op("Log1p", opset=29) * 0.5
    else:
        if node.name == "Acosh":
            excess = x - 1 + (x - 1).op("Sqrt") * (x + 1).op("Sqrt")
        else:
            square = x * x
            excess = size + square / ((square + 1).op("Sqrt") + 1)
        y = (size > _LARGE).where(size.op("Log") + math.log(2), excess.op("Log1p", opset=29))
    return (y if node.name == "Acosh" else (x < 0).where(-y, y)).like(given).name


@patterns.decomposition("Acos Asin Atan")
def angle_by_iteration(node: Node, b: Builder) -> str:
    given = operand(node, b, "input")
    x = given.wide()
    if node.name == "Atan":
        y = _angle(x.clamp(-1e30, 1e30), x.of(1))
    elif node.name == "Asin":
        y = _angle(x, ((1 - x) * (1 + x)).op("Sqrt"))
    else:
        y = _angle((1 - x).op("Sqrt"), (1 + x).op("Sqrt")) * 2
    return y.like(given).name


def _angle(y: Value, x: Value) -> Value:
    """`atan2(y, x)`, for an x that is not negative.

    The first guess is off by at most 0.072. A step adds the tangent of the error e, which leaves
    e ** 3 / 3. That is 6e-13 after two steps and 1e-37 after three, far below the last digit.
    """
    angle = y / (abs(y) + x) * (math.pi / 2)
    for _ in range(3 if y.dtype == "float64" else 2):
        sine, cosine = angle.op("Sin"), angle.op("Cos")
        angle += (y * cosine - x * sine) / (x * cosine + y * sine)
    return angle
